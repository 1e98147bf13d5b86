// A model in the workspace, and the decoding of one symbol. layout.h has the picture.
#pragma once

#include "decode/armz/bits.h"
#include "decode/armz/layout.h"

namespace piggy::decode::armz {

struct Root {
  uint32_t list;     // see Model::list_of
  uint32_t control;  // the code's length, and in the top half a mask of its bits past the root's
};

static_assert(kRoots * sizeof(Root) == 1 << ARMZ_TABLE_SHIFT);

constexpr int kFirstTable[kFamilies] = {ARMZ_FIRST_LOW_TABLE,      ARMZ_FIRST_MIDDLE_TABLE,
                                        ARMZ_FIRST_DISTANCE_TABLE, ARMZ_FIRST_TARGET_TABLE,
                                        ARMZ_CALLEE_TABLE,         ARMZ_PAGE_TABLE,
                                        -ARMZ_HEAD_TABLES};

struct Model {
  uint8_t* address;

  uint8_t* context_map() const { return address; }
  uint8_t* target_map() const { return address + ARMZ_TARGET_MAP; }
  Root* table(int number) const {
    return reinterpret_cast<Root*>(address) + ptrdiff_t{number} * kRoots;
  }

  // A root holds its list's address where that fits, and else an offset from the model's.
  uintptr_t list_origin() const {
    return sizeof(void*) == 4 ? 0 : reinterpret_cast<uintptr_t>(address);
  }
  uint32_t name_of(const uint32_t* list) const {
    return reinterpret_cast<uintptr_t>(list) - list_origin();
  }
  const uint32_t* list_of(Root root) const {
    return reinterpret_cast<const uint32_t*>(list_origin() + root.list);
  }

  template <class Meter>
  uint32_t take_entry(int number, Bits& bits, Meter& meter) const {
    const uint32_t window = bits.peek();
    const Root& root = table(number)[window % kRoots];
    const uint32_t& entry = list_of(root)[(window & root.control >> 16) >> kRootBits];
    bits.position += root.control & 0xff;
    meter.touch(&root, sizeof root, false);
    meter.touch(&entry, sizeof entry, false);
    return entry;
  }
};

constexpr size_t kBytesBeforeModel = ARMZ_HEAD_TABLES << ARMZ_TABLE_SHIFT;

// The lists start after the last table that the mode may have.
constexpr size_t offset_of_lists(Mode mode) {
  if (mode >= Mode::arm) return ARMZ_TARGET_MAP + kTargetContexts;
  return (ARMZ_FIRST_LOW_TABLE + shape_of(mode).max_tables[kLow]) << ARMZ_TABLE_SHIFT;
}

constexpr size_t size_of_model(Mode mode) {
  return kBytesBeforeModel + offset_of_lists(mode) + 4 * shape_of(mode).max_entries;
}

}  // namespace piggy::decode::armz
