// What share/overlays.gdb.py needs beyond the table.
//
// DWARF knows code by its address alone, so to a debugger the overlays of a window are a jumble.
// The script moves those that are not loaded out of the way, and for that it must know which words
// of the debug information point into which overlay. The section .debug_overlays lists them:
//
//   version; the number of overlays, and the name of each
//   for each section of debug information: its name, a count, and that many (offset, overlay) pairs
//
// Numbers are 32-bit words, and names end in a NUL.
#pragma once

#include "link/overlay/analysis/members.h"

namespace piggy::link::overlay {

// Appends the section to a finished layout, if that has debug information.
Layout with_debug_index(Layout layout, const Members& members, const Inputs& inputs,
                        const SymbolTable& symbols);

}  // namespace piggy::link::overlay
