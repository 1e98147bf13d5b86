// Which functions run as interrupt handlers.
#pragma once

#include <vector>

#include "link/overlay/analysis/graph.h"

namespace piggy::link::overlay {

struct Handlers {
  std::vector<FunctionId> functions;
  // Where the vector table of an A or R core names a handler. No veneer may stand there: it would
  // change r12, which such a core does not save, and the handler does not return to its caller.
  std::vector<Location> direct_vectors;
};

// Those of the vector tables, but for reset, and those that --overlay-handler names.
// A table is known by its section's name, or by standing first in the image.
Handlers find_handlers(const Graph& graph, const Inputs& inputs, const SymbolTable& symbols,
                       const Layout& layout, bool is_cortex_m, const Options& options,
                       Diagnostics& diagnostics);

// Where the program starts: at a Cortex-M's reset vector, or else at `entry`, or else at the start
// of the image. kNone if none of those is code.
FunctionId find_start(const Graph& graph, const Inputs& inputs, const Layout& layout,
                      FunctionId entry);

}  // namespace piggy::link::overlay
