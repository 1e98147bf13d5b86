// How full the regions are. GNU ld's figure, which --print-memory-usage keeps, leaves out the
// images that AT(address) places, since that names no region.
#pragma once

#include <vector>

#include "link/layout/layout.h"

namespace piggy::link {

struct RegionUse {
  const Region* region = nullptr;
  uint64_t used = 0;    // from the origin to the end of the last section or image
  uint64_t images = 0;  // of that, what is stored here and runs elsewhere
};

std::vector<RegionUse> region_use(const Layout& layout);

// The declared region, unless that is kNone; else the first that has the address, or null.
const Region* region_of(uint32_t address, uint32_t declared, const Layout& layout);

}  // namespace piggy::link
