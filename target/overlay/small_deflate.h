// A deflate decoder that is made for size. `Source` is as for small_lz4.h.
//
// It has no lookup tables. A canonical code is held as the number of codes of each length and the
// symbols in the order of their codes, and is read a bit at a time. Lengths and distances are
// worked out from their symbols.
#pragma once

#include <stdint.h>

namespace piggy::overlay {

struct DeflateWorkspace {
  static constexpr uint32_t kLiterals = 288;
  static constexpr uint32_t kDistances = 32;
  static constexpr uint32_t kCounts = 16;

  // Each code: the counts by length, then the symbols.
  uint16_t literals[kCounts + kLiterals];
  uint16_t distances[kCounts + kDistances];
  uint8_t lengths[kLiterals + kDistances];
};

template <class Source>
class SmallDeflate {
 public:
  SmallDeflate(Source& source, DeflateWorkspace& workspace) : source_(source), work_(workspace) {}

  // True if the stream fills the output exactly.
  bool unpack(uint8_t* out, uint32_t size) {
    uint32_t at = 0;
    for (bool last = false; !last;) {
      last = bits(1) != 0;
      const uint32_t type = bits(2);
      if (type == 0) {
        pending_ = 1;
        uint32_t length = bits(16);
        if ((length ^ bits(16)) != 0xffff || length > size - at) return false;
        for (; length != 0; --length) out[at++] = bits(8);
        continue;
      }
      if (type == 3 || !read_codes(type == 1)) return false;
      for (uint32_t symbol; (symbol = decode(work_.literals)) != 256;) {
        if (at == size || symbol > 285) return false;
        if (symbol < 256) {
          out[at++] = symbol;
          continue;
        }
        uint32_t length = symbol == 285 ? 258 : 3 + value_of(symbol - 257, 2);
        symbol = decode(work_.distances);
        if (symbol > 29) return false;
        const uint32_t distance = 1 + value_of(symbol, 1);
        if (distance > at || length > size - at) return false;
        for (; length != 0; --length, ++at) out[at] = out[at - distance];
      }
    }
    return at == size && !source_.failed();
  }

 private:
  static constexpr uint32_t kCounts = DeflateWorkspace::kCounts;
  static constexpr uint32_t kNoSymbol = 0xffff;

  [[gnu::noinline]] uint32_t bits(uint32_t count) {
    uint32_t value = 0;
    for (uint32_t i = 0; i < count; ++i) {
      if (pending_ == 1) pending_ = 0x100 | source_.next();
      value |= (pending_ & 1) << i;
      pending_ >>= 1;
    }
    return value;
  }

  // After the first two groups of 2^shift symbols, each group has one more extra bit.
  uint32_t value_of(uint32_t symbol, uint32_t shift) {
    const uint32_t group = symbol >> shift;
    if (group < 2) return symbol;
    return ((symbol - ((group - 1) << shift)) << (group - 1)) + bits(group - 1);
  }

  static void build(uint16_t* code, const uint8_t* lengths, uint32_t count) {
    uint16_t* next = code + kCounts;
    for (uint32_t length = 1; length < kCounts; ++length) {
      const uint16_t* const first = next;
      for (uint32_t symbol = 0; symbol < count; ++symbol) {
        if (lengths[symbol] == length) *next++ = symbol;
      }
      code[length] = next - first;
    }
  }

  uint32_t decode(const uint16_t* code) {
    const uint16_t* symbols = code + kCounts;
    uint32_t rank = 0;  // among the codes of this length and the prefixes of longer ones
    for (uint32_t length = 1; length < kCounts; ++length) {
      rank = rank * 2 + bits(1);
      if (rank < code[length]) return symbols[rank];
      rank -= code[length];
      symbols += code[length];
    }
    return kNoSymbol;
  }

  bool read_codes(bool fixed) {
    uint32_t literals = DeflateWorkspace::kLiterals;
    uint32_t distances = DeflateWorkspace::kDistances;
    if (fixed) {
      for (uint32_t i = 0; i < sizeof work_.lengths; ++i) {
        work_.lengths[i] = i >= literals ? 5 : i - 144 < 112 ? 9 : i - 256 < 24 ? 7 : 8;
      }
    } else {
      literals = 257 + bits(5);
      distances = 1 + bits(5);
      if (!read_lengths(literals + distances)) return false;
    }
    build(work_.literals, work_.lengths, literals);
    build(work_.distances, work_.lengths + literals, distances);
    return true;
  }

  bool read_lengths(uint32_t count) {
    const uint32_t given = 4 + bits(4);
    for (uint32_t i = 0; i < 19; ++i) {
      // 16, 17, 18, 0, and then outwards from 8: 8, 7, 9, 6, ...
      const uint32_t symbol = i < 3 ? 16 + i : i == 3 ? 0 : i % 2 == 0 ? 6 + i / 2 : 9 - i / 2;
      work_.lengths[symbol] = i < given ? bits(3) : 0;
    }
    build(work_.distances, work_.lengths, 19);

    for (uint32_t at = 0, length = 0; at < count;) {
      const uint32_t symbol = decode(work_.distances);
      uint32_t repeats = 1;
      if (symbol < 16) {
        length = symbol;
      } else if (symbol == 16) {
        repeats = 3 + bits(2);
      } else {
        length = 0;
        repeats = symbol == 17 ? 3 + bits(3) : 11 + bits(7);
      }
      if (symbol == kNoSymbol || repeats > count - at) return false;
      for (; repeats != 0; --repeats) work_.lengths[at++] = length;
    }
    return true;
  }

  Source& source_;
  DeflateWorkspace& work_;
  uint32_t pending_ = 1;  // the bits left of the last byte, under a 1
};

}  // namespace piggy::overlay
