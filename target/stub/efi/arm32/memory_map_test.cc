#include "stub/efi/arm32/memory_map.h"

#include <gtest/gtest.h>

#include <vector>

namespace piggy::stub::efi {
namespace {

// As EDK II lists them, further apart than their size.
struct Entry {
  Entry(MemoryType type, uint64_t start, uint64_t size, uint64_t attributes = kWriteBack)
      : region{type, start, 0, size / kPageSize, attributes} {}
  Region region;
  uint64_t more = 0;
};
using Entries = std::vector<Entry>;

MemoryMap map_of(Entries& entries) {
  return {address_of(entries.data()), entries.size() * sizeof(Entry), sizeof(Entry)};
}

Address place_in(Entries entries, Address text_offset = 0x8000) {
  return lowest_place(map_of(entries), 2 * kMiB, text_offset, 20 * kMiB);
}

constexpr MemoryType kFree = MemoryType::free;
constexpr MemoryType kTaken = MemoryType::loader_data;

TEST(EfiMemoryMap, TheKernelGoesAsLowAsItFits) {
  EXPECT_EQ(place_in({{kFree, 0, 64 * kMiB}}), 0x8000U);
  EXPECT_EQ(place_in({{kFree, 0x80000000, 64 * kMiB}, {kFree, 0x40000000, 64 * kMiB}}),
            0x40008000U);
  EXPECT_EQ(place_in({{kFree, 0x40000000, 20 * kMiB},
                      {kTaken, 0x50000000, 64 * kMiB},
                      {kFree, 0x60000000, 64 * kMiB, 0},
                      {kFree, 0x70000000, 21 * kMiB}}),
            0x70008000U);
}

TEST(EfiMemoryMap, TheFirmwareMayKeepWhatLiesBelowTheFirstPageTables) {
  EXPECT_EQ(place_in({{kFree, 0x40003000, 64 * kMiB}}), 0x40008000U);
  EXPECT_EQ(place_in({{kFree, 0x40004000, 64 * kMiB}}), 0x40208000U);
  EXPECT_EQ(place_in({{kFree, 0x40200000, 64 * kMiB}}, 0x208000), 0x40208000U);
}

TEST(EfiMemoryMap, NoKernelGoesPast4GiB) {
  EXPECT_EQ(place_in({{kFree, 0x100000000, 64 * kMiB}, {kFree, 0xff000000, 64 * kMiB}}), 0U);
  EXPECT_EQ(place_in({{kFree, 0xc0000000, 0x100000000000}}), 0xc0008000U);
}

TEST(EfiMemoryMap, NeighboursStayNeighboursAndOthersShareNoPageTable) {
  Entries entries = {{kTaken, 0x5fa10000, 0x30000, kUsedAtRuntime},
                     {kTaken, 0x5fa40000, 0x1f0000, kUsedAtRuntime},
                     {kFree, 0x5fc30000, 0x10000},
                     {kTaken, 0x04000000, 64 * kMiB, kUsedAtRuntime}};
  Entries copies = entries;
  const MemoryMap runtime = assign_virtual_addresses(map_of(entries), false, map_of(copies).start);
  EXPECT_EQ(entries[0].region.virtual_start, 0x20010000U);
  EXPECT_EQ(entries[1].region.virtual_start, 0x20040000U);
  EXPECT_EQ(entries[2].region.virtual_start, 0U);
  EXPECT_EQ(entries[3].region.virtual_start, 0x20400000U);
  ASSERT_EQ(runtime.size, 3 * sizeof(Entry));
  EXPECT_EQ(copies[2].region.virtual_start, 0x20400000U);

  assign_virtual_addresses(map_of(entries), true, map_of(copies).start);
  EXPECT_EQ(entries[3].region.virtual_start, 0x04000000U);
  withdraw_virtual_addresses(map_of(entries));
  EXPECT_EQ(entries[3].region.virtual_start, UINT64_MAX);
}

}  // namespace
}  // namespace piggy::stub::efi
