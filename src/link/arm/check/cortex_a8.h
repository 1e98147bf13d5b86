// Erratum 657417 of the Cortex-A8. A 32-bit Thumb branch can go astray if it lies across a 4 KiB
// boundary, leads into the page that it starts in, and follows a 32-bit instruction that is no
// branch. GNU ld sends such branches through veneers whenever it links for ARMv7-A.
#pragma once

#include "base/error.h"
#include "link/layout/addresses.h"

namespace piggy::link::arm {

// One note for all such branches in `file`, the linked program.
void note_cortex_a8(const Addresses& addresses, ByteView file, Diagnostics& diagnostics);

}  // namespace piggy::link::arm
