#include "link/overlay/runtime/managers.h"

#include "base/embed.h"

PIGGY_EMBED_FILE(manager_v6m, "device/v6m/manager.o")
PIGGY_EMBED_FILE(manager_v7m, "device/v7m/manager.o")
PIGGY_EMBED_FILE(manager_v7em, "device/v7em/manager.o")
PIGGY_EMBED_FILE(manager_bti, "device/bti/manager.o")
PIGGY_EMBED_FILE(manager_v7ar, "device/v7ar/manager.o")

namespace piggy::link::overlay {

ByteView manager_for(arm::Cortex cortex) {
  switch (cortex) {
    case arm::Cortex::v6m: return embedded_manager_v6m();
    case arm::Cortex::v7m: return embedded_manager_v7m();
    case arm::Cortex::v7em: return embedded_manager_v7em();
    case arm::Cortex::bti: return embedded_manager_bti();
    case arm::Cortex::v7ar: break;
  }
  return embedded_manager_v7ar();
}

}  // namespace piggy::link::overlay
