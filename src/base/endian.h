// Integers with a byte order and no alignment, for describing file formats as plain structs.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace piggy {

template <class T>
constexpr T swap_bytes(T value) {
  if constexpr (sizeof(T) == 2) return static_cast<T>(__builtin_bswap16(value));
  if constexpr (sizeof(T) == 4) return static_cast<T>(__builtin_bswap32(value));
  if constexpr (sizeof(T) == 8) return static_cast<T>(__builtin_bswap64(value));
  return value;
}

template <class T, std::endian kOrder>
class Ordered {
 public:
  Ordered() = default;
  Ordered(T value) {
    value = convert(value);
    std::memcpy(bytes_, &value, sizeof value);
  }

  operator T() const {
    T value;
    std::memcpy(&value, bytes_, sizeof value);
    return convert(value);
  }
  T value() const { return *this; }

 private:
  static T convert(T value) { return kOrder == std::endian::native ? value : swap_bytes(value); }

  uint8_t bytes_[sizeof(T)];
};

using Le16 = Ordered<uint16_t, std::endian::little>;
using Le32 = Ordered<uint32_t, std::endian::little>;
using Le64 = Ordered<uint64_t, std::endian::little>;
using Be16 = Ordered<uint16_t, std::endian::big>;
using Be32 = Ordered<uint32_t, std::endian::big>;
using Be64 = Ordered<uint64_t, std::endian::big>;

}  // namespace piggy
