// piggy check: will it boot on this board, and will it be slow?
#include "boot/check.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/fit_keys.h"
#include "cli/part_facts.h"
#include "cli/platform_options.h"
#include "image/fdt/device_tree.h"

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

struct LoadedFile {
  std::string path;
  FileContent content;
  Range range;  // empty without an address
};

// FILE@ADDRESS. A path may have an @ of its own, so an address is what starts with a digit.
LoadedFile read_loaded(const Arguments& arguments, const std::string& option) {
  const std::string text = arguments.text(option);
  const size_t at = text.rfind('@');
  const bool has_address = at != std::string::npos && text[at + 1] >= '0' && text[at + 1] <= '9' &&
                           text.find_first_of("./", at) == std::string::npos;
  const uint64_t address =
      has_address ? within(option, [&] { return parse_physical(text.substr(at + 1)); }) : 0;
  LoadedFile file = {has_address ? text.substr(0, at) : text};
  file.content = read_file(file.path);
  if (file.content.bytes().empty()) throw Error(fmt::format("{}: the file is empty", file.path));
  if (has_address) file.range = Range::sized(address, file.content.bytes().size());
  return file;
}

boot::Loader read_loader(const Arguments& arguments) {
  boot::Loader loader;
  if (arguments.has("--loader")) {
    loader = within("--loader", [&] { return boot::loader_named(arguments.text("--loader")); });
  }
  for (const char* option : {"--env", "--bootm-len"}) {
    if (!arguments.has(option)) continue;
    if (loader.kind == boot::Loader::Kind::plain) {
      throw UsageError(fmt::format("{} is U-Boot's, but --loader is plain", option),
                       "leave out one of them");
    }
    loader.kind = boot::Loader::Kind::u_boot;
  }
  boot::Environment environment;
  for (const std::string& text : arguments.all("--env")) {
    if (text.find('=') < text.find('/')) {
      environment.set(text);
    } else {
      const FileContent file = read_file(text);
      within(text, [&] { environment.read(file.bytes().text()); });
    }
  }
  if (arguments.has("--env")) loader.environment = environment;
  if (arguments.has("--loader-ram")) {
    loader.own_memory =
        within("--loader-ram", [&] { return parse_bank(arguments.text("--loader-ram")); });
  }
  loader.bootm_length = arguments.number("--bootm-len");
  return loader;
}

boot::Setup read_setup(const Arguments& arguments) {
  boot::Setup setup = {
      .layout = {.file = arguments.number("--at"), .is_in_flash = arguments.has("--in-flash")},
      .core = read_core(arguments),
      .loader = read_loader(arguments)};
  if (setup.core != nullptr) {
    setup.mhz = read_mhz(arguments, *setup.core);
  } else if (arguments.has("--mhz")) {
    throw UsageError("--mhz is the clock of a core, and none is named", "add --core");
  }
  for (const std::string& bank : arguments.all("--ram")) {
    setup.ram.push_back(within("--ram", [&] { return parse_bank(bank); }));
  }
  if (arguments.has("--dtb")) {
    const LoadedFile tree = read_loaded(arguments, "--dtb");
    setup.tree = within(tree.path, [&] { return image::checked_tree(tree.content.bytes()); });
    setup.layout.tree = tree.range;
  }
  if (arguments.has("--initrd")) {
    setup.layout.initrd = read_loaded(arguments, "--initrd").range;
    if (setup.layout.initrd.empty()) {
      throw UsageError("--initrd has no address", "write FILE@ADDRESS");
    }
  }
  return setup;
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

bool is_warning(const Diagnostic& diagnostic) { return diagnostic.severity == Severity::warning; }

// A warning that is not about speed alone.
bool is_doubt(const Diagnostic& diagnostic) {
  return is_warning(diagnostic) && !diagnostic.message.starts_with("slow");
}

std::string last_line_of(const Verdict& verdict, const Diagnostics& diagnostics) {
  if (diagnostics.has_errors()) return "The boot would fail.\n";
  const char* answer = "Nothing was found that stops the boot.";
  if (std::ranges::any_of(diagnostics.all(), is_doubt)) {
    answer = "The boot may go wrong: see the warnings.";
  } else if (std::ranges::any_of(diagnostics.all(), is_warning)) {
    answer = "Nothing was found that stops the boot, but it may be slow: see the warnings.";
  } else if (verdict.stages.empty()) {
    answer = "Nothing is wrong with the file itself.";
  }
  if (verdict.not_judged.empty()) return fmt::format("{}\n", answer);
  return fmt::format("{} Not judged: {}.\n", answer, list_of(verdict.not_judged));
}

void apply_strictness(const Verdict& verdict, Diagnostics& diagnostics) {
  if (diagnostics.has_errors() ||
      (verdict.not_judged.empty() && std::ranges::none_of(diagnostics.all(), is_doubt))) {
    return;
  }
  diagnostics.add(
      {Severity::error, "--strict passes no boot that has a warning or is not wholly judged"});
}

std::string conclusion_of(const Verdict& verdict, const boot::Setup& setup,
                          const Diagnostics& diagnostics) {
  std::string text;
  if (verdict.unpacking) {
    text = fmt::format("Unpacking takes about {} on {} at {} MHz (an estimate).\n",
                       human_time(verdict.unpacking->seconds), setup.core->name, setup.mhz);
  }
  return text + last_line_of(verdict, diagnostics);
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
    fields.emplace_back("unpack_seconds", verdict.unpacking->seconds);
  }
  return fields;
}

