// The symbols for numbers: the inverses of format.h's number_of, step_of and difference_of.
#pragma once

#include <bit>

#include "compress/armz/codes/model.h"

namespace piggy::compress::armz {

struct Coded {
  uint32_t symbol;
  uint32_t raw_bits;
  uint32_t raw;

  Item item(Family family, uint32_t context) const {
    return {family, static_cast<uint8_t>(raw_bits), static_cast<uint16_t>(context),
            static_cast<uint16_t>(symbol), raw};
  }
};

constexpr uint32_t low_bits_of(uint32_t value, unsigned bits) { return value & ((1U << bits) - 1); }

constexpr Coded plain(uint32_t symbol) { return {symbol, 0, 0}; }

constexpr Coded code_number(uint32_t value) {
  if (value < format::kExactNumbers) return plain(value);
  const uint32_t bits = std::bit_width(value) - 3;
  return {format::kExactNumbers + (bits - 5) * format::kClassesPerOctave + (value >> bits), bits,
          low_bits_of(value, bits)};
}

constexpr Coded code_step(int32_t value) {
  const Coded size = code_number(value < 0 ? ~value : value);
  return {2 * size.symbol + (value < 0), size.raw_bits, low_bits_of(value, size.raw_bits)};
}

constexpr Coded code_difference(int32_t value) {
  const uint32_t width = std::bit_width<uint32_t>(value < 0 ? ~value : value);
  const uint32_t bits = std::max(width, 1U) - 1;
  return {2 * width + (value < 0), bits, low_bits_of(value, bits)};
}

constexpr Coded code_copy(format::CopyKind kind, uint32_t length) {
  const uint32_t first = kind * format::kLengthClasses;
  if (length < format::kLengthClasses) return plain(first + length);
  const uint32_t rest = length - (format::kLengthClasses - 1);
  const uint32_t bits = std::bit_width(rest) - 1;
  return {first, format::kLongLengthBits + bits,
          bits | low_bits_of(rest, bits) << format::kLongLengthBits};
}

}  // namespace piggy::compress::armz
