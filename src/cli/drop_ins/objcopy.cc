// piggy-objcopy: the part of GNU objcopy that makes images, under its flags.
#include "cli/drop_ins/objcopy.h"

#include <fmt/core.h>
#include <getopt.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <span>

#include "cli/drop_ins/other_tools.h"
#include "cli/terminal.h"
#include "job/objcopy.h"

namespace piggy::cli {
namespace {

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
Anything else goes to GNU objcopy, if one for the input's machine is on the path.
)";

struct ObjcopyFlags {
  job::ObjcopyRequest request;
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

ObjcopyFlags parse(int argc, char** argv, Diagnostics& diagnostics) {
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
  for (const std::string_view word : std::span(argv + 1, argv + argc)) {
    std::error_code missing;
    if (word.starts_with('@') && std::filesystem::exists(word.substr(1), missing)) {
      throw Unsupported("options in a file are not supported", job::kUseGnuObjcopy);
    }
  }
  job::ObjcopyRequest request;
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
        throw Unsupported(fmt::format("{} is not supported", optopt > 0 && optopt < kGapFill
                                                                 ? fmt::format("-{:c}", optopt)
                                                                 : argv[optind - 1]),
                          job::kUseGnuObjcopy);
    }
  }
  if (argc - optind < 1 || argc - optind > 2) {
    throw Error("give an input file, and perhaps an output file", "see piggy-objcopy --help");
  }
  request.input = argv[optind];
  request.output = argv[argc - 1];
  return {request};
}

}  // namespace

int run_objcopy(int argc, char** argv) {
  const std::vector<std::string> command_line(argv, argv + argc);  // getopt reorders argv
  Diagnostics diagnostics;
  try {
    try {
      const ObjcopyFlags flags = parse(argc, argv, diagnostics);
      if (!flags.text.empty()) return std::fputs(flags.text.c_str(), stdout) < 0 ? 1 : 0;
      job::objcopy(flags.request, diagnostics);
    } catch (const Unsupported& cause) {
      diagnostics.add(hand_over(cause, other_objcopy(command_line), command_line));
    }
  } catch (const Error& error) {
    diagnostics.add(error.diagnostic());
  } catch (const std::exception& error) {
    diagnostics.add({Severity::error, error.what()});
  }
  for (const Diagnostic& diagnostic : diagnostics.all()) print(diagnostic);
  return diagnostics.has_errors() ? 1 : 0;
}

}  // namespace piggy::cli
