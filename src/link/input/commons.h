// Room for common symbols: variables that several files may define, as gcc did before version 10.
#pragma once

#include "link/input/inputs.h"
#include "link/input/symbols.h"
#include "link/options/options.h"

namespace piggy::link {

// Gives each one a place in a section COMMON of its file.
void allocate_commons(SortCommon order, Inputs& inputs, SymbolTable& symbols);

}  // namespace piggy::link
