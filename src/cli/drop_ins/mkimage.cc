#include "cli/drop_ins/mkimage.h"

#include <fmt/core.h>

#include <cstdio>

#include "base/process.h"
#include "base/text.h"
#include "cli/drop_ins/other_tools.h"
#include "cli/terminal.h"
#include "image/nest/identify.h"

namespace piggy::cli {
namespace mkimage {
namespace {

// The header of an image for i.MX's secure boot is a uImage's, and counts a signature to come.
bool is_firmware_with_ivt(ByteView input) {
  constexpr size_t kTypeOffset = 30;
  return image::uimage::has_sound_header(input) &&
         name_of(input.read<image::uimage::Type>(kTypeOffset)).word == "firmware_ivt";
}

std::string list(ByteView input, const std::string& path) {
  if (image::identify(input) == image::Kind::device_tree) {
    return listing_of(image::fit::read_with_data(input));
  }
  if (image::identify(input) != image::Kind::uimage && !image::uimage::has_sound_header(input)) {
    const std::string cause =
        fmt::format("this is not a uImage or a FIT; it is {}", image::describe(input));
    const char* help = "piggy info reads more kinds of file";
    // It may be a boot ROM's.
    if (can_be_read_again(path)) throw Unsupported(cause, help);
    throw Error(cause, help);
  }
  if (is_firmware_with_ivt(input) && can_be_read_again(path)) {
    throw Unsupported("the type firmware_ivt is not supported", "list it with U-Boot's mkimage");
  }
  return listing_of(image::uimage::parse(input));
}

std::string report_of(const job::mkimage::WrittenFit& fit, const Flags& flags) {
  std::string text = flags.is_quiet ? "" : listing_of(fit.tree);
  const auto add = [&](std::string_view what, const std::string& path, const std::string& node) {
    if (node.empty()) return;
    text += printable(fmt::format("{} written to '{}', node '{}'", what, path, node)) + "\n";
  };
  add("Signature", flags.request.image, fit.signature_node);
  add("Public key", flags.request.key_destination, fit.key_node);
  return text;
}

std::string run(const Flags& flags, Diagnostics& diagnostics) {
  const job::mkimage::Request& request = flags.request;
  if (flags.task == Task::print_text) return flags.text;
  if (flags.task == Task::list) {
    job::mkimage::refuse_boot_rom_format(request.header.type);
    const FileContent file = read_file(request.image);
    const std::string text =
        within(request.image, [&] { return list(file.bytes(), request.image); });
    return flags.is_quiet ? "" : text;
  }
  if (flags.task == Task::make_fit)
    return report_of(job::mkimage::write_fit(request, diagnostics), flags);
  const Bytes uimage = job::mkimage::write_legacy(request, diagnostics);
  return listing_of(image::uimage::parse_unverified(uimage));
}

void run_and_print(const Flags& flags, Diagnostics& diagnostics) {
  const bool is_taken = flags.task != Task::list && is_standard_output(flags.request.image);
  std::FILE* destination = is_taken ? stderr : stdout;
  const std::string text = run(flags, diagnostics);
  if (std::fputs(text.c_str(), destination) < 0 || std::fflush(destination) != 0) {
    throw Error(fmt::format("cannot write the listing: {}", std::strerror(errno)));
  }
}

OtherTool other_tool(const std::string& program, const Flags& flags) {
  const bool has_to_guess = flags.task == Task::list && is_legacy(flags.request.header.type);
  return has_to_guess ? other_mkimage_to_list(program, flags.request.image)
                      : other_mkimage(program);
}

// The library's advice names piggy's own options.
Diagnostic in_own_flags(Diagnostic diagnostic) {
  constexpr std::pair<std::string_view, std::string_view> kFlags[] = {
      {"--load", "-a"}, {"--entry", "-e"}, {"--compression", "-C"},
      {"--arch", "-A"}, {"--os", "-O"},    {"--type", "-T"}};
  for (const auto& [piggys, own] : kFlags) {
    const size_t at = diagnostic.help.find(piggys);
    if (at != std::string::npos) diagnostic.help.replace(at, piggys.size(), own);
  }
  return diagnostic;
}

}  // namespace
}  // namespace mkimage

int run_mkimage(int argc, char** argv) {
  const std::vector<std::string> command_line(argv, argv + argc);  // getopt reorders argv
  Diagnostics diagnostics;
  try {
    mkimage::Flags flags;
    try {
      flags = mkimage::parse_flags(argc, argv);
      mkimage::run_and_print(flags, diagnostics);
    } catch (const Unsupported& cause) {
      diagnostics.add(hand_over(cause, mkimage::other_tool(argv[0], flags), command_line));
    }
  } catch (const Error& error) {
    diagnostics.add(error.diagnostic());
  } catch (const std::exception& error) {
    diagnostics.add({Severity::error, error.what()});
  }
  for (const Diagnostic& diagnostic : diagnostics.all()) print(mkimage::in_own_flags(diagnostic));
  return diagnostics.has_errors() ? 1 : 0;
}

}  // namespace piggy::cli
