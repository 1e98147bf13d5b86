#include "link/link.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "link/arm/attributes.h"
#include "link/arm/check/departures.h"
#include "link/arm/check/labels.h"
#include "link/arm/check/review.h"
#include "link/arm/exidx.h"
#include "link/arm/got.h"
#include "link/arm/relocator.h"
#include "link/arm/veneers.h"
#include "link/input/load.h"
#include "link/layout/addresses.h"
#include "link/layout/check/undefined.h"
#include "link/layout/link_order.h"
#include "link/layout/place/frames.h"
#include "link/layout/place/gc.h"
#include "link/output/build_id.h"
#include "link/output/comment.h"
#include "link/output/elf_file.h"
#include "link/overlay/overlay.h"

namespace piggy::link {
namespace {

// A call through a missing gateway would fault only on the device.
void refuse_secure_entries(const Inputs& inputs, const SymbolTable& symbols) {
  constexpr std::string_view kPrefix = "__acle_se_";
  for (SymbolId id = 0; id < symbols.size(); ++id) {
    const Symbol& symbol = symbols[id];
    if (symbol.definition != Definition::section || !symbol.name.starts_with(kPrefix)) continue;
    throw Error(
        fmt::format("{}: {} is a secure entry function, and CMSE is not supported",
                    to_string(inputs.files[symbol.file]), symbol.name.substr(kPrefix.size())),
        "link the secure image with GNU ld");
  }
}

void add_attributes_section(const Bytes& content, Inputs& inputs) {
  if (content.empty()) return;
  inputs.add({.name = ".ARM.attributes",
              .content = inputs.keep(content),
              .file = inputs.synthetic_file(),
              .type = elf::SectionType::arm_attributes,
              .size = static_cast<uint32_t>(content.size())});
}

// Unwind tables follow the order of the code, and veneers its distances. Both change the layout.
Layout settle_layout(Program& program, const overlay::LayOut& lay_out, const arm::Core& core,
                     const Options& options, bool is_first, arm::Veneers& veneers) {
  constexpr int kMostRounds = 30;
  Layout layout = lay_out();
  if (is_first && arm::order_unwind_tables(layout, options, program.inputs, program.placement)) {
    layout = lay_out();
    if (sort_nested_links(layout, program.inputs, program.placement)) layout = lay_out();
  }
  for (int round = 0; veneers.extend({program.inputs, program.symbols, program.merged, layout},
                                     core, options, program.inputs, program.placement);
       ++round) {
    if (round == kMostRounds) {
      throw Error("each veneer that is added puts another branch out of reach",
                  "compile with -ffunction-sections or -mlong-calls");
    }
    layout = lay_out();
  }
  return layout;
}

// A symbol, or else a number, or else the start of .text.
uint32_t entry_address(const std::optional<std::string>& name, const Addresses& addresses,
                       Diagnostics& diagnostics) {
  const SymbolId id = addresses.symbols().find(name.value_or(kDefaultEntry));
  if (id != kNone && addresses.of_global(id).status == Target::Status::present) {
    return addresses.of_global(id).value();
  }
  const uint32_t fallback = addresses.layout().text_address.value_or(0);
  if (!name) return fallback;

  char* end = nullptr;
  const uint32_t number = std::strtoul(name->c_str(), &end, 0);
  if (*end == '\0') return number;
  diagnostics.warn(
      fmt::format("the entry symbol {} is not defined; using {:#010x}", *name, fallback),
      "define it as a global symbol, or name another with -e or ENTRY");
  return fallback;
}

void forgive(Diagnostics& diagnostics) {
  const Diagnostics before = std::exchange(diagnostics, {});
  for (Diagnostic each : before.all()) {
    each.severity = std::min(each.severity, Severity::warning);
    diagnostics.add(std::move(each));
  }
}

}  // namespace

Program link(const Options& options, const FileReader& read, Diagnostics& diagnostics) {
  Program program;
  auto& [script, inputs, symbols, placement, merged, layout, summary, file] = program;

  // What there is.
  const auto [missed, runtime] = load(options, read, *script, inputs, symbols, diagnostics);
  refuse_secure_entries(inputs, symbols);
  const arm::MergedAttributes attributes = arm::merge_attributes(inputs, options, diagnostics);
  add_attributes_section(attributes.section, inputs);
  const SectionId build_id = add_build_id(options, inputs);
  arm::Got got;
  got.create(options, inputs, symbols);
  const SectionId comment = add_comment_probe(inputs);

  // What stays.
  const Matches matches = match_sections(*script, inputs, options);
  const bool names_itself = wants_comment(comment, matches, options, inputs);
  ScriptSymbols script_symbols = declare_script_symbols(*script, matches, inputs, symbols);
  const auto reasons =
      collect_garbage(options, *script, matches, script_symbols, symbols, inputs, diagnostics);
  forget_empty_boundaries(inputs, script_symbols, symbols);
  explain_liveness(options.why_live, reasons, inputs, symbols, diagnostics);
  got.allocate(options, inputs);

  // Where it goes.
  placement = place_sections(*script, matches, inputs, options, diagnostics);
  edit_frames(placement, symbols, inputs);
  check_references(options, inputs, symbols, missed, diagnostics);
  arm::check_labels(inputs, symbols, attributes.core, options, diagnostics);
  if (options.write_despite_errors) forgive(diagnostics);
  merged = merge_sections(placement, inputs, symbols, options);
  const auto lay_out = [&] {
    return assign_addresses(program.placement, script_symbols, program.inputs, program.symbols,
                            options);
  };
  std::optional<overlay::Overlays> overlays;
  if (runtime) {
    overlays.emplace(options.overlays, *runtime, inputs, symbols, placement, diagnostics);
    overlays->plan(lay_out, entry_name(options, *script));
    got.allocate(options, inputs);
  }
  arm::Veneers veneers;
  layout = settle_layout(program, lay_out, attributes.core, options, true, veneers);
  const auto render = [&](const Layout& settled, std::span<const OutputId> sections) {
    const Addresses addresses(program.inputs, program.symbols, program.merged, settled);
    got.fill(addresses, program.inputs);
    veneers.fill(addresses, attributes.core, program.inputs);
    const arm::Relocator relocator(addresses, attributes.core, got, veneers, options);
    std::vector<Bytes> images;
    images.reserve(sections.size());
    for (const OutputId id : sections) {
      images.push_back(render_section(settled.sections[id], addresses, relocator));
    }
    return images;
  };
  const auto settle_again = [&] {
    return settle_layout(program, lay_out, attributes.core, options, false, veneers);
  };
  if (overlays) layout = overlays->pack(std::move(layout), settle_again, render);
  summary = overlays ? overlays->summarize(layout) : overlay::summarize(layout);
  // After a fault in the overlays, there are no tables to write.
  const bool forgives = options.write_despite_errors && !diagnostics.has_errors();
  check_layout(layout, placement, inputs, symbols, options, diagnostics,
               options.overlays.automatic);
  if (forgives) forgive(diagnostics);
  if (diagnostics.has_errors()) return program;

  // The bytes.
  if (names_itself) add_linker_comment(layout);
  const auto in_file = overlays ? std::optional(overlays->finish(layout, render)) : std::nullopt;
  const Addresses addresses(inputs, symbols, merged, in_file ? *in_file : layout);
  got.fill(addresses, inputs);
  const std::vector<MadeSymbol> made = veneers.fill(addresses, attributes.core, inputs);
  const uint32_t entry = entry_address(entry_name(options, *script), addresses, diagnostics);
  const OutputFile output =
      write_tables(addresses, made, {entry, attributes.header_flags}, options);
  const arm::Relocator relocator(addresses, attributes.core, got, veneers, options);
  write_sections(addresses, relocator, options, output, diagnostics);
  note_departures(addresses, relocator, options, diagnostics);
  arm::review_branches(addresses, attributes.core, options, output.content().bytes(), diagnostics);
  stamp_build_id(build_id, inputs, layout, options, output.bytes());
  if (forgives) forgive(diagnostics);
  if (!diagnostics.has_errors()) file = output.content();
  return program;
}

}  // namespace piggy::link
