// From overlays to windows.
#pragma once

#include "link/overlay/split/gather.h"

namespace piggy::link::overlay {

// What the manager takes for a call or a return that finds its overlay loaded, and beyond the copy
// for one that does not.
constexpr float kInstructionsToCross = 12, kInstructionsToMiss = 110;

// Nothing if they do not fit even in one window.
std::optional<Partition> share_windows(const Problem& problem, const Gathered& gathered);

}  // namespace piggy::link::overlay
