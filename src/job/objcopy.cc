#include "job/objcopy.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/destination.h"
#include "base/process.h"
#include "elf/blob.h"

namespace piggy::job {
namespace {

// What the flags alone say of the output: an object around raw data, or a flat image.
struct Conversion {
  std::optional<elf::Machine> object_for;
  image::FlatFormat format = {};
};

Conversion conversion_for(const ObjcopyRequest& request) {
  const bool is_raw = request.input_format == "binary";
  if (!is_raw && !request.input_format.empty() && !request.input_format.starts_with("elf")) {
    throw Unsupported(fmt::format("-I {} is not supported", request.input_format), kUseGnuObjcopy);
  }
  const std::string& name =
      is_raw && request.output_format.empty() ? request.input_format : request.output_format;
  if (is_raw && (name == "elf32-littlearm" || name == "elf64-littleaarch64")) {
    const image::FlatOptions& flat = request.flat;
    if (request.strips || !flat.remove.empty() || !flat.only.empty() || flat.pad_to != 0) {
      throw Unsupported("-S, -R, -j and --pad-to are not supported for an ELF output",
                        kUseGnuObjcopy);
    }
    return {name == "elf32-littlearm" ? elf::Machine::arm : elf::Machine::aarch64};
  }
  if (name.empty()) {
    throw Unsupported("copying ELF to ELF is not supported",
                      "give -O binary, ihex or srec, or use GNU objcopy for this step");
  }
  if (const auto format = image::flat_format_named(name)) return {.format = *format};
  throw Unsupported(fmt::format("-O {} is not supported for this input", name), kUseGnuObjcopy);
}

// GNU objcopy finds these formats without -I.
void refuse_other_formats(ByteView input) {
  constexpr std::pair<std::string_view, std::string_view> kStarts[] = {
      {":0", "Intel HEX"}, {":1", "Intel HEX"}, {":2", "Intel HEX"},
      {"S0", "S-records"}, {"S1", "S-records"}, {"S2", "S-records"},
      {"S3", "S-records"}, {"MZ", "PE"},        {"!<arch>\n", "an archive"}};
  for (const auto& [start, format] : kStarts) {
    if (input.has_at(0, start)) {
      throw Unsupported(fmt::format("reading {} is not supported", format), kUseGnuObjcopy);
    }
  }
}

image::Flat convert(const ObjcopyRequest& request, const Conversion& conversion, ByteView input,
                    Diagnostics& diagnostics) {
  if (input.empty()) throw Error("the file is empty");
  if (conversion.object_for) {
    const FileContent object(
        elf::write_object(elf::gnu_blob_object(request.input, *conversion.object_for), input));
    return {{{0, object.bytes()}}, object};
  }
  const bool is_raw = request.input_format == "binary";
  if (request.input_format.empty() && can_be_read_again(request.input)) refuse_other_formats(input);
  image::FlatOptions options = request.flat;
  options.format = conversion.format;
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
  const Conversion conversion = conversion_for(request);
  const FileContent input = read_file(request.input);
  const image::Flat result = within(
      request.input, [&] { return convert(request, conversion, input.bytes(), diagnostics); });
  write_pieces(request.output, result.pieces);
}

}  // namespace piggy::job