Report run_check(const Arguments& arguments, Diagnostics& diagnostics) {
  const boot::Setup setup = read_setup(arguments);
  const boot::Hints hints = {.configuration = arguments.text("--config"),
                             .file_address = setup.layout.file,
                             .bss_size = arguments.number("--bss-size"),
                             .text_offset = arguments.number("--text-offset"),
                             .fixed_address = arguments.number("--zreladdr"),
                             .loader_has_tree = !setup.layout.tree.empty()};
  const image::Part root = open_operand(arguments);
  const Verdict verdict = within(arguments.text("FILE"), [&] {
    return boot::check(boot::read_subject(root, hints, diagnostics), setup, diagnostics);
  });
  Report report = {map_of(verdict), fields_of(verdict)};
  verify_signatures(root, arguments, report, diagnostics);
  report.text += conclusion_of(verdict, setup, diagnostics);
  if (arguments.has("--strict")) apply_strictness(verdict, diagnostics);
  return report;
}

}  // namespace

Command check_command() {
  const Options board = {input_operand("FILE", "A zImage, an Image, a uImage or a FIT"),
                         {.name = "--ram",
                          .takes = Takes::text,
                          .help = "A bank of RAM; may be repeated (default: the device tree's)",
                          .placeholder = "BASE:SIZE",
                          .repeats = true},
                         {.name = "--at",
                          .takes = Takes::address,
                          .help = "Where the loader puts the file",
                          .maximum = kHighestAddress},
                         {.name = "--in-flash", .help = "That address is in memory-mapped flash"},
                         {.name = "--dtb",
                          .takes = Takes::text,
                          .help = "The loader's device tree, and where it puts it",
                          .placeholder = "FILE[@ADDR]"},
                         {.name = "--initrd",
                          .takes = Takes::text,
                          .help = "The initrd, and where the loader puts it",
                          .placeholder = "FILE@ADDR"}};
  const Options loader = {
      {.name = "--loader",
       .takes = Takes::text,
       .help = "u-boot, a release such as u-boot-2024.04, or plain (default: any of them)",
       .placeholder = "NAME"},
      {.name = "--env",
       .takes = Takes::text,
       .help = "A variable of U-Boot's, or a file with what printenv prints; may be repeated",
       .placeholder = "NAME=VALUE|FILE",
       .repeats = true},
      {.name = "--loader-ram",
       .takes = Takes::text,
       .help = "The memory that the loader itself lives in",
       .placeholder = "BASE:SIZE"},
      {.name = "--bootm-len", .takes = Takes::size, .help = "U-Boot's CONFIG_SYS_BOOTM_LEN"}};
  const Option strict = {.name = "--strict",
                         .help = "Fail also for a warning, or for what was not judged"};
  const Options kernel = {
      configuration_option(),
      {.name = "--text-offset",
       .takes = Takes::address,
       .help = "How far into RAM the kernel runs, if the file does not say",
       .placeholder = "OFFSET",
       .maximum = UINT32_MAX},
      {.name = "--bss-size",
       .takes = Takes::size,
       .help = "The memory that the kernel takes after the Image, likewise",
       .maximum = kMaxUnpackedSize},
      {.name = "--zreladdr",
       .takes = Takes::address,
       .help = "The fixed address that the kernel's own stub unpacks to, likewise",
       .maximum = UINT32_MAX}};
  return {"check", "Say whether an image will boot on a board, and whether it will be slow",
          "piggy check zImage --ram 0x80000000:512M --at 0x82000000 --dtb board.dtb@0x88000000",
          joined({board, loader, core_options(), kernel, {trusted_key_option(), strict}}),
          run_check};
}

}  // namespace piggy::cli
