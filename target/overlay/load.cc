// Loading an overlay, and what calls.S asks for when it finds one missing.
#include "overlay/core.h"
#include "overlay/fetch.h"

namespace piggy::overlay {

void zero(const Row& row) {
  uint8_t* at = start_of(row);
  for (uint32_t left = row.size; left != 0; --left) *at++ = 0;
}

void fail(int error, const Row* row) {
  piggy_overlay_fault(error, row);
  __builtin_trap();
}

// An overlay that is evicted before a pinned one is met is merely loaded again.
int evict_for(const Row& row, bool may_evict) {
  const Row* first = &row;
  while ((first->flags & abi::kOverlayStartsGroup) == 0) --first;
  const Row *other = first, *end = rows() + table().overlay_count;
  if (first->flags & abi::kOverlayGroupIsWindow) {
    other += status_of(first->id).last_loaded;
    end = other + 1;
  }
  do {
    abi::OverlayStatus& status = status_of(other->id);
    if (!status.loaded || !overlap(row, *other)) continue;
    if (!may_evict) return PIGGY_OVERLAY_IN_INTERRUPT;
    if (status.pinned) return PIGGY_OVERLAY_PINNED;
    status.loaded = false;
  } while (++other != end && (other->flags & abi::kOverlayStartsGroup) == 0);
  status_of(first->id).last_loaded = (row.id - first->id) / sizeof(abi::OverlayStatus);
  // The old code's breakpoints must go before the new code comes, or their removal damages it.
  _ovly_debug_event();
  return PIGGY_OVERLAY_OK;
}

static int fill(const Row& row) {
  if (row.flags & abi::kOverlayBuffer) {
    zero(row);
    return PIGGY_OVERLAY_OK;
  }
  if (const int error = fetch(row, piggy_overlay_read)) return error;
  piggy_overlay_sync(start_of(row), row.size);
  return PIGGY_OVERLAY_OK;
}

int load(const Row& row, bool in_handler) {
  abi::OverlayStatus& status = status_of(row.id);
  if (status.loaded) return PIGGY_OVERLAY_OK;
  if (status.wiped) return PIGGY_OVERLAY_WIPED;
  // A handler may bring in its own overlay if that disturbs nothing.
  const uint8_t pinned = row.flags & abi::kOverlayPinnedOnLoad;
  if (in_handler && (!pinned || state().loading)) return PIGGY_OVERLAY_IN_INTERRUPT;

  if (const Row* base = &__piggy_overlay_base; base != nullptr && base != &row) {
    if (const int error = load(*base, in_handler)) return error;
  }
  state().loading = row.id;
  int error = evict_for(row, !in_handler);
  if (error == PIGGY_OVERLAY_OK) error = fill(row);
  if (error == PIGGY_OVERLAY_OK) {
    status.pinned = pinned;
    status.loaded = true;
    auto* const counters = reinterpret_cast<uint32_t*>(table().counters);
    if (counters != nullptr) ++counters[abi::overlay_index(row.id)];
    _ovly_debug_event();
  }
  state().loading = 0;
  return error;
}

int load_locked(const Row& row) {
  const uint32_t key = piggy_overlay_lock();
  const int error = load(row, in_handler());
  piggy_overlay_unlock(key);
  return error;
}

extern "C" void __piggy_overlay_load_missing(uint32_t id) {
  const Row* row = row_of(id);
  if (const int error = load_locked(*row)) fail(error, row);
}

extern "C" bool __piggy_overlay_verify(const Row& row) {
  return abi::overlay_checksum(start_of(row), row.size) == row.checksum;
}

}  // namespace piggy::overlay
