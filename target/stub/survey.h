// Looks at the memory that the loader left: the boot parameters, and perhaps an appended tree.
#pragma once

#include "abi/zimage.h"
#include "stub/plan/placement.h"

namespace piggy::stub {

// `parameters` is what the loader passed; it may be 0, or point at nothing that makes sense.
void survey(const abi::Descriptor& zimage, Address load_address, Address parameters,
            Situation& situation);

}  // namespace piggy::stub
