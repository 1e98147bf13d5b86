// The one decoder that a stub is linked with.
#pragma once

#include "abi/payload.h"
#include "decode/decode.h"

namespace piggy::stub {

// Decodes, and undoes the filter.
decode::Result unpack(const decode::Job& job, abi::Filter filter) asm("piggy_unpack");

}  // namespace piggy::stub
