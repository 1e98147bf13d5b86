#include "link/layout/layout.h"

#include <algorithm>

#include "link/layout/estimate.h"
#include "link/layout/segments.h"

namespace piggy::link {
namespace {

// Each run carries a value over one more forward reference, and real scripts need two or three.
constexpr int kMaxRuns = 64;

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
std::optional<script::Location> settle(const Placement& placement, Estimate& estimate, Run run) {
  Snapshot last = snapshot_of(placement, estimate);
  for (int count = 1;; ++count) {
    estimate.problems.clear();
    run();
    Snapshot now = snapshot_of(placement, estimate);
    const auto change =
        std::mismatch(now.begin(), now.end(), last.begin(), last.end(),
                      [](const auto& a, const auto& b) { return a.first == b.first; })
            .first;
    if (change == now.end()) return std::nullopt;
    if (count == kMaxRuns) return change->second;
    last = std::move(now);
  }
}

void solve(const Placement& placement, const Inputs& inputs, const Options& options,
           Estimate& estimate) {
  const auto evaluate = [&] {
    evaluate_assignments(placement, estimate);
    estimate.evaluate_regions();
  };
  // MEMORY and the constants that it uses come first, since they decide what is empty.
  settle(placement, estimate, evaluate);
  size_sections(placement, inputs, options, true, estimate);
  const std::optional<script::Location> restless = settle(placement, estimate, [&] {
    size_sections(placement, inputs, options, false, estimate);
    evaluate();
  });
  if (!restless) return;
  estimate.problems.clear();
  estimate.report(Severity::error, *restless, "this never settles, because it depends on itself",
                  "look for an address or a size that is used before the place that decides it");
}

void set_header_start(SymbolId symbol, Layout& layout) {
  for (const Segment& segment : layout.segments) {
    if (segment.type != elf::SegmentType::load || !segment.holds_file_header) continue;
    layout.symbols[symbol] = {segment.sections.empty() ? kNone : segment.sections.front(),
                              segment.address};
  }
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
    solve(placement, inputs, options, estimate);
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
    if (wants_header_start) set_header_start(script_symbols.header_start, layout);
    return layout;
  }
}

}  // namespace piggy::link
