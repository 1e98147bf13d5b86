// The branches of a program that need more than a relocation, or a second look.
#pragma once

#include <vector>

#include "link/arm/branch.h"

namespace piggy::link::arm {

struct BranchSite {
  SectionId section;
  SymbolRef symbol;
  Target target;
  Branch branch;  // aimed at the target
};

// Those that go somewhere, but not straight to a function. They refer to `core`.
std::vector<BranchSite> find_unusual_branches(const Addresses& addresses, const Core& core,
                                              unsigned threads);

}  // namespace piggy::link::arm
