// The two kinds of bit stream in Zstandard.
//
// Table descriptions are read forwards. Everything else was written forwards and is read backwards,
// starting below a single 1 bit in its last byte. The readers here check every access, and serve
// headers and the ends of streams. The fast loops keep only the bit position, load a word straight
// from the input for each group of fields, and are told beforehand how many rounds are safe.
#pragma once

#include "decode/decode.h"
#include "decode/memory.h"

namespace piggy::decode::zstd {

using Word = size_t;  // as wide as a register
constexpr int kWordBits = 8 * sizeof(Word);
// What is left of a word that was loaded at a byte and shifted to a bit.
constexpr int kBitsInLoad = kWordBits - 7;

inline int floor_log2(uint32_t value) { return 31 - __builtin_clz(value); }

template <class T>
constexpr T smaller(T a, T b) {
  return a < b ? a : b;
}

// The bytes that are still to be parsed.
struct Span {
  const uint8_t* at;
  const uint8_t* end;

  size_t size() const { return end - at; }

  // These two need `count <= size()`.
  Span take(size_t count) {
    at += count;
    return {at - count, at};
  }
  uint32_t take_number(size_t count) {
    uint32_t number = 0;
    for (size_t i = 0; i < count; ++i) number |= uint32_t{*at++} << 8 * i;
    return number;
  }

  // Up to 25 bits from any bit position. There are zeros on both sides of the span.
  uint32_t bits_at(int32_t position, int count) const {
    const auto first = static_cast<size_t>(position >> 3);
    const uint32_t word =
        position >= 0 && first + 4 <= size() ? load<uint32_t>(at + first) : padded_word(first);
    return word >> (position & 7) & ((1U << count) - 1);
  }

 private:
  [[gnu::noinline]] uint32_t padded_word(size_t first) const {
    uint32_t word = 0;
    for (size_t i = 0; i < 4; ++i) {
      if (first + i < size()) word |= uint32_t{at[first + i]} << 8 * i;
    }
    return word;
  }
};

struct BackwardBits {
  Span stream;
  int32_t left;  // negative once more has been read than there was

  // False if the stream has no end mark.
  bool open(Span bytes) {
    if (bytes.size() == 0 || bytes.end[-1] == 0) return false;
    stream = bytes;
    left = static_cast<int32_t>(8 * (bytes.size() - 1)) + floor_log2(bytes.end[-1]);
    return true;
  }

  uint32_t peek(int count) const { return stream.bits_at(left - count, count); }
  uint32_t read(int count) {
    left -= count;
    return stream.bits_at(left, count);
  }
};

}  // namespace piggy::decode::zstd
