// What the objects' build attributes say together: whether they can be linked, and which
// instructions the linker may use itself.
#pragma once

#include "base/error.h"
#include "link/input/inputs.h"
#include "link/options/options.h"

namespace piggy::link::arm {

struct Core {
  bool has_arm_state = true;
  bool has_blx = false;
  bool loads_change_state = false;  // LDR PC heeds the Thumb bit
  bool has_thumb2 = false;
  bool has_long_bl = false;  // Thumb's BL reaches 16 MiB, not 4
  bool has_movw = false;
  bool has_arm_nop = false;
  bool may_be_cortex_a8 = false;
  bool checks_landing_pads = false;  // an indirect branch must arrive at a BTI
};

struct MergedAttributes {
  Core core;
  Bytes section;  // empty if no object has attributes
  uint32_t header_flags = 0;
};

MergedAttributes merge_attributes(const Inputs& inputs, const Options& options,
                                  Diagnostics& diagnostics);

}  // namespace piggy::link::arm
