// What a program must not do with overlays that are loaded for it, and what it had better not.
#pragma once

#include "link/overlay/graph.h"
#include "link/overlay/handlers.h"
#include "link/overlay/runtime.h"
#include "link/overlay/summary.h"

namespace piggy::link::overlay {

// The manager is resident, and no load overwrites an image.
void check_placement(const Members& members, const Runtime& runtime, const Layout& layout,
                     const Inputs& inputs, bool automatic, Diagnostics& diagnostics);

// For automatic calls. Returns the direct calls that evict their caller.
std::vector<EvictingCall> check_program(const Graph& graph, const Members& members,
                                        const Handlers& handlers, FunctionId entry,
                                        const Inputs& inputs, const SymbolTable& symbols,
                                        Diagnostics& diagnostics);

}  // namespace piggy::link::overlay
