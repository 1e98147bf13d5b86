// Branch filters. A call holds its target as a distance, so calls to one function all differ. The
// filter adds each call's own position, which makes them equal and the code 6 or 7% smaller once
// packed; unfiltering subtracts it again. The bits that mark a call are never changed, so both
// directions find the same calls, in code and in data that only looks like it.
//
// These are the transforms of xz's ARM, ARM-Thumb and ARM64 filters, with a start offset of 0. They
// work in place, at any alignment, and leave alone a last instruction that is cut short.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "decode/memory.h"

namespace piggy::decode {

enum class Direction { filter, unfilter };

constexpr uint32_t moved(uint32_t target, uint32_t position, Direction direction) {
  return direction == Direction::filter ? target + position : target - position;
}

// An unconditional BL is 0xeb, then a distance in words from 8 bytes past the call.
inline void convert_arm(uint8_t* data, size_t size, Direction direction, size_t start = 0) {
  for (size_t at = start; size - at >= 4; at += 4) {
    if (data[at + 3] != 0xeb) continue;
    const uint32_t target = moved(load<uint32_t>(data + at), (at + 8) / 4, direction);
    store<uint32_t>(data + at, 0xeb000000 | (target & 0xffffff));
  }
}

// BL is two halfwords, 11110 and 11111, each followed by 11 bits of a distance in halfwords from 4
// bytes past the call. No halfword can be both, so two calls never overlap.
inline void convert_thumb_at(uint8_t* data, size_t at, Direction direction) {
  const uint32_t call = load<uint32_t>(data + at);
  if ((call & 0xf800f800) != 0xf800f000) return;
  const uint32_t target =
      moved((call & 0x7ff) << 11 | (call >> 16 & 0x7ff), (at + 4) / 2, direction);
  store<uint32_t>(data + at, 0xf800f000 | (target >> 11 & 0x7ff) | (target & 0x7ff) << 16);
}

inline void convert_thumb(uint8_t* data, size_t size, Direction direction, size_t start = 0) {
  for (size_t at = start; size - at >= 4; at += 2) convert_thumb_at(data, at, direction);
}

// BL holds a distance in words. ADRP holds one in 4 KiB pages, with the two lowest bits apart; it
// is converted only within 512 MiB, since a larger one is more likely to be data.
inline void convert_arm64_at(uint8_t* data, size_t at, Direction direction) {
  const uint32_t word = load<uint32_t>(data + at);
  if (word >> 26 == 0x25) {
    store<uint32_t>(data + at, 0x94000000 | (moved(word, at / 4, direction) & 0x3ffffff));
  } else if ((word & 0x9f000000) == 0x90000000) {
    const uint32_t pages = (word >> 29 & 3) | (word >> 3 & 0x1ffffc);
    if (((pages + 0x20000) & 0x1c0000) != 0) return;
    const uint32_t low = moved(pages, at >> 12, direction) & 0x3ffff;
    const uint32_t target = low < 0x20000 ? low : low | 0x1c0000;
    store<uint32_t>(data + at, (word & 0x9000001f) | (target & 3) << 29 | (target & 0x1ffffc) << 3);
  }
}

inline void convert_arm64(uint8_t* data, size_t size, Direction direction, size_t start = 0) {
  for (size_t at = start; size - at >= 4; at += 4) convert_arm64_at(data, at, direction);
}

// Unfiltering may go on from a `start` that is a multiple of this.
constexpr size_t kFilterGroup = 64;

#if __STDC_HOSTED__
inline void unfilter_arm(uint8_t* data, size_t size, size_t start = 0) {
  convert_arm(data, size, Direction::unfilter, start);
}
inline void unfilter_thumb(uint8_t* data, size_t size, size_t start = 0) {
  convert_thumb(data, size, Direction::unfilter, start);
}
inline void unfilter_arm64(uint8_t* data, size_t size, size_t start = 0) {
  convert_arm64(data, size, Direction::unfilter, start);
}
#else
// The device has loops that skip quickly over words that are no calls.
void unfilter_arm(uint8_t* data, size_t size, size_t start = 0);
void unfilter_thumb(uint8_t* data, size_t size, size_t start = 0);
void unfilter_arm64(uint8_t* data, size_t size, size_t start = 0);
#endif

}  // namespace piggy::decode
