// Room for common symbols: variables that several files may define, as gcc did before version 10.
#pragma once

#include "link/inputs.h"
#include "link/options.h"
#include "link/symbols.h"

namespace piggy::link {

// Gives each one a place in a section COMMON of its file.
void allocate_commons(SortCommon order, Inputs& inputs, SymbolTable& symbols);

}  // namespace piggy::link
