#include "cli/zimage_options.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/limits.h"
#include "base/numbers.h"
#include "base/text.h"
#include "cli/common_options.h"

namespace piggy::cli {
namespace {

struct Quantity {
  double number = 0;  // 0 if there is none that makes sense
  std::string unit;
};

Quantity split_quantity(std::string_view text) {
  std::string word(text);
  std::erase(word, ' ');
  double number = 0;
  const char* end =
      std::from_chars(word.data(), word.data() + word.size(), number, std::chars_format::fixed).ptr;
  return {number >= 1e-3 && number <= 1e12 ? number : 0, word.substr(end - word.data())};
}

boot::Measurement parse_measurement(std::string_view text) {
  const size_t colon = text.find(':');
  const auto codec = compress::codec_named(lower_case(text.substr(0, colon)));
  const Quantity time = split_quantity(colon == std::string::npos ? "" : text.substr(colon + 1));
  const std::string unit = lower_case(time.unit);
  if (!codec || time.number == 0 || (unit != "ms" && unit != "s")) {
    throw UsageError(fmt::format("\"{}\" is not a codec and a time", text),
                     "give what the stub's --report printed, such as zstd:153ms");
  }
  return {*codec, unit == "ms" ? time.number / 1000 : time.number};
}

// "12MB/s", "1.5 MiB/s" or "100Mbit/s", in bytes a second.
double parse_rate(std::string_view text) {
  const Quantity rate = split_quantity(text);
  if (rate.unit == "Mb/s" || rate.unit == "Gb/s") {
    throw UsageError(fmt::format("{} is ambiguous: it may be bits or bytes", text),
                     fmt::format("write {0}{1}bit/s or {0}{1}B/s", rate.number, rate.unit[0]));
  }
  std::string unit = lower_case(rate.unit);
  if (unit.ends_with("/s")) unit.resize(unit.size() - 2);
  static constexpr std::pair<std::string_view, double> kUnits[] = {
      {"b", 1},        {"kb", 1e3},   {"mb", 1e6},     {"gb", 1e9},
      {"kib", kKiB},   {"mib", kMiB}, {"gib", kGiB},   {"k", kKiB},
      {"m", kMiB},     {"g", kGiB},   {"kbit", 125},   {"mbit", 125e3},
      {"gbit", 125e6}, {"kbps", 125}, {"mbps", 125e3}, {"gbps", 125e6}};
  for (const auto& [name, bytes] : kUnits) {
    // "MBps" would be bytes.
    const bool is_unclear = name.ends_with("bps") && rate.unit.find('B') != std::string::npos;
    if (unit == name && rate.number != 0 && !is_unclear) return rate.number * bytes;
  }
  throw UsageError(fmt::format("\"{}\" is not a rate", text),
                   "write a number and a unit, such as 12MB/s, 1.5MiB/s or 100Mbit/s");
}

// "0x1000005c,24MHz"
image::Timer parse_timer(std::string_view text) {
  const size_t comma = text.find(',');
  const Quantity rate = split_quantity(comma == std::string::npos ? "" : text.substr(comma + 1));
  const std::string unit = lower_case(rate.unit);
  const double scale = unit == "mhz" ? 1e6 : unit == "khz" ? 1e3 : unit == "hz" ? 1 : 0;
  const double hertz = std::round(rate.number * scale);
  if (hertz < 1000 || hertz > UINT32_MAX) {
    throw UsageError(fmt::format("\"{}\" is not a counter and a rate from 1 kHz to 4 GHz", text),
                     "write its address and its rate, such as 0x1000005c,24MHz");
  }
  const uint64_t address = parse_address(text.substr(0, comma));
  if (address == 0 || address % 4 != 0 || address > UINT32_MAX) {
    throw UsageError(
        fmt::format("{:#x} is not the address of a 32-bit register below 4 GiB", address));
  }
  return {static_cast<uint32_t>(address), static_cast<uint32_t>(hertz)};
}

template <class T>
Field as_spelled(std::optional<job::Spelled<T>>& field, T (*parse)(std::string_view)) {
  return as_parsed(field, [parse](const std::string& text) {
    return job::Spelled<T>{parse(text), text};
  });
}

Options stub_options(job::StubSettings& stub, const StubHelp& help) {
  using image::Atags;
  return {
      {.name = "--kconfig",
       .field = as_input(stub.kconfig),
       .help = "Take the appended tree, ATAG handling and a fixed address from a kernel's .config"},
      {.name = "--dtb", .field = as_input(stub.dtb), .help = help.dtb},
      {.name = "--appended-dtb",
       .field = as_flag(stub.appended_dtb),
       .help = "Use a device tree that is appended later, with cat"},
      {.name = "--atags-cmdline",
       .field = as_choice<Atags>(
           stub.atags,
           {{"replace", Atags::replace}, {"extend", Atags::extend}, {"ignore", Atags::ignore}}),
       .help = "ATAGs replace (default) or extend an appended tree's command line; or ignore them"},
      {.name = "--initrd", .field = as_input(stub.initrd), .help = help.initrd},
      {.name = "--zreladdr",
       .field = as_address(stub.kernel_address),
       .help = "Unpack to this fixed address; needed to run from flash",
       .maximum = UINT32_MAX},
      {.name = "--report",
       .field = as_spelled(stub.report, image::parse_serial_port),
       .help = "Print progress, caches and time on pl011:ADDRESS, 8250:ADDRESS[,SHIFT], "
               "imx:ADDRESS or mmio32:DATA,STATUS,ready=BIT",
       .placeholder = "PORT"},
      {.name = "--timer",
       .field = as_spelled(stub.timer, parse_timer),
       .help = "Take that time from a running 32-bit counter, such as 0x1000005c,24MHz",
       .placeholder = "ADDRESS,RATE"},
      {.name = "--hook",
       .field = as_input(stub.hook),
       .help =
           "Code, bare or in an object file, to run before unpacking and at intervals during it"},
      {.name = "--hook-failures",
       .field = as_flag(stub.hook_failures),
       .help = "Also call the hook, with event 2, when the stub has failed"},
  };
}

}  // namespace

Option zimage_codec_option(job::ZImageSettings& settings) {
  Option option = codec_option([&settings](const Value& name) {
    settings.codec = compress::codec_named(name.text);
    settings.picks_codec = !settings.codec;
  });
  option.help.clear();
  for (const std::string& name : option.field.choices) option.help += name + ", ";
  option.help += "or auto: the soonest to boot from --storage";
  option.field.choices.emplace_back("auto");
  return option;
}

Options kernel_options(job::ZImageSettings& settings) {
  using image::Cpu;
  return {
      {.name = "--filter",
       .field = as_flag(settings.filter, true),
       .help = "Add the branch filter, which xz and zstd have by default"},
      {.name = "--no-filter",
       .field = as_flag(settings.filter, false),
       .help = "Leave out the branch filter",
       .excludes_previous = true},
      {.name = "--no-check",
       .field = as_flag(settings.skips_check),
       .help = "Do not verify the payload's checksum at boot"},
      best_option(settings.best),
      {.name = "--efi",
       .field = as_flag(settings.efi, true),
       .help = "Let UEFI start the image, as it does by default if it started the old one"},
      {.name = "--no-efi",
       .field = as_flag(settings.efi, false),
       .help = "Leave out the EFI entry",
       .excludes_previous = true},
      {.name = "--cpu",
       .field = as_choice<Cpu>(settings.cpu, {{"armv5", Cpu::armv5},
                                              {"armv6", Cpu::armv6},
                                              {"armv7", Cpu::armv7},
                                              {"arm64", Cpu::arm64}}),
       .help = "The oldest core: armv5, armv6, armv7 or arm64 (default: the kernel's)"},
      {.name = "--text-offset",
       .field = as_address(settings.text_offset),
       .help = "How far into RAM the kernel runs; a raw 32-bit Image needs it",
       .placeholder = "OFFSET",
       .maximum = UINT32_MAX},
      {.name = "--bss-size",
       .field = as_size(settings.bss_size),
       .help = "The memory that the kernel takes after the Image",
       .maximum = kMaxUnpackedSize},
      configuration_option(settings.configuration),
  };
}

Options board_options(job::ZImageSettings& settings, const StubHelp& help) {
  job::PlatformSettings& platform = settings.platform;
  return joined(
      {stub_options(settings.stub, help),
       {{.name = "--storage",
         .field = as_spelled(platform.storage_rate, parse_rate),
         .help = "How fast the loader reads the zImage, such as 12MB/s",
         .placeholder = "RATE"}},
       core_options(platform.core, platform.mhz),
       {{.name = "--measured",
         .field = as_spelled(platform.measured, parse_measurement),
         .help = "Calibrate by a time from the stub's --report, such as zstd:153ms",
         .placeholder = "CODEC:TIME"},
        {.name = "--max-size", .field = as_size(settings.max_size), .help = help.max_size}}});
}

Options zimage_options(job::ZImageSettings& settings, std::string& stub_elf) {
  Option codec = zimage_codec_option(settings);
  codec.fallback = compress::name_of(image::ZImageOptions{}.codec);
  return joined({{codec},
                 kernel_options(settings),
                 {{.name = "--stub-elf",
                   .field = as_output(stub_elf),
                   .help = "Also write the stub as an ELF with symbols, for a debugger"}},
                 board_options(settings)});
}

Options step_options(job::BuildRequest& request) {
  return joined({zimage_options(request.zimage, request.stub_elf),
                 header_options(request.header),
                 {{.name = "--fit",
                   .field = as_flag(request.wants_fit),
                   .help = "Make fitImage too; the options below imply it"}},
                 fit_options(request.fit, "--fit-")});
}

}  // namespace piggy::cli
