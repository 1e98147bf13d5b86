#include "cli/platform_options.h"

#include <fmt/core.h>

#include <charconv>

#include "base/limits.h"
#include "base/text.h"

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

}  // namespace

Options core_options() {
  Option core = {.name = "--core",
                 .takes = Takes::choice,
                 .help = "The board's core, such as arm926, cortex-a7 or cortex-a53"};
  for (const boot::Core& each : boot::all_cores()) core.choices.emplace_back(each.name);
  return {core,
          {.name = "--mhz",
           .takes = Takes::number,
           .help = "Its clock as the loader leaves it (default: a usual one for the core)",
           .maximum = 10000}};
}

const boot::Core* read_core(const Arguments& arguments) {
  return boot::core_named(arguments.text("--core"));
}

unsigned read_mhz(const Arguments& arguments, const boot::Core& core) {
  const uint64_t mhz = arguments.number("--mhz").value_or(core.usual_mhz);
  if (mhz == 0) throw UsageError("--mhz cannot be 0", "give the clock in MHz, such as 800");
  return mhz;
}

Options platform_options() {
  return joined({{{.name = "--storage",
                   .takes = Takes::text,
                   .help = "How fast the loader reads the zImage, such as 12MB/s",
                   .placeholder = "RATE"}},
                 core_options(),
                 {{.name = "--measured",
                   .takes = Takes::text,
                   .help = "Calibrate by a time from the stub's --report, such as zstd:153ms",
                   .placeholder = "CODEC:TIME"},
                  {.name = "--max-size",
                   .takes = Takes::size,
                   .help = "The most that the result may take in flash"}}});
}

boot::Platform read_platform(const Arguments& arguments, abi::Cpu kernel) {
  if (!arguments.has("--storage")) {
    throw UsageError("the best codec depends on how fast the board reads its storage",
                     "add --storage with the rate that U-Boot's load prints, such as 12MB/s");
  }
  const boot::Core* named = read_core(arguments);
  const boot::Core& core = named != nullptr ? *named : boot::usual_core(kernel);
  boot::Platform platform = {
      .storage_rate = within("--storage", [&] { return parse_rate(arguments.text("--storage")); }),
      .core = core,
      .mhz = read_mhz(arguments, core),
      .max_size = arguments.number("--max-size")};
  if (arguments.has("--measured")) {
    platform.measured =
        within("--measured", [&] { return parse_measurement(arguments.text("--measured")); });
  }
  return platform;
}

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

std::string human_time(double seconds) {
  return seconds < 0.9995 ? fmt::format("{:.0f} ms", seconds * 1000)
                          : fmt::format("{:.2f} s", seconds);
}

}  // namespace piggy::cli
