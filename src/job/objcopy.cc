#include "job/objcopy.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/destination.h"
#include "elf/blob.h"

namespace piggy::job {
namespace {

image::Flat wrap_in_object(const ObjcopyRequest& request, elf::Machine machine, ByteView input) {
  const image::FlatOptions& flat = request.flat;
  if (request.strips || !flat.remove.empty() || !flat.only.empty() || flat.pad_to != 0) {
    throw Error("-S, -R, -j and --pad-to are not supported for an ELF output", kUseGnuObjcopy);
  }
  const FileContent object(elf::write_object(elf::gnu_blob_object(request.input, machine), input));
  return {{{0, object.bytes()}}, object};
}

image::Flat convert(const ObjcopyRequest& request, ByteView input, Diagnostics& diagnostics) {
  const bool is_raw = request.input_format == "binary";
  if (!is_raw && !request.input_format.empty() && !request.input_format.starts_with("elf")) {
    throw Error(fmt::format("-I {} is not supported", request.input_format), kUseGnuObjcopy);
  }
  if (input.empty()) throw Error("the file is empty");
  const std::string& name =
      is_raw && request.output_format.empty() ? request.input_format : request.output_format;
  if (is_raw && name == "elf32-littlearm") return wrap_in_object(request, elf::Machine::arm, input);
  if (is_raw && name == "elf64-littleaarch64") {
    return wrap_in_object(request, elf::Machine::aarch64, input);
  }
  const std::optional<image::FlatFormat> format = image::flat_format_named(name);
  if (!format) {
    throw Error(name.empty() ? "copying ELF to ELF is not supported; give -O binary, ihex or srec"
                             : fmt::format("-O {} is not supported for this input", name),
                kUseGnuObjcopy);
  }
  image::FlatOptions options = request.flat;
  options.format = *format;
  options.title = request.output;
  const elf::Section raw = {.name = ".data",
                            .type = elf::SectionType::progbits,
                            .flags = elf::kSectionAlloc,
                            .size = input.size(),
                            .content = input};
  const elf::File file = is_raw ? elf::File{.sections = {raw}} : elf::read_elf(input);
  return image::flatten(file, options, diagnostics);
}

// GNU objcopy converts a file in place if it is named once or twice. A link is no such request.
void refuse_input_behind_link(const ObjcopyRequest& request) {
  std::error_code missing;
  const auto entry_of = [&](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(path.parent_path() / ".", missing) / path.filename();
  };
  if (request.input == "-" || entry_of(request.input) != entry_of(request.output)) {
    require_separate({{request.output}}, {{request.input}});
  }
}

}  // namespace

void objcopy(const ObjcopyRequest& request, Diagnostics& diagnostics) {
  refuse_input_behind_link(request);
  const FileContent input = read_file(request.input);
  const image::Flat result =
      within(request.input, [&] { return convert(request, input.bytes(), diagnostics); });
  write_pieces(request.output, result.pieces);
}

}  // namespace piggy::job
