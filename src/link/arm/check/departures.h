// Where piggy does not do as GNU ld does, and the program could tell.
#pragma once

#include "link/arm/relocator.h"
#include "link/layout/addresses.h"

namespace piggy::link {

void note_departures(const Addresses& addresses, const arm::Relocator& relocator,
                     const Options& options, Diagnostics& diagnostics);

}  // namespace piggy::link
