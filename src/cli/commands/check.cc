// piggy check: will it boot on this board, and will it be slow?
#include <fmt/core.h>

#include <algorithm>

#include "base/numbers.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/common_options.h"
#include "cli/products.h"
#include "job/nest/check.h"

namespace piggy::cli {
namespace {

using boot::Range;
using boot::Verdict;

constexpr uint64_t kHighestAddress = (uint64_t{1} << 52) - 1;

uint64_t parse_physical(std::string_view text) {
  const uint64_t address = parse_address(text);
  if (address > kHighestAddress) throw UsageError(fmt::format("{} has more than 52 bits", text));
  return address;
}

Range parse_bank(std::string_view text) {
  const size_t colon = text.find(':');
  const uint64_t size = colon == std::string_view::npos ? 0 : parse_size(text.substr(colon + 1));
  if (size == 0) {
    throw UsageError(fmt::format("\"{}\" is not a bank of RAM", text),
                     "write BASE:SIZE, such as 0x80000000:512M");
  }
  return Range::sized(parse_physical(text.substr(0, colon)), size);
}

// FILE@ADDRESS. A path may have an @ of its own, so an address is what starts with a digit.
job::LoadedFile parse_loaded(const std::string& text) {
  const size_t at = text.rfind('@');
  const bool has_address = at != std::string::npos && text[at + 1] >= '0' && text[at + 1] <= '9' &&
                           text.find_first_of("./", at) == std::string::npos;
  if (!has_address) return {job::InputFile(text)};
  return {job::InputFile(text.substr(0, at)), parse_physical(text.substr(at + 1))};
}

job::Variables parse_variables(const std::string& text) {
  if (text.find('=') < text.find('/')) return {.assignment = text};
  return {.file = job::InputFile(text)};
}

Options options_of(job::CheckRequest& request) {
  const Options board = {
      input_operand("FILE", as_input(request.input), "A zImage, an Image, a uImage or a FIT"),
      {.name = "--ram",
       .field = as_parsed(request.ram, parse_bank),
       .help = "A bank of RAM; may be repeated (default: the device tree's)",
       .placeholder = "BASE:SIZE"},
      {.name = "--at",
       .field = as_address(request.address),
       .help = "Where the loader puts the file",
       .maximum = kHighestAddress},
      {.name = "--in-flash",
       .field = as_flag(request.is_in_flash),
       .help = "That address is in memory-mapped flash"},
      {.name = "--dtb",
       .field = as_parsed(request.dtb, parse_loaded),
       .help = "The loader's device tree, and where it puts it",
       .placeholder = "FILE[@ADDR]"},
      {.name = "--initrd",
       .field = as_parsed(request.initrd, parse_loaded),
       .help = "The initrd, and where the loader puts it",
       .placeholder = "FILE@ADDR"}};
  const Options loader = {
      {.name = "--loader",
       .field = as_parsed(request.loader, boot::loader_named),
       .help = "u-boot, a release such as u-boot-2024.04, or plain (default: any of them)",
       .placeholder = "NAME"},
      {.name = "--env",
       .field = as_parsed(request.environment, parse_variables),
       .help = "A variable of U-Boot's, or a file with what printenv prints; may be repeated",
       .placeholder = "NAME=VALUE|FILE"},
      {.name = "--loader-ram",
       .field = as_parsed(request.loader_ram, parse_bank),
       .help = "The memory that the loader itself lives in",
       .placeholder = "BASE:SIZE"},
      {.name = "--bootm-len",
       .field = as_size(request.bootm_length),
       .help = "U-Boot's CONFIG_SYS_BOOTM_LEN"}};
  const Option strict = {.name = "--strict",
                         .field = as_flag(request.is_strict),
                         .help = "Fail also for a warning, or for what was not judged"};
  const Options kernel = {
      configuration_option(request.configuration),
      {.name = "--text-offset",
       .field = as_address(request.text_offset),
       .help = "How far into RAM the kernel runs, if the file does not say",
       .placeholder = "OFFSET",
       .maximum = UINT32_MAX},
      {.name = "--bss-size",
       .field = as_size(request.bss_size),
       .help = "The memory that the kernel takes after the Image, likewise",
       .maximum = kMaxUnpackedSize},
      {.name = "--zreladdr",
       .field = as_address(request.kernel_address),
       .help = "The fixed address that the kernel's own stub unpacks to, likewise",
       .maximum = UINT32_MAX}};
  return joined({board,
                 loader,
                 core_options(request.core, request.mhz),
                 kernel,
                 part_options(request.input),
                 {trusted_key_option(request.key), strict}});
}

// The part of RAM that the boot uses, which the bars are scaled to.
Range span_of(const Verdict& verdict) {
  const Range ram = {verdict.ram.front().start, verdict.ram.back().end};
  Range span = {ram.end, ram.start};
  for (const boot::Stage& stage : verdict.stages) {
    for (const boot::Region& region : stage.regions) {
      const Range inside = region.range.common_part(ram);
      if (inside.empty()) continue;
      span = {std::min(span.start, inside.start), std::max(span.end, inside.end)};
    }
  }
  return span.empty() ? ram : span;
}

std::string bar_of(const boot::Region& region, const Range& span) {
  constexpr size_t kWidth = 24;
  std::string bar(kWidth, '.');
  const Range inside = region.range.common_part(span);
  if (inside.empty()) return bar;
  const auto column = [&](uint64_t address) {
    const double share = static_cast<double>(address - span.start) / span.size();
    return std::min(kWidth - 1, static_cast<size_t>(share * kWidth));
  };
  const size_t count = column(inside.end - 1) - column(inside.start) + 1;
  return bar.replace(column(inside.start), count, count, region.is_overwritten ? 'X' : '#');
}

std::string map_of(const Verdict& verdict) {
  if (verdict.stages.empty()) return "";
  std::string text;
  for (const Range& bank : verdict.ram) {
    text += fmt::format("RAM {}, {}\n", boot::to_string(bank), human_size(bank.size()));
  }
  const Range span = span_of(verdict);
  for (const boot::Stage& stage : verdict.stages) {
    if (!stage.regions.empty()) text += fmt::format("\n{}\n", stage.name);
    for (const boot::Region& region : stage.regions) {
      text += fmt::format("  {} {:>10}  {}  {}{}\n", boot::to_string(region.range),
                          human_size(region.range.size()), bar_of(region, span), region.name,
                          region.is_overwritten ? ", overwritten" : "");
    }
  }
  return text + "\n";
}

std::string list_of(const std::vector<boot::Omission>& omissions) {
  std::string text;
  for (const auto& [subject, option] : omissions) {
    text += fmt::format("{}{}{}", text.empty() ? "" : ", ", subject,
                        option.empty() ? "" : " (" + option + ")");
  }
  return text;
}

std::string last_line_of(const Verdict& verdict, job::Outlook outlook) {
  if (outlook == job::Outlook::fails) return "The boot would fail.\n";
  const char* answer = "Nothing was found that stops the boot.";
  if (outlook == job::Outlook::doubtful) {
    answer = "The boot may go wrong: see the warnings.";
  } else if (outlook == job::Outlook::slow) {
    answer = "Nothing was found that stops the boot, but it may be slow: see the warnings.";
  } else if (verdict.stages.empty()) {
    answer = "Nothing is wrong with the file itself.";
  }
  if (verdict.not_judged.empty()) return fmt::format("{}\n", answer);
  return fmt::format("{} Not judged: {}.\n", answer, list_of(verdict.not_judged));
}

std::string conclusion_of(const job::CheckResult& result, const boot::Core* core) {
  const Verdict& verdict = result.verdict;
  std::string text;
  if (verdict.unpacking) {
    text = fmt::format("Unpacking takes about {} on {} at {} MHz (an estimate).\n",
                       to_string(verdict.unpacking->time), core->name, result.mhz);
  }
  return text + last_line_of(verdict, result.outlook);
}

Json::Fields fields_of(const Range& range) {
  return {{"address", fmt::format("{:#x}", range.start)}, {"size", range.size()}};
}

Json::Fields fields_of(const Verdict& verdict) {
  Json::List ram;
  for (const Range& bank : verdict.ram) ram.emplace_back(fields_of(bank));
  Json::List stages;
  for (const boot::Stage& stage : verdict.stages) {
    Json::List regions;
    for (const boot::Region& region : stage.regions) {
      Json::Fields fields = fields_of(region.range);
      fields.emplace(fields.begin(), "name", region.name);
      fields.emplace_back("overwritten", region.is_overwritten);
      regions.emplace_back(std::move(fields));
    }
    stages.emplace_back(Json::Fields{{"name", stage.name}, {"regions", regions}});
  }
  Json::Fields safe;
  for (const auto& [knob, address] : verdict.remedies) {
    constexpr const char* kNames[] = {"", "load", "at", "dtb", "initrd"};
    safe.emplace_back(kNames[static_cast<size_t>(knob)], fmt::format("{:#x}", address));
  }
  Json::List not_judged;
  for (const boot::Omission& omission : verdict.not_judged)
    not_judged.emplace_back(omission.subject);
  Json::Fields fields = {
      {"ram", ram}, {"stages", stages}, {"safe_addresses", safe}, {"not_judged", not_judged}};
  if (verdict.unpacking) {
    fields.emplace_back("instructions", verdict.unpacking->instructions);
    const boot::Time& time = verdict.unpacking->time;
    fields.emplace_back("cycles", verdict.unpacking->cycles);
    fields.emplace_back("unpack_seconds", time.likely);
    fields.emplace_back("unpack_seconds_range", Json::List{time.least, time.most});
  }
  return fields;
}

Report run_check(CommandLine& line, Diagnostics& diagnostics) {
  job::CheckRequest request;
  line.read(options_of(request));

  const job::CheckResult result = job::check(request, diagnostics);
  Report report = {map_of(result.verdict), fields_of(result.verdict)};
  report_signatures(result.signatures, report);
  report.text += conclusion_of(result, request.core);
  return report;
}

}  // namespace

Command check_command() {
  return {"check", "Say whether an image will boot on a board, and whether it will be slow",
          "piggy check zImage --ram 0x80000000:512M --at 0x82000000 --dtb board.dtb@0x88000000",
          run_check};
}

}  // namespace piggy::cli
