// The section groups that a partial link hands on. Each member is an output section of its own.
#pragma once

#include "link/layout/addresses.h"

namespace piggy::link {

struct OutputGroup {
  SymbolRef signature;
  uint32_t flags = 0;
  std::vector<OutputId> members = {};
};

// Those that have a member left.
std::vector<OutputGroup> find_groups(const Addresses& addresses);

}  // namespace piggy::link
