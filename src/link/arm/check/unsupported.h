// What only a fuller linker can do for live code: IFUNC, and the rarer relocations.
#pragma once

#include "link/input/inputs.h"
#include "link/input/symbols.h"

namespace piggy::link::arm {

// Throws Unsupported.
void refuse_unsupported(const Inputs& inputs, const SymbolTable& symbols);

}  // namespace piggy::link::arm
