#include "link/overlay/plan.h"

#include "link/overlay/calls/floats.h"
#include "link/overlay/calls/threads.h"
#include "link/overlay/checks.h"
#include "link/overlay/packing/start_up.h"
#include "link/overlay/places.h"

namespace piggy::link::overlay {
namespace {

// With --overlay-manager.
void plan_calls(Planned& planned, const Unplanned& program, Diagnostics& diagnostics) {
  const auto& [entry, profiles, inputs, placement, layout] = program;
  auto& [plan, symbols, edits, redirections] = planned;
  const Members& members = plan.members;
  if (members.overlays.empty() && !plan.options.split) {
    diagnostics.warn("--overlay-manager is given, but there are no overlays",
                     "put code in an OVERLAY that has a load address of its own");
  }
  const Graph graph = read_graph(inputs, symbols, layout, members);
  const bool is_cortex_m = plan.runtime.processor.cortex != arm::Cortex::v7ar;
  const Handlers handlers =
      find_handlers(graph, inputs, symbols, layout, is_cortex_m, plan.options, diagnostics);
  const Evictions evictions(graph, members);
  plan.evicting_calls = evicting_calls(graph, evictions);
  check_program(graph, members, handlers, evictions, graph.named(entry, symbols), inputs, symbols,
                diagnostics);
  plan.traffic = replay(runs_of(profiles, graph, inputs, &diagnostics), graph, members);
  plan_threads(graph, members, handlers, plan.options, plan.runtime, symbols, diagnostics);
  protect_floats(graph, plan.runtime, symbols);

  Routing routing = route_calls({graph, members, handlers, inputs}, plan.runtime, symbols);
  plan.veneers = std::move(routing.veneers);
  edits.rewrites = std::move(routing.rewrites);
  // What leads start-up code to the unpacking must have the last word on a call.
  redirections.insert(redirections.begin(), routing.redirections.begin(),
                      routing.redirections.end());
}

}  // namespace

Edits trim_manager(const Runtime& runtime, const Inputs& inputs, const SymbolTable& symbols) {
  return keep_only(needed_sections(runtime, {}, inputs, symbols), runtime, inputs);
}

Planned plan_overlays(const Options& options, const Runtime& runtime, const Unplanned& program,
                      SymbolTable symbols, Diagnostics& diagnostics) {
  const auto& [entry, profiles, inputs, placement, layout] = program;
  const std::vector<bool> is_used = used_symbols(runtime, inputs, symbols);
  Planned planned{{options, runtime}, std::move(symbols)};
  const auto uses = [&](std::string_view name) { return is_used[planned.symbols.find(name)]; };
  Plan& plan = planned.plan;
  plan.parts = {.automatic = options.automatic,
                .counters = options.counters || uses(kLoadCount),
                .checksums = options.checksums};
  plan.members = find_members(layout, placement, inputs, runtime.table, options, diagnostics);
  planned.redirections = plan_start_up({options, entry, is_used, inputs, placement, layout},
                                       plan.members, plan.runtime, planned.symbols, diagnostics);
  name_rows(plan.members, runtime, is_used, planned.symbols, diagnostics);
  check_manager_is_resident(plan.members, runtime, inputs);
  planned.edits = size_table(plan.members, plan.parts, runtime, planned.symbols);
  if (options.automatic) plan_calls(planned, program, diagnostics);
  planned.edits.fates = trim_manager(plan.runtime, inputs, planned.symbols).fates;
  return planned;
}

}  // namespace piggy::link::overlay
