// The overlay manager's object files, which are built with piggy from target/overlay.
#pragma once

#include "base/bytes.h"
#include "link/arm/abi/core.h"

namespace piggy::link::overlay {

ByteView manager_for(arm::Cortex cortex);

}  // namespace piggy::link::overlay
