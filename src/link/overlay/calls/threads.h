// How the manager keeps a load and a switch of threads apart.
#pragma once

#include "link/overlay/analysis/handlers.h"
#include "link/overlay/runtime/runtime.h"

namespace piggy::link::overlay {

// Warns of a scheduler that the manager is not told of. Leaves interrupts enabled during loads if
// nothing that they run can be in the way.
void plan_threads(const Graph& graph, const Members& members, const Handlers& handlers,
                  const Options& options, const Runtime& runtime, SymbolTable& symbols,
                  Diagnostics& diagnostics);

}  // namespace piggy::link::overlay
