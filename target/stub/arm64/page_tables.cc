#include "stub/arm64/page_tables.h"

#include "stub/mapping.h"
#include "stub/plan/placement.h"

namespace piggy::stub::arm64 {
namespace {

constexpr size_t kEntries = kPageSize / sizeof(uint64_t);
constexpr Address kBlockSize = 2 * kMiB;
constexpr uint64_t kTable = 3;
constexpr uint64_t kPage = 3;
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

  uint64_t* blocks_around(Address address) {
    return descend(map_devices_around(address), address, 30);
  }

  // A page for which no table is left is mapped with its whole block.
  void map_memory(const Range& unit) {
    uint64_t* const blocks = blocks_around(unit.start);
    uint64_t* const pages = unit.size() == kPageSize ? descend(blocks, unit.start, 21) : nullptr;
    if (pages != nullptr) {
      pages[unit.start / kPageSize % kEntries] = unit.start | block_ | kPage | kWriteBack;
    } else if (blocks != nullptr) {
      blocks[unit.start / kBlockSize % kEntries] =
          round_down(unit.start, kBlockSize) | block_ | kWriteBack;
    }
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
      const uint64_t device = device_ | (shift == 21 ? kPage : 0);
      for (size_t i = 0; i < kEntries; ++i) free_[i] = (start + (i << (shift - 9))) | device;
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

void build_tables(const cpu::Ranges& cached, const Board& board, Address device, Regime regime,
                  uint64_t* tables) {
  Tables map(tables, regime);
  map.map_devices_around(0);
  map.map_devices_around(device);
  // Tables of blocks come first, since memory that lacks one cannot be cached at all.
  for (const Range& range : cached) {
    map.blocks_around(range.start);
    map.blocks_around(range.end - 1);
  }
  for (const Range& range : cached) {
    for (Range unit = {0, range.start}; unit.end < range.end;) {
      unit = unit_to_map(unit.end, range, kBlockSize, board);
      map.map_memory(unit);
    }
  }
}

}  // namespace piggy::stub::arm64
