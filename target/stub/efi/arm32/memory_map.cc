#include "stub/efi/arm32/memory_map.h"

namespace piggy::stub::efi {
namespace {

constexpr uint64_t kEndOfReach = 0xfffff000;
// Below this, an address could pass for a physical one. Above 1 GiB, Linux itself may begin.
constexpr Address kFirstVirtualAddress = 512 * kMiB;
// Linux maps this much either in sections or in pages, so two regions share it only as in RAM.
constexpr Address kPageTableReach = 2 * kMiB;

Range reachable_part(const Region& region) {
  if (region.start >= kEndOfReach) return {};
  const auto start = static_cast<Address>(region.start);
  const Address most_pages = (static_cast<Address>(kEndOfReach) - start) / kPageSize;
  const Address pages = region.pages < most_pages ? static_cast<Address>(region.pages) : most_pages;
  return Range::sized(start, pages * kPageSize);
}

}  // namespace

Address lowest_place(const MemoryMap& map, Address alignment, Address text_offset, Address size) {
  Address lowest = 0;
  for (size_t offset = 0; offset < map.size; offset += map.stride) {
    const Region& region = *map.at(offset);
    if (region.type != MemoryType::free || (region.attributes & kWriteBack) == 0) continue;
    const Range free = reachable_part(region);
    const Address earliest = higher(sum(free.start, kFirstTablesSize), text_offset);
    const Address place = sum(round_up(earliest - text_offset, alignment), text_offset);
    const bool fits = place >= earliest && sum(place, size) <= free.end;
    if (fits && (lowest == 0 || place < lowest)) lowest = place;
  }
  return lowest;
}

MemoryMap assign_virtual_addresses(const MemoryMap& map, bool keeps_physical, Address copies) {
  MemoryMap runtime = {copies, 0, map.stride, map.version};
  Address next = kFirstVirtualAddress;
  uint64_t last_end = UINT64_MAX;
  for (size_t offset = 0; offset < map.size; offset += map.stride) {
    Region& region = *map.at(offset);
    if ((region.attributes & kUsedAtRuntime) == 0) continue;
    // A driver's code and data may be neighbours that must stay so.
    if (region.start != last_end) {
      next = round_up(next, kPageTableReach) + static_cast<Address>(region.start) % kPageTableReach;
    }
    region.virtual_start = keeps_physical ? region.start : next;
    const Address size = static_cast<Address>(region.pages) * kPageSize;
    next += size;
    last_end = region.start + size;
    __builtin_memcpy(pointer_to(copies + runtime.size), pointer_to(map.start + offset), map.stride);
    runtime.size += map.stride;
  }
  return runtime;
}

void withdraw_virtual_addresses(const MemoryMap& map) {
  for (size_t offset = 0; offset < map.size; offset += map.stride) {
    Region& region = *map.at(offset);
    if ((region.attributes & kUsedAtRuntime) != 0) region.virtual_start = UINT64_MAX;
  }
}

}  // namespace piggy::stub::efi
