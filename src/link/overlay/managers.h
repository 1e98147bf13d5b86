// The overlay manager's object files, which are built with piggy from target/overlay.
#pragma once

#include "base/bytes.h"

namespace piggy::link::overlay {

// `bti` is for Cortex-M programs that have landing pads for indirect branches.
enum class Core { v6m, v7m, v7em, bti, v7ar };

ByteView manager_for(Core core);

}  // namespace piggy::link::overlay
