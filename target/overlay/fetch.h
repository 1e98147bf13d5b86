// From a load image to the bytes that run.
#pragma once

#include "overlay/manager.h"

namespace piggy::overlay {

using Reader = int (*)(void* to, uint32_t load_address, size_t size);

// In bursts if both addresses are multiples of 4. Returns 0.
int copy_memory(void* to, uint32_t from, size_t size) asm("__piggy_overlay_copy");

// Brings an image to its run address, unpacked and checked.
[[gnu::always_inline]] inline int fetch(const Row& row, Reader read) {
  if (row.flags & abi::kOverlayPacked) {
    const auto unpack = reinterpret_cast<int (*)(const Row&, Reader)>(table().unpack);
    if (const int error = unpack(row, read)) return error;
  } else if (read(start_of(row), row.load_address, row.size) != 0) {
    return PIGGY_OVERLAY_READ_FAILED;
  }
  const auto verify = reinterpret_cast<bool (*)(const Row&)>(table().verify);
  return verify == nullptr || verify(row) ? PIGGY_OVERLAY_OK : PIGGY_OVERLAY_CORRUPT;
}

}  // namespace piggy::overlay
