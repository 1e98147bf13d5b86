// Loads and stores at any alignment. They compile to one instruction where the CPU allows it, and
// to byte accesses on ARMv5.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace piggy::decode {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

template <class T>
inline T load(const uint8_t* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
inline void store(uint8_t* to, T value) {
  __builtin_memcpy(to, &value, sizeof value);
}

inline uint32_t load_big_endian32(const uint8_t* from) {
  return __builtin_bswap32(load<uint32_t>(from));
}

}  // namespace piggy::decode
