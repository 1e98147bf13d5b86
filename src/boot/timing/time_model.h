// From what a zImage makes its stub do to instructions, and from those to seconds on a board.
//
// The first step is fitted to exact counts, by tools/fit-time-model. The second can only be rough:
// it knows a core by two numbers, and nothing of the board's RAM.
#pragma once

#include "boot/timing/cores.h"
#include "boot/timing/work.h"

namespace piggy::boot {

// From the zImage's first instruction to the kernel's first, if nothing has to be moved.
uint64_t estimate_instructions(const Work& work);

// `traffic` is the bytes that pass between the cache and RAM.
double estimate_seconds(uint64_t instructions, uint64_t traffic, const Core& core, unsigned mhz);
double estimate_seconds(const Work& work, const Core& core, unsigned mhz);

}  // namespace piggy::boot
