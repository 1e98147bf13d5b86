// piggy-objcopy: the part of GNU objcopy that makes images, under its flags.
#include "cli/drop_ins/objcopy.h"

#include <fmt/core.h>
#include <getopt.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/destination.h"
#include "base/file.h"
#include "cli/terminal.h"
#include "elf/blob.h"
#include "image/flat/flat.h"

namespace piggy::cli {
namespace {

constexpr const char* kUseGnu = "piggy-objcopy makes images only; use GNU objcopy for this step";
constexpr const char* kHelp = R"(Usage: piggy-objcopy [OPTION...] INPUT [OUTPUT]
  -O, --output-target FORMAT    binary, ihex or srec; with -I binary also
                                elf32-littlearm or elf64-littleaarch64
  -I, --input-target FORMAT     binary, or the ELF format of the input
  -B, --binary-architecture A   arm or aarch64; it follows from -O
  -R, --remove-section PATTERN  leave out these sections
  -j, --only-section PATTERN    leave out all others
  -S, -g, --strip-all, --strip-debug, --strip-unneeded
                                accepted: an image has no symbols
      --gap-fill BYTE           fill the gaps between sections
      --pad-to ADDRESS          fill up to this load address
)";

struct Request {
  std::string input;
  std::string output;
  std::string input_format;
  std::string output_format;
  image::FlatOptions flat = {.as_objcopy = true, .allow_padding = true};
  bool strips = false;
  std::string text;  // to print in place of any work
};

// In C's notation, as GNU objcopy reads it.
uint64_t parse_number(std::string_view option, const char* text) {
  char* end = nullptr;
  errno = 0;
  const uint64_t value = std::strtoull(text, &end, 0);
  if (end == text || *end != '\0' || errno != 0) {
    throw Error(fmt::format("{}: \"{}\" is not a number", option, text));
  }
  return value;
}

Request parse(int argc, char** argv, Diagnostics& diagnostics) {
  enum : int { kGapFill = 256, kPadTo };
  constexpr option kOptions[] = {{"output-target", required_argument, nullptr, 'O'},
                                 {"input-target", required_argument, nullptr, 'I'},
                                 {"binary-architecture", required_argument, nullptr, 'B'},
                                 {"remove-section", required_argument, nullptr, 'R'},
                                 {"only-section", required_argument, nullptr, 'j'},
                                 {"strip-all", no_argument, nullptr, 'S'},
                                 {"strip-debug", no_argument, nullptr, 'g'},
                                 {"strip-unneeded", no_argument, nullptr, 'g'},
                                 {"gap-fill", required_argument, nullptr, kGapFill},
                                 {"pad-to", required_argument, nullptr, kPadTo},
                                 {"help", no_argument, nullptr, 'h'},
                                 {"version", no_argument, nullptr, 'V'},
                                 {}};
  Request request;
  for (int flag = 0; (flag = getopt_long(argc, argv, ":O:I:B:R:j:SghV", kOptions, nullptr)) >= 0;) {
    switch (flag) {
      case 'O': request.output_format = optarg; break;
      case 'I': request.input_format = optarg; break;
      case 'B': break;
      case 'R': request.flat.remove.emplace_back(optarg); break;
      case 'j': request.flat.only.emplace_back(optarg); break;
      case 'S':
      case 'g': request.strips = true; break;
      case kGapFill: {
        const uint64_t value = parse_number("--gap-fill", optarg);
        if (value > 0xff) diagnostics.warn("--gap-fill takes one byte; only the lowest is used");
        request.flat.gap_fill = value;
        break;
      }
      case kPadTo: request.flat.pad_to = parse_number("--pad-to", optarg); break;
      case 'h': return {.text = kHelp};
      case 'V': return {.text = "piggy-objcopy " PIGGY_VERSION "\n"};
      case ':': throw Error(fmt::format("{} needs a value", argv[optind - 1]));
      default:
        throw Error(fmt::format("{} is not supported", optopt > 0 && optopt < kGapFill
                                                           ? fmt::format("-{:c}", optopt)
                                                           : argv[optind - 1]),
                    kUseGnu);
    }
  }
  if (argc - optind < 1 || argc - optind > 2) {
    throw Error("give an input file, and perhaps an output file", "see piggy-objcopy --help");
  }
  request.input = argv[optind];
  request.output = argv[argc - 1];
  return request;
}

image::Flat wrap_in_object(const Request& request, elf::Machine machine, ByteView input) {
  const image::FlatOptions& flat = request.flat;
  if (request.strips || !flat.remove.empty() || !flat.only.empty() || flat.pad_to != 0) {
    throw Error("-S, -R, -j and --pad-to are not supported for an ELF output", kUseGnu);
  }
  const FileContent object(elf::write_object(elf::gnu_blob_object(request.input, machine), input));
  return {{{0, object.bytes()}}, object};
}

image::Flat convert(const Request& request, ByteView input, Diagnostics& diagnostics) {
  const bool is_raw = request.input_format == "binary";
  if (!is_raw && !request.input_format.empty() && !request.input_format.starts_with("elf")) {
    throw Error(fmt::format("-I {} is not supported", request.input_format), kUseGnu);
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
                kUseGnu);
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
void refuse_input_behind_link(const Request& request) {
  std::error_code missing;
  const auto entry_of = [&](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(path.parent_path() / ".", missing) / path.filename();
  };
  if (request.input == "-" || entry_of(request.input) != entry_of(request.output)) {
    require_separate({{request.output}}, {{request.input}});
  }
}

}  // namespace

int run_objcopy(int argc, char** argv) {
  Diagnostics diagnostics;
  try {
    const Request request = parse(argc, argv, diagnostics);
    if (!request.text.empty()) return std::fputs(request.text.c_str(), stdout) < 0 ? 1 : 0;
    refuse_input_behind_link(request);
    const FileContent input = read_file(request.input);
    const image::Flat result =
        within(request.input, [&] { return convert(request, input.bytes(), diagnostics); });
    write_pieces(request.output, result.pieces);
  } catch (const Error& error) {
    diagnostics.add(error.diagnostic());
  } catch (const std::exception& error) {
    diagnostics.add({Severity::error, error.what()});
  }
  for (const Diagnostic& diagnostic : diagnostics.all()) print(diagnostic);
  return diagnostics.has_errors() ? 1 : 0;
}

}  // namespace piggy::cli
