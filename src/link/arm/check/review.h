// A last look at the branches of a linked program, for those that link and may not work.
#pragma once

#include "link/arm/abi/options.h"
#include "link/arm/branch_sites.h"
#include "link/layout/maker.h"

namespace piggy::link::arm {

// Warns of a branch that arrives in the wrong state. Notes one that GNU ld would send elsewhere,
// or whose veneer finds no landing pad.
void review_branches(std::span<const BranchSite> unusual, const Addresses& addresses,
                     const Made& made, const Core& core, const Options& options,
                     Diagnostics& diagnostics);

}  // namespace piggy::link::arm
