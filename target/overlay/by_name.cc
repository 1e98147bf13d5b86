// The functions of piggy/overlay.h that take an overlay.
#include "overlay/core.h"
#include "overlay/manager.h"

using namespace piggy;
using namespace piggy::overlay;

int piggy_overlay_is_loaded(const Row* overlay) { return status_of(overlay->id).loaded; }

int piggy_overlay_load(const Row* overlay) {
  return piggy_overlay_is_loaded(overlay) ? PIGGY_OVERLAY_OK : load_locked(*overlay);
}

int piggy_overlay_pin(const Row* overlay) {
  const uint32_t key = piggy_overlay_lock();
  const int error = load(*overlay, in_handler());
  if (error == PIGGY_OVERLAY_OK) status_of(overlay->id).pinned = true;
  piggy_overlay_unlock(key);
  return error;
}

void piggy_overlay_unpin(const Row* overlay) { status_of(overlay->id).pinned = false; }

// It may have been evicted by a smaller overlay, so its whole range is cleared wherever it is now.
int piggy_overlay_wipe(const Row* overlay) {
  if (in_handler()) return PIGGY_OVERLAY_IN_INTERRUPT;
  const uint32_t key = piggy_overlay_lock();
  abi::OverlayStatus& status = status_of(overlay->id);
  status.pinned = false;
  state().loading = overlay->id;
  const int error = evict_for(*overlay, true);
  if (error == PIGGY_OVERLAY_OK) {
    status.wiped = (overlay->flags & abi::kOverlayBuffer) == 0;
    zero(*overlay);
    piggy_overlay_sync(start_of(*overlay), overlay->size);
  }
  state().loading = 0;
  piggy_overlay_unlock(key);
  return error;
}

uint32_t piggy_overlay_load_count(const Row* overlay) {
  return reinterpret_cast<const uint32_t*>(table().counters)[abi::overlay_index(overlay->id)];
}
