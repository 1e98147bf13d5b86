// Where piggy does not do as GNU ld does, and the program could tell.
#pragma once

#include "link/arm/relocator.h"
#include "link/layout/addresses.h"
#include "link/options/options.h"

namespace piggy::link::arm {

void note_departures(const Addresses& addresses, const Relocator& relocator,
                     const link::Options& options, Diagnostics& diagnostics);

}  // namespace piggy::link::arm
