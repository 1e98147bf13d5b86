// The overlay manager's object files, which are built with piggy from target/overlay.
#pragma once

#include "base/bytes.h"

namespace piggy::link::overlay {

enum class Core { v6m, v7m, v7em, v7ar };

ByteView manager_for(Core core);

}  // namespace piggy::link::overlay
