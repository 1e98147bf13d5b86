#include "stub/arm64/page_tables.h"

#include "stub/placement.h"

namespace piggy::stub::arm64 {
namespace {

constexpr size_t kEntries = kPageSize / sizeof(uint64_t);
constexpr Address kBlockSize = 2 * kMiB;
constexpr uint64_t kTable = 3;
constexpr uint64_t kWriteBack = 3 << 8 | 1 << 2;  // and inner shareable

class Tables {
 public:
  Tables(uint64_t* pages, Regime regime)
      : top_(pages), free_(pages + kEntries), end_(pages + kPageTablesSize / sizeof(uint64_t)) {
    constexpr uint64_t kAccessedBlock = 1 << 10 | 1;
    // Without EL0 the bit that would give it access must be set, and there is one execute-never.
    block_ = kAccessedBlock | (regime == Regime::one_level ? 1 << 6 : 0);
    device_ = block_ | uint64_t{regime == Regime::one_level ? 2U : 3U} << 53;
    for (size_t i = 0; i < kEntries; ++i) top_[i] = 0;
  }

  uint64_t* map_devices_around(Address address) { return descend(top_, address, 39); }

  void map_memory(Address block) {
    uint64_t* table = descend(map_devices_around(block), block, 30);
    if (table != nullptr) table[block / kBlockSize % kEntries] = block | block_ | kWriteBack;
  }

 private:
  // The table below `table` for `address`, which starts as devices. There are pages for memory in
  // eight separate GiB; any more would stay devices, and be slow.
  uint64_t* descend(uint64_t* table, Address address, unsigned shift) {
    if (table == nullptr) return nullptr;
    uint64_t& entry = table[(address >> shift) % kEntries];
    if ((entry & kTable) != kTable) {
      if (free_ == end_) return nullptr;
      const Address start = address >> shift << shift;
      for (size_t i = 0; i < kEntries; ++i) free_[i] = (start + (i << (shift - 9))) | device_;
      entry = address_of(free_) | kTable;
      free_ += kEntries;
    }
    return reinterpret_cast<uint64_t*>(pointer_to(entry - kTable));
  }

  uint64_t* top_;
  uint64_t* free_;
  uint64_t* end_;
  uint64_t block_;
  uint64_t device_;
};

}  // namespace

void build_tables(const cpu::Ranges& cached, Address device, Regime regime, uint64_t* tables) {
  Tables map(tables, regime);
  map.map_devices_around(0);
  map.map_devices_around(device);
  for (const Range& range : cached) {
    const Range blocks = range.widened_to(kBlockSize);
    for (Address block = blocks.start; block < blocks.end; block += kBlockSize) {
      map.map_memory(block);
    }
  }
}

}  // namespace piggy::stub::arm64
