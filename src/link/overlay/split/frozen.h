// A split as part of a script, which names every input section. It gives the same overlays without
// --overlay-split.
#pragma once

#include "link/overlay/split/split.h"
#include "link/overlay/split/staying.h"

namespace piggy::link::overlay {

std::string frozen_script(const Subject& subject, const Split& split, const Staying& staying,
                          const std::vector<SectionId>& leaving);

}  // namespace piggy::link::overlay
