// Whether the manager must save the floating-point registers around a load; see
// target/overlay/floats.S.
#pragma once

#include "link/overlay/analysis/graph.h"
#include "link/overlay/runtime/runtime.h"

namespace piggy::link::overlay {

// Chooses the manager's functions for that. Its set of needed sections may change.
void protect_floats(const Graph& graph, const Runtime& runtime, SymbolTable& symbols);

}  // namespace piggy::link::overlay
