// U-Boot's own view of RAM: where it lives, what it has reserved, and where it finds room. It takes
// the highest room that will do, and keeps clear only of what it has been told about.
#pragma once

#include "boot/rehearsal/memory.h"

namespace piggy::boot {

class UBootMemory {
 public:
  explicit UBootMemory(Memory& memory);

  // As Memory::write, while U-Boot still runs.
  void write(const Region& region);
  void reserve(const Range& range) { reserved_.push_back(range); }
  // Reserves room that ends at or below `ceiling`. Empty if there is none.
  Range allocate(Address size, Address alignment, Address ceiling = UINTPTR_MAX);

  // What bootm_low, bootm_size and bootm_mapsize leave for a tree and an initrd.
  Address end_of_boot_map() const { return end_of_boot_map_; }

 private:
  Memory& memory_;
  Region own_;
  Banks usable_;
  Address end_of_boot_map_ = 0;
  std::vector<Range> reserved_;
};

}  // namespace piggy::boot
