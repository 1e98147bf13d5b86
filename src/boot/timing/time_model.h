// From what a zImage makes its stub do to instructions and a model's cycles, and from those to
// seconds on a board.
//
// The first step is fitted to tools/cachemeter, by tools/fit-time-model. The second can only be
// rough: it knows a core by its nearest model and two numbers.
#pragma once

#include "boot/timing/cores.h"
#include "boot/timing/duration.h"
#include "boot/timing/work.h"

namespace piggy::boot {

// From the zImage's first instruction to the kernel's first, if nothing has to be moved.
struct Estimate {
  uint64_t instructions = 0;
  uint64_t cycles = 0;  // of the core's model
  Time time;
};

// `work` is counted with the core's model.
Estimate estimate(const Work& work, const Core& core, unsigned mhz);

// Whether the kernel's own stub has the codec.
bool kernel_unpacks(abi::Codec codec);
// For that stub, given the work of piggy's with the same codec and default options.
Estimate estimate_kernels_stub(const Work& work, const Core& core, unsigned mhz);
uint64_t estimate_kernels_payload_size(const Work& work);
uint64_t kernels_stub_size(abi::Codec codec);

// `cycles` are those of the core's model. The result is a range unless the core is calibrated.
Time time_on(const Core& core, unsigned mhz, const Cycles& cycles);

}  // namespace piggy::boot
