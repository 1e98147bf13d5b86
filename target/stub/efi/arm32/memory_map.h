// The firmware's map of memory, and what is decided from it.
#pragma once

#include "stub/efi/uefi.h"

namespace piggy::stub::efi {

// Linux keeps its first page tables this far below itself.
constexpr Address kFirstTablesSize = 20 * kKiB;

struct MemoryMap {
  // Regions may be further apart than their size.
  Region* at(size_t offset) const { return reinterpret_cast<Region*>(pointer_to(start + offset)); }

  Address start = 0;
  size_t size = 0;
  size_t stride = 0;
  uint32_t version = 0;
};

// The lowest address for a kernel that takes `size` bytes and lies `text_offset` past a multiple of
// `alignment`; 0 if there is none. The lowest, since Linux gives up all RAM below that multiple.
Address lowest_place(const MemoryMap& map, Address alignment, Address text_offset, Address size);

// Gives each region that the firmware needs later an address in the space that Linux keeps for
// them, or with `keeps_physical` its own, and returns a map of just these, at `copies`.
MemoryMap assign_virtual_addresses(const MemoryMap& map, bool keeps_physical, Address copies);
// Tells Linux that the firmware cannot be called.
void withdraw_virtual_addresses(const MemoryMap& map);

}  // namespace piggy::stub::efi
