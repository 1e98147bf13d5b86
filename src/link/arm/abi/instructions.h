// Instructions in memory. A 32-bit Thumb instruction is two halves, the more significant first.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "base/endian.h"

namespace piggy::link::arm {

template <class Integer>
Integer load(const uint8_t* place) {
  Integer value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

inline uint32_t load16(const uint8_t* place) { return load<Le16>(place); }
inline uint32_t load32(const uint8_t* place) { return load<Le32>(place); }
inline uint32_t load_thumb32(const uint8_t* place) { return std::rotl(load32(place), 16); }

inline void store16(uint8_t* place, uint32_t value) {
  const Le16 half = static_cast<uint16_t>(value);
  std::memcpy(place, &half, sizeof half);
}
inline void store32(uint8_t* place, uint32_t value) {
  const Le32 word = value;
  std::memcpy(place, &word, sizeof word);
}
inline void store_thumb32(uint8_t* place, uint32_t value) { store32(place, std::rotl(value, 16)); }

inline bool is_first_half(uint32_t half) { return half >= 0xe800; }
inline uint32_t load_thumb(const uint8_t* place, uint32_t length) {
  return length == 4 ? load_thumb32(place) : load16(place);
}

// `count` bits of `value`, from bit `low` up.
constexpr uint32_t bits(uint32_t value, int low, int count) {
  return value >> low & ((1U << count) - 1);
}

constexpr int32_t sign_extend(uint32_t value, int width) {
  return static_cast<int32_t>(value << (32 - width)) >> (32 - width);
}

// The immediate of a Thumb MOVW or MOVT, in its places.
constexpr uint32_t thumb_immediate16(uint32_t value) {
  return bits(value, 12, 4) << 16 | bits(value, 11, 1) << 26 | bits(value, 8, 3) << 12 |
         bits(value, 0, 8);
}

}  // namespace piggy::link::arm
