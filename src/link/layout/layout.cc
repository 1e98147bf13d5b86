#include "link/layout/layout.h"

#include <algorithm>

#include "link/layout/estimate.h"
#include "link/layout/segments.h"

namespace piggy::link {
namespace {

// Each run carries a value over one more forward reference, and real scripts need two or three.
constexpr size_t kUsualRuns = 4;

// A chain of forward references passes each section, region and move of dot at most once.
size_t most_runs(const Placement& placement) {
  constexpr size_t kSpareRuns = 64;
  size_t count = kSpareRuns + placement.script->regions.size();
  const auto moves_dot = [](const auto& command) {
    const auto* assignment = std::get_if<const script::Assignment*>(&command);
    return assignment && (*assignment)->moves_dot();
  };
  for (const PlacedSection& section : placement.sections) {
    count += section.statement ? 1 + std::ranges::count_if(section.commands, moves_dot) : 0;
  }
  return count + std::ranges::count_if(placement.statements, moves_dot);
}

// Everything that one run leaves for the next to read, each with the place that decides it.
using Snapshot = std::vector<std::pair<uint64_t, script::Location>>;

Snapshot snapshot_of(const Placement& placement, const Estimate& estimate) {
  Snapshot snapshot;
  for (const PlacedStatement& statement : placement.statements) {
    const auto* index = std::get_if<uint32_t>(&statement);
    if (!index) continue;
    const SectionEstimate& section = estimate.sections[*index];
    for (const uint64_t value : {section.address, section.load_address, section.size,
                                 section.alignment, uint64_t{section.traits}}) {
      snapshot.emplace_back(value, placement.sections[*index].location());
    }
  }
  for (const auto& [id, symbol] : estimate.symbols) {
    snapshot.emplace_back(estimate.address_of(symbol.value), symbol.location);
  }
  for (size_t i = 0; i < placement.script->regions.size(); ++i) {
    const script::Location location = placement.script->regions[i].name.location;
    snapshot.emplace_back(estimate.regions[i].origin, location);
    snapshot.emplace_back(estimate.regions[i].length, location);
  }
  return snapshot;
}

// Repeats `run` until it changes nothing. If it always does, gives the place of the first change.
template <class Run>
std::optional<script::Location> settle(const Placement& placement, const SymbolTable& symbols,
                                       Estimate& estimate, Run run) {
  const size_t most = most_runs(placement);
  Snapshot last = snapshot_of(placement, estimate);
  for (size_t count = 1;; ++count) {
    if (count > kUsualRuns && count % 2 == 1) follow_chains(*placement.script, symbols, estimate);
    estimate.problems.clear();
    run();
    Snapshot now = snapshot_of(placement, estimate);
    const auto change =
        std::mismatch(now.begin(), now.end(), last.begin(), last.end(),
                      [](const auto& a, const auto& b) { return a.first == b.first; })
            .first;
    if (change == now.end()) return std::nullopt;
    if (count == most) return change->second;
    last = std::move(now);
  }
}

void solve(const Placement& placement, const Inputs& inputs, const SymbolTable& symbols,
           const Options& options, Estimate& estimate) {
  const auto evaluate = [&] {
    evaluate_assignments(placement, estimate);
    estimate.evaluate_regions();
  };
  // MEMORY and the constants that it uses come first, since they decide what is empty.
  settle(placement, symbols, estimate, evaluate);
  size_sections(placement, inputs, options, true, estimate);
  const std::optional<script::Location> restless = settle(placement, symbols, estimate, [&] {
    size_sections(placement, inputs, options, false, estimate);
    evaluate();
  });
  if (!restless) return;
  estimate.problems.clear();
  estimate.report(Severity::error, *restless, "this never settles, because it depends on itself",
                  "look for an address or a size that is used before the place that decides it");
}

void set_header_start(SymbolId symbol, bool may_be_absent, Layout& layout) {
  for (const Segment& segment : layout.segments) {
    if (segment.type != elf::SegmentType::load || !segment.holds_file_header) continue;
    layout.symbols[symbol] = {segment.sections.empty() ? kNone : segment.sections.front(),
                              segment.address};
    return;
  }
  if (may_be_absent) return;
  layout.problems.push_back({Severity::error,
                             "__ehdr_start is used, but the ELF header is not loaded",
                             {},
                             "leave room for it, with `. = ADDRESS + SIZEOF_HEADERS`"});
}

}  // namespace

Layout assign_addresses(const Placement& placement, const ScriptSymbols& script_symbols,
                        const Inputs& inputs, const SymbolTable& symbols, const Options& options) {
  // SIZEOF_HEADERS depends on the number of segments, and that may depend on it. After a few
  // tries, more room than is needed will do.
  constexpr int kExactTries = 4;
  size_t reserved = 2;
  for (int tries = 1;; ++tries) {
    Estimate estimate(placement, script_symbols, inputs, symbols, options,
                      size_of_headers(reserved));
    solve(placement, inputs, symbols, options, estimate);
    Layout layout = make_layout(placement, script_symbols, inputs, symbols, estimate);
    const bool wants_header_start = script_symbols.header_start != kNone;
    std::vector<SegmentPlan> plans =
        plan_segments(layout, placement, inputs, options,
                      estimate.uses_header_size || wants_header_start, estimate);
    const bool fits = tries < kExactTries ? plans.size() == reserved : plans.size() <= reserved;
    if (estimate.uses_header_size && !fits) {
      reserved = plans.size();
      continue;
    }
    layout.problems = estimate.diagnostics();
    lay_out_file(std::move(plans), options, layout);
    if (wants_header_start)
      set_header_start(script_symbols.header_start, script_symbols.header_start_is_weak, layout);
    return layout;
  }
}

}  // namespace piggy::link
