// What the search goes by: the profiles, and beside them a guess at what they have missed.
#pragma once

#include "link/overlay/split/rooms.h"

namespace piggy::link::overlay {

// Each profile counts the same, however long it is.
std::vector<Trace> traces_of(std::span<const Run> runs, const Subject& subject,
                             const Pieces& pieces);

}  // namespace piggy::link::overlay
