// Carries a split out on the placement.
#pragma once

#include "link/overlay/split/rooms.h"
#include "link/overlay/split/split.h"

namespace piggy::link::overlay {

// `leaving` go to the output section of the entry point.
Split arrange(const Subject& subject, const Pieces& pieces, const Partition& partition,
              const std::vector<SectionId>& leaving);

}  // namespace piggy::link::overlay
