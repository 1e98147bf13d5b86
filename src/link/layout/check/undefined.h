// Checks what the live sections refer to. A reference from a section that is gone is no fault.
#pragma once

#include "link/input/load.h"

namespace piggy::link {

// Reports undefined symbols with who wants them, and the warnings that libraries attach to theirs.
void check_references(const Options& options, const Inputs& inputs, const SymbolTable& symbols,
                      const MissedSymbols& missed, Diagnostics& diagnostics);

// Just those of --require-defined, for a partial link.
void check_required(const Options& options, const Inputs& inputs, const SymbolTable& symbols,
                    const MissedSymbols& missed, Diagnostics& diagnostics);

}  // namespace piggy::link
