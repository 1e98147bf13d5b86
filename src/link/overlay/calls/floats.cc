#include "link/overlay/calls/floats.h"

#include <algorithm>

namespace piggy::link::overlay {
namespace {

bool hooks_may_use_floats(const Graph& graph, const Runtime& runtime, const SymbolTable& symbols) {
  const Routes routes = graph.routes_to(
      [](const Function& each) { return each.may_use_floats || each.calls_pointers; });
  return std::ranges::any_of(kHooks, [&](std::string_view name) {
    // No call goes on after a fault.
    if (runtime.has_default(name, symbols) || name == kFaultHook) return false;
    const FunctionId hook = graph.named(name, symbols);
    return hook == kNone || routes[hook].exists();
  });
}

}  // namespace

void protect_floats(const Graph& graph, const Runtime& runtime, SymbolTable& symbols) {
  const auto [cortex, floats] = runtime.processor;
  if (floats == arm::Floats::none || !hooks_may_use_floats(graph, runtime, symbols)) return;
  put_in_place("__piggy_overlay_service",
               cortex == arm::Cortex::v7ar && runtime.has_threads()
                   ? "__piggy_overlay_save_if_allowed"
                   : "__piggy_overlay_save_if_on",
               symbols);
  put_in_place("__piggy_overlay_save",
               floats == arm::Floats::d32   ? "__piggy_overlay_save_d32"
               : floats == arm::Floats::mve ? "__piggy_overlay_save_mve"
                                            : "__piggy_overlay_save_d16",
               symbols);
}

}  // namespace piggy::link::overlay
