// piggy advise: which codec boots soonest on this board, and fits its flash?
#include <fmt/core.h>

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
using boot::Candidate;

std::string heading_of(const image::Kernel& kernel, const boot::Platform& platform,
                       const job::PlatformSettings& given) {
  const auto assumed = [](bool is_given) { return is_given ? "" : " (assumed)"; };
  return fmt::format("{}, {} bytes\non {}{} at {} MHz{}, read at {:.3g} MB/s\n\n",
                     kernel.release.empty() ? "A kernel" : "Linux " + printable(kernel.release),
                     with_commas(kernel.image.size()), platform.core.name,
                     assumed(given.core != nullptr), platform.mhz, assumed(given.mhz.has_value()),
                     platform.storage_rate / 1e6);
}

std::string bar_of(const Candidate& candidate, double longest) {
  constexpr double kWidth = 28;
  const size_t load = std::lround(kWidth * candidate.load_seconds / longest);
  const size_t total = std::lround(kWidth * candidate.total_seconds() / longest);
  return std::string(load, '=') + std::string(std::max<size_t>(total, 1) - load, '#');
}

std::string table_of(const Advice& advice) {
  constexpr const char* kRow = "{} {:5} {:>11} {:>8} {:>8} {:>8}  {}{}\n";
  std::string text =
      fmt::format(kRow, ' ', "codec", "bytes", "load =", "unpack #", "total", "(estimates)", "");
  for (const Candidate& each : advice.candidates) {
    text += fmt::format(kRow, &each == advice.winner() ? '*' : ' ', compress::name_of(each.codec),
                        with_commas(each.zimage.bytes.size()), human_time(each.load_seconds),
                        human_time(each.unpack_seconds), human_time(each.total_seconds()),
                        bar_of(each, advice.candidates.back().total_seconds()),
                        each.fits ? "" : " too large");
  }
  return text;
}

std::string verdict_of(const Advice& advice, const Candidate& winner) {
  const bool all_fit = &winner == &advice.candidates.front();
  std::string text = fmt::format("\n{} boots soonest{}", compress::name_of(winner.codec),
                                 all_fit ? "" : " of those that fit");
  for (const Candidate& next : advice.candidates) {
    if (!next.fits || &next == &winner) continue;
    text += fmt::format(", about {} before {}",
                        human_time(next.total_seconds() - winner.total_seconds()),
                        compress::name_of(next.codec));
    break;
  }
  return text + ".\n";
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

Json::Fields fields_of(const Advice& advice, const boot::Platform& platform) {
  Json::List codecs;
  for (const Candidate& each : advice.candidates) {
    codecs.emplace_back(Json::Fields{{"codec", compress::name_of(each.codec)},
                                     {"filter", compress::name_of(each.zimage.filter)},
                                     {"size", each.zimage.bytes.size()},
                                     {"fits", each.fits},
                                     {"instructions", each.instructions},
                                     {"load_seconds", each.load_seconds},
                                     {"unpack_seconds", each.unpack_seconds},
                                     {"total_seconds", each.total_seconds()}});
  }
  const Candidate* winner = advice.winner();
  return {{"core", platform.core.name},
          {"mhz", platform.mhz},
          {"storage_bytes_per_second", platform.storage_rate},
          {"calibration", advice.calibration},
          {"codecs", codecs},
          {"winner", winner != nullptr ? Json(compress::name_of(winner->codec)) : Json()}};
}

Report run_advise(CommandLine& line, Diagnostics& diagnostics) {
  job::ZImageRequest request;
  Option output = output_option(request.output, "Also write the winner's zImage");
  output.required = false;
  line.read(joined({{input_operand("INPUT", as_input(request.input),
                                   "A vmlinux, an Image, or an image that holds one"),
                     output},
                    kernel_options(request.settings),
                    board_options(request.settings)}));
  request.workers = line.workers();

  const auto [kernel, platform, advice, is_written] = job::advise(request, diagnostics);
  Report report = {heading_of(kernel, platform, request.settings.platform) + table_of(advice),
                   fields_of(advice, platform)};
  report.fields.emplace_back("kernel", facts_of(kernel));
  const Candidate* winner = advice.winner();
  if (winner == nullptr) return report;
  report.text += verdict_of(advice, *winner) + basis_of(advice, platform);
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
