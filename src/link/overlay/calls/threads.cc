#include "link/overlay/calls/threads.h"

#include <fmt/core.h>

#include <algorithm>

namespace piggy::link::overlay {
namespace {

// These are reached in ways that the graph may not show, as on A and R cores.
constexpr std::string_view kSchedulers[] = {
    kFreeRtosSwitch, "_tx_thread_schedule", "z_arm_pendsv",        "osRtxThreadSwitch",
    "OSIntCtxSw",    "chSchDoPreemption",   "rt_hw_context_switch"};

// A switch that a thread calls itself is a call like any other, and needs no care.
FunctionId find_scheduler(const Graph& graph, const Handlers& handlers,
                          const SymbolTable& symbols) {
  for (const std::string_view name : kSchedulers) {
    if (const FunctionId id = graph.named(name, symbols); id != kNone) return id;
  }
  const Routes routes = graph.routes_to(&Function::switches_stacks);
  const auto found =
      std::ranges::find_if(handlers.functions, [&](FunctionId id) { return routes[id].exists(); });
  return found != handlers.functions.end() ? routes[*found].goal : kNone;
}

}  // namespace

void plan_threads(const Graph& graph, const Members& members, const Handlers& handlers,
                  const Options& options, const Runtime& runtime, SymbolTable& symbols,
                  Diagnostics& diagnostics) {
  if (runtime.has_threads()) return;
  const FunctionId scheduler = find_scheduler(graph, handlers, symbols);
  if (scheduler == kNone) {
    const auto is_default = [&](std::string_view hook) {
      return runtime.has_default(hook, symbols);
    };
    if (options.pinned.empty() &&
        std::ranges::all_of(std::array{kReadHook, kSyncHook, kLockHook, kUnlockHook}, is_default)) {
      put_in_place(kLockHook, "__piggy_overlay_lock_lightly", symbols);
    }
    return;
  }
  if (std::ranges::all_of(members.overlays, &Member::stays)) return;
  const std::string_view name = graph.functions[scheduler].name;
  diagnostics.warn(
      fmt::format(
          "{} switches threads, but the overlay manager is not told, so a thread may resume "
          "in an overlay that another has evicted",
          demangled(name)),
      name == kFreeRtosSwitch ? "add #include <piggy/freertos.h> to FreeRTOSConfig.h"
                              : "call piggy_overlay_switch once the next thread is chosen");
}

}  // namespace piggy::link::overlay
