// The unwind index, .ARM.exidx: pairs of a function's address and how to unwind its frame.
//
// The unwinder searches it by halving, and an entry holds until the next one. So the entries must
// be in the order of the code, one that repeats the last is needless, and code that has no entry
// must get one that says "cannot unwind", or it would be unwound by its neighbour's rules.
#pragma once

#include "link/input/inputs.h"
#include "link/layout/layout.h"
#include "link/options/options.h"

namespace piggy::link::arm {

// Sorts the sections that describe others (SHF_LINK_ORDER) by where those are, then edits the
// index. Returns whether there were any, so that the layout must be repeated.
bool order_unwind_tables(const Layout& layout, const Options& options, Inputs& inputs,
                         Placement& placement);

}  // namespace piggy::link::arm
