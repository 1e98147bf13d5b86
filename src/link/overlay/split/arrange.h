// Carries a split out on the placement.
#pragma once

#include "link/overlay/split/rooms.h"
#include "link/overlay/split/split.h"

namespace piggy::link::overlay {

// `leaving` go to the output section of the entry point.
Split arrange(const Subject& subject, const Pieces& pieces, const Partition& partition,
              const std::vector<SectionId>& leaving);

// Whether the program has the section's load address, as start-up code that copies it does.
bool is_copied_alone(const Subject& subject, const OutputSection& section);

}  // namespace piggy::link::overlay
