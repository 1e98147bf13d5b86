#include "link/overlay/floats.h"

#include <algorithm>

namespace piggy::link::overlay {
namespace {

bool hooks_may_use_floats(const Graph& graph, const Runtime& runtime, const SymbolTable& symbols) {
  const Routes routes = graph.routes_to(
      [](const Function& each) { return each.may_use_floats || each.calls_pointers; });
  return std::ranges::any_of(kHooks, [&](std::string_view name) {
    const Symbol& symbol = symbols[symbols.find(name)];
    const bool is_default =
        symbol.definition == Definition::section && symbol.file == runtime.manager;
    // No call goes on after a fault.
    if (is_default || name == kFaultHook) return false;
    const FunctionId hook = graph.named(name, symbols);
    return hook == kNone || routes[hook].exists();
  });
}

// As `name = function;` in a script would.
void put_in_place(std::string_view name, std::string_view function, SymbolTable& symbols) {
  Symbol& symbol = symbols[symbols.find(name)];
  name = symbol.name;
  symbol = symbols[symbols.find(function)];
  symbol.name = name;
}

}  // namespace

void protect_floats(const Graph& graph, const Runtime& runtime, bool has_threads,
                    SymbolTable& symbols) {
  const auto [cortex, floats] = runtime.processor;
  if (floats == arm::Floats::none || !hooks_may_use_floats(graph, runtime, symbols)) return;
  put_in_place("__piggy_overlay_service",
               cortex == arm::Cortex::v7ar && has_threads ? "__piggy_overlay_save_if_allowed"
                                                          : "__piggy_overlay_save_if_on",
               symbols);
  put_in_place("__piggy_overlay_save",
               floats == arm::Floats::d32   ? "__piggy_overlay_save_d32"
               : floats == arm::Floats::mve ? "__piggy_overlay_save_mve"
                                            : "__piggy_overlay_save_d16",
               symbols);
}

}  // namespace piggy::link::overlay
