// What the objects' build attributes say together: whether they can be linked, and which
// instructions the linker may use itself.
#pragma once

#include "base/error.h"
#include "link/arm/abi/core.h"
#include "link/arm/abi/options.h"
#include "link/input/inputs.h"

namespace piggy::link::arm {

struct MergedAttributes {
  Core core;
  Bytes section;  // empty if no object has attributes
  uint32_t header_flags = 0;
};

MergedAttributes merge_attributes(const Inputs& inputs, const Options& options,
                                  Diagnostics& diagnostics);

// The section for those attributes.
InputSection attributes_section(const MergedAttributes& attributes, FileId file);

}  // namespace piggy::link::arm
