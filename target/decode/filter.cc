// The device unfilters a whole kernel, in which few words are calls, so the cost is that of
// looking. Each function has a quick loop for whole groups of words, and leaves the rest to its
// portable twin.
#include "decode/filter.h"

#if !__STDC_HOSTED__
namespace piggy::decode {
namespace {

size_t whole_groups(size_t size) { return size - size % kFilterGroup; }

}  // namespace

#ifdef __arm__
// In filter_arm.S. `data` is aligned to a word, and `end` is one or more groups past `start`.
extern "C" [[gnu::visibility("hidden")]] void piggy_unfilter_arm(uint8_t* start, uint8_t* end,
                                                                 const uint8_t* data);
// The same, but the halfword after the last group must be there too.
extern "C" [[gnu::visibility("hidden")]] void piggy_unfilter_thumb(uint8_t* start, uint8_t* end,
                                                                   const uint8_t* data);

void unfilter_arm(uint8_t* data, size_t size, size_t start) {
  const size_t quick = __builtin_is_aligned(data, 4) ? whole_groups(size) : start;
  if (quick != start) piggy_unfilter_arm(data + start, data + quick, data);
  convert_arm(data, size, Direction::unfilter, quick);
}

void unfilter_thumb(uint8_t* data, size_t size, size_t start) {
  const size_t quick =
      __builtin_is_aligned(data, 4) && size - start >= 2 ? whole_groups(size - 2) : start;
  if (quick != start) piggy_unfilter_thumb(data + start, data + quick, data);
  convert_thumb(data, size, Direction::unfilter, quick);
}
#else
void unfilter_arm(uint8_t* data, size_t size, size_t start) {
  convert_arm(data, size, Direction::unfilter, start);
}
void unfilter_thumb(uint8_t* data, size_t size, size_t start) {
  convert_thumb(data, size, Direction::unfilter, start);
}
#endif

// One lookup of the top byte stands for the tests for both BL and ADRP.
void unfilter_arm64(uint8_t* data, size_t size, size_t start) {
  static constexpr auto kTopBytes = [] {
    struct {
      bool may_convert[256];
    } table = {};
    for (unsigned top = 0; top < 256; ++top) {
      table.may_convert[top] = top >> 2 == 0x25 || (top & 0x9f) == 0x90;
    }
    return table;
  }();
  const size_t quick = whole_groups(size);
  for (size_t group = start; group != quick; group += kFilterGroup) {
    const uint8_t* words = data + group;
    asm("" : "+r"(words));  // or clang adds up the address again for each word
#pragma unroll
    for (size_t at = 0; at != kFilterGroup; at += 4) {
      if (kTopBytes.may_convert[words[at + 3]]) [[unlikely]] {
        convert_arm64_at(data, group + at, Direction::unfilter);
      }
    }
  }
  convert_arm64(data, size, Direction::unfilter, quick);
}

}  // namespace piggy::decode
#endif
