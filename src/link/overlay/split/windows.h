// From overlays to windows.
#pragma once

#include "link/overlay/split/gather.h"
#include "link/overlay/traffic/traffic.h"

namespace piggy::link::overlay {

// Nothing if they do not fit even in one window.
std::optional<Partition> share_windows(const Problem& problem, const Gathered& gathered);

}  // namespace piggy::link::overlay
