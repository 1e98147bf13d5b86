// What a program must not do with overlays that are loaded for it, and what it had better not.
#pragma once

#include "link/overlay/analysis/graph.h"
#include "link/overlay/analysis/handlers.h"
#include "link/overlay/analysis/rivals.h"

namespace piggy::link::overlay {

// For automatic calls.
void check_program(const Graph& graph, const Members& members, const Handlers& handlers,
                   const Evictions& evictions, FunctionId entry, const Inputs& inputs,
                   const SymbolTable& symbols, Diagnostics& diagnostics);

}  // namespace piggy::link::overlay
