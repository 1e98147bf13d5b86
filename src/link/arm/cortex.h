// Which overlay manager suits a program.
#pragma once

#include "link/arm/abi/core.h"
#include "link/input/inputs.h"

namespace piggy::link::arm {

struct Processor {
  Cortex cortex = Cortex::v7m;
  Floats floats = Floats::none;
};

// Throws unless some object is for a Cortex core.
Processor processor_of(const Inputs& inputs);

}  // namespace piggy::link::arm
