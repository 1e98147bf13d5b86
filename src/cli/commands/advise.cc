// piggy advise: which codec boots soonest on this board, and fits its flash?
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/common_options.h"
#include "cli/products.h"
#include "cli/zimage_options.h"
#include "job/zimage/zimage.h"

namespace piggy::cli {
namespace {

using boot::Advice;
using boot::Baseline;
using boot::BootCost;
using boot::Candidate;
using boot::Sooner;

std::string heading_of(const image::Kernel& kernel, const boot::Platform& platform,
                       const job::PlatformSettings& given) {
  const auto assumed = [](bool is_given) { return is_given ? "" : " (assumed)"; };
  const double rate = platform.storage_rate / 1e6;
  return fmt::format("{}, {} bytes\non {}{} at {} MHz{}, read at {} MB/s\n\n",
                     kernel.release.empty() ? "A kernel" : "Linux " + printable(kernel.release),
                     with_commas(kernel.image.size()), platform.core.name,
                     assumed(given.core != nullptr), platform.mhz, assumed(given.mhz.has_value()),
                     rate < 100 ? fmt::format("{:.3g}", rate) : fmt::format("{:.0f}", rate));
}

std::string bar_of(const BootCost& cost, double longest) {
  constexpr double kWidth = 20;
  const size_t load = std::lround(kWidth * cost.load_seconds / longest);
  const size_t total = std::lround(kWidth * cost.total().likely / longest);
  return std::string(load, '=') + std::string(std::max<size_t>(total, 1) - load, '#');
}

std::string_view remark_on(const Baseline& shipped) {
  switch (shipped.unpacker) {
    case boot::Unpacker::kernel: return " the kernel's stub";
    case boot::Unpacker::piggy: return " piggy's stub";
    case boot::Unpacker::loader: return " the loader unpacks";
    case boot::Unpacker::none: break;
  }
  return " the bare Image";
}

std::string table_of(const Advice& advice) {
  constexpr const char* kRow = "{:>3} {:5} {:>11} {:>8} {:>11} {:>11}  {}{}\n";
  const double longest = std::max(advice.candidates.back().total().likely,
                                  advice.shipped ? advice.shipped->total().likely : 0);
  const auto row_of = [&](const char* mark, const BootCost& cost, bool is_size_exact,
                          std::string_view remark) {
    return fmt::format(kRow, mark, compress::name_of(cost.codec),
                       (is_size_exact ? "" : "~") + with_commas(cost.size),
                       human_time(cost.load_seconds), to_string(cost.unpacking.time),
                       to_string(cost.total()), bar_of(cost, longest), remark);
  };
  std::string text =
      fmt::format(kRow, "", "codec", "bytes", "load =", "unpack #", "total", "(estimates)", "");
  if (const auto& now = advice.shipped) {
    text += row_of("now", *now, now->is_size_exact, remark_on(*now));
  }
  for (const Candidate& each : advice.candidates) {
    text += row_of(&each == advice.winner() ? "*" : "", each, true, each.fits ? "" : " too large");
  }
  return text;
}

std::string verdict_of(const Advice& advice, const Candidate& winner) {
  const bool all_fit = &winner == &advice.candidates.front();
  const std::string text = fmt::format("\n{} boots soonest{}", compress::name_of(winner.codec),
                                       all_fit ? "" : " of those that fit");
  std::vector<std::string> rivals;  // that are sooner at one end of the range
  const Candidate* next = nullptr;
  for (const Candidate& each : advice.candidates) {
    if (!each.fits || &each == &winner) continue;
    if (next == nullptr) next = &each;
    if (winner.gain_over(each).least < 0) rivals.emplace_back(compress::name_of(each.codec));
  }
  if (next == nullptr) return text + ".\n";
  if (!rivals.empty()) {
    return fmt::format("{}, but {} may, if the core is faster or slower than assumed.\n", text,
                       alternatives(rivals));
  }
  return fmt::format("{}, about {} before {}.\n", text, to_string(winner.gain_over(*next)),
                     compress::name_of(next->codec));
}

std::string gain_of(const Advice& advice, const Candidate& winner) {
  if (!advice.shipped) return "To compare it with what you ship now, add --shipped CODEC.\n";
  switch (is_sooner(winner, *advice.shipped)) {
    case Sooner::yes:
      return fmt::format("That is about {} sooner than what you ship now.\n",
                         to_string(winner.gain_over(*advice.shipped)));
    case Sooner::maybe:
      return "piggy may not be sooner than what you ship now: that depends on the core's speed.\n";
    case Sooner::no: break;
  }
  return "piggy would not be sooner than what you ship now.\n";
}

std::string basis_of(const Advice& advice, const boot::Platform& platform) {
  if (platform.measured) {
    return fmt::format("Unpack times are scaled by {:.2f}, to the time measured for {}.\n",
                       advice.calibration, compress::name_of(platform.measured->codec));
  }
  return fmt::format(
      "The speed of this core is {}. For the board's own, boot a zImage\n"
      "made with --report, and give its time as --measured CODEC:TIME.\n",
      platform.core.is_calibrated ? "from published times" : "an assumption");
}

Json range_of(const boot::Time& time) { return Json::List{time.least, time.most}; }

Json::Fields fields_of(const BootCost& cost, const Json::Fields& own) {
  Json::Fields fields = {{"codec", compress::name_of(cost.codec)},
                         {"size", cost.size},
                         {"instructions", cost.unpacking.instructions},
                         {"cycles", cost.unpacking.cycles},
                         {"load_seconds", cost.load_seconds},
                         {"unpack_seconds", cost.unpacking.time.likely},
                         {"unpack_seconds_range", range_of(cost.unpacking.time)},
                         {"total_seconds", cost.total().likely}};
  fields.insert(fields.end(), own.begin(), own.end());
  return fields;
}

Json shipped_of(const Advice& advice) {
  if (!advice.shipped) return {};
  return fields_of(*advice.shipped, {{"unpacker", name_of(advice.shipped->unpacker)},
                                     {"size_is_exact", advice.shipped->is_size_exact}});
}

Json gain_fields_of(const Advice& advice) {
  const Candidate* winner = advice.winner();
  if (winner == nullptr || !advice.shipped) return {};
  const boot::Time gain = winner->gain_over(*advice.shipped);
  const Sooner sooner = is_sooner(*winner, *advice.shipped);
  return Json::Fields{{"seconds", gain.likely},
                      {"seconds_range", range_of(gain)},
                      {"sooner", sooner == Sooner::yes  ? "yes"
                                 : sooner == Sooner::no ? "no"
                                                        : "maybe"}};
}

Json::Fields fields_of(const Advice& advice, const boot::Platform& platform) {
  Json::List codecs;
  for (const Candidate& each : advice.candidates) {
    codecs.emplace_back(
        fields_of(each, {{"filter", compress::name_of(each.zimage.filter)}, {"fits", each.fits}}));
  }
  const Candidate* winner = advice.winner();
  return {{"core", platform.core.name},
          {"model", platform.core.model->name},
          {"mhz", platform.mhz},
          {"storage_bytes_per_second", platform.storage_rate},
          {"calibration", advice.calibration},
          {"shipped", shipped_of(advice)},
          {"gain", gain_fields_of(advice)},
          {"codecs", codecs},
          {"winner", winner != nullptr ? Json(compress::name_of(winner->codec)) : Json()}};
}

Option shipped_option(std::optional<compress::Codec>& codec) {
  std::vector<std::string> names;
  for (const compress::CodecFacts& each : compress::all_codecs()) {
    if (boot::kernel_unpacks(each.codec) || each.codec == compress::Codec::none) {
      names.emplace_back(each.name);
    }
  }
  return {.name = "--shipped",
          .field = as_choice(
              names, [&codec](const Value& name) { codec = compress::codec_named(name.text); }),
          .help = "The codec that you ship without piggy (default: the input's)",
          .placeholder = "CODEC"};
}

Report run_advise(CommandLine& line, Diagnostics& diagnostics) {
  job::ZImageRequest request;
  std::optional<compress::Codec> shipped;
  Option output = output_option(request.output, "Also write the winner's zImage");
  output.required = false;
  line.read(joined({{input_operand("INPUT", as_input(request.input),
                                   "A vmlinux, an Image, or an image that holds one"),
                     output, shipped_option(shipped)},
                    kernel_options(request.settings),
                    board_options(request.settings),
                    part_options(request.input)}));
  request.workers = line.workers();

  const auto [kernel, platform, advice, is_written] = job::advise(request, shipped, diagnostics);
  Report report = {heading_of(kernel, platform, request.settings.platform) + table_of(advice),
                   fields_of(advice, platform)};
  report.fields.emplace_back("kernel", facts_of(kernel));
  const Candidate* winner = advice.winner();
  if (winner == nullptr) return report;
  report.text +=
      verdict_of(advice, *winner) + gain_of(advice, *winner) + basis_of(advice, platform);
  if (is_written) {
    const Report written = report_of({{request.output, winner->zimage.bytes.size(),
                                       std::string(compress::name_of(winner->codec))}});
    report.text += "\n" + written.text;
    report.fields.insert(report.fields.end(), written.fields.begin(), written.fields.end());
  }
  return report;
}

}  // namespace

Command advise_command() {
  return {"advise", "Find the codec that boots soonest on a board and fits its flash",
          "piggy advise vmlinux --storage 12MB/s --core cortex-a7 --mhz 800 --max-size 8M",
          run_advise};
}

}  // namespace piggy::cli
