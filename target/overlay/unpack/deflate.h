// The decoder of a bare deflate stream, for images so small that building tables counts.
//
// A canonical code is held as the number of codes of each length and the symbols in the order of
// their codes, and can be read from that a bit at a time. Only literals and lengths, which are most
// of a stream, also have a table for their first 8 bits. Lengths and distances are worked out from
// their symbols.
#pragma once

#include "overlay/unpack/source.h"

namespace piggy::overlay {

struct DeflateWorkspace {
  static constexpr uint32_t kLiterals = 288;
  static constexpr uint32_t kDistances = 32;
  static constexpr uint32_t kCounts = 16;
  static constexpr uint32_t kTableBits = 8;

  // Each code: the counts by length, then the symbols.
  uint16_t distances[kCounts + kDistances];
  uint16_t literals[kCounts + kLiterals];
  union {
    uint8_t lengths[kLiterals + kDistances];  // until the codes are built
    // A symbol times 16, plus the length of its code. For the start of a longer code: its rank
    // among such starts, times 16.
    uint16_t table[1 << kTableBits];
  };
};

template <class Source>
class Deflate {
 public:
  Deflate(Source& source, DeflateWorkspace& workspace) : source_(source), work_(workspace) {}

  // True if the stream fills the output exactly.
  bool unpack(uint8_t* const start, uint32_t size) {
    uint8_t* out = start;
    uint8_t* const end = start + size;
    for (bool last = false; !last;) {
      last = bits(1) != 0;
      const uint32_t type = bits(2);
      if (type == 0) {
        bits(count_ % 8);
        uint32_t length = bits(16);
        if ((length ^ bits(16)) != 0xffff || length > room(out, end)) return false;
        for (; length != 0; --length) *out++ = bits(8);
        continue;
      }
      if (type == 3 || !read_codes(type == 1)) return false;
      for (uint32_t symbol; (symbol = literals(out, end)) != 256;) {
        if (symbol - 257 > 28) return false;
        const uint32_t length = symbol == 285 ? 258 : 3 + value_of(symbol - 257, 2);
        symbol = decode(work_.distances);
        if (symbol > 29) return false;
        const uint32_t distance = 1 + value_of(symbol, 1);
        if (distance > room(start, out) || length > room(out, end)) return false;
        const uint8_t* match = out - distance;
        copy_bytes(out, match, length);
      }
    }
    // What was only looked ahead at may have been made up.
    return out == end && source_.made_up() <= count_ / 8 && !source_.has_read_failed();
  }

 private:
  static constexpr uint32_t kCounts = DeflateWorkspace::kCounts;
  static constexpr uint32_t kTableBits = DeflateWorkspace::kTableBits;
  static constexpr uint32_t kNoSymbol = 0xffff;

  static uint32_t room(const uint8_t* from, const uint8_t* to) { return to - from; }

  // Leaves at least 16 bits in `bits`, which is enough for any code or number.
  [[gnu::always_inline]] void top_up(uint32_t& bits, uint32_t& count, const uint8_t*& in) {
    for (; count < 16; count += 8) bits |= source_.take(in) << count;
  }

  [[gnu::noinline]] uint32_t bits(uint32_t wanted) {
    uint32_t bits = bits_, count = count_;
    top_up(bits, count, in_);
    bits_ = bits >> wanted;
    count_ = count - wanted;
    return bits - (bits_ << wanted);
  }

  // After the first two groups of 2^shift symbols, each group has one more extra bit.
  uint32_t value_of(uint32_t symbol, uint32_t shift) {
    const uint32_t group = symbol >> shift;
    if (group < 2) return symbol;
    return ((symbol - ((group - 1) << shift)) << (group - 1)) + bits(group - 1);
  }

  // Reads on in a code of which `length` bits are taken. They have the rank `rank` among the starts
  // of longer codes, whose symbols begin at `symbols`.
  [[gnu::always_inline]] static uint32_t walk(const uint16_t* code, const uint16_t* symbols,
                                              uint32_t length, uint32_t rank, uint32_t& bits,
                                              uint32_t& count) {
    while (++length < kCounts) {
      rank = rank * 2 + (bits & 1);
      bits >>= 1;
      --count;
      if (rank < code[length]) return symbols[rank];
      rank -= code[length];
      symbols += code[length];
    }
    return kNoSymbol;
  }

  [[gnu::noinline]] uint32_t decode(const uint16_t* code) {
    uint32_t bits = bits_, count = count_;
    top_up(bits, count, in_);
    const uint32_t symbol = walk(code, code + kCounts, 0, 0, bits, count);
    bits_ = bits;
    count_ = count;
    return symbol;
  }

  // Writes literals while there is room, and returns the first symbol that it does not write.
  // The reader's state is in locals, since a store of a byte might change any member.
  [[gnu::always_inline]] uint32_t literals(uint8_t*& out, const uint8_t* end) {
    uint32_t bits = bits_, count = count_, symbol;
    const uint8_t* in = in_;
    const DeflateWorkspace& work = work_;
    for (;; *out++ = symbol) {
      top_up(bits, count, in);
      const uint32_t entry = work.table[bits % (1 << kTableBits)];
      const uint32_t length = entry % 16;
      symbol = entry / 16;
      if (length != 0) [[likely]] {
        bits >>= length;
        count -= length;
      } else {
        bits >>= kTableBits;
        count -= kTableBits;
        symbol = walk(work.literals, long_symbols_, kTableBits, symbol, bits, count);
      }
      if (symbol > 255 || out == end) break;
    }
    bits_ = bits;
    count_ = count;
    in_ = in;
    return symbol;
  }

  // A counting sort. Symbols without a code come last, where no code leads.
  [[gnu::noinline]] static void build(uint16_t* code, const uint8_t* lengths, uint32_t count) {
    for (uint32_t length = 0; length < kCounts; ++length) code[length] = 0;
    for (uint32_t symbol = 0; symbol < count; ++symbol) ++code[lengths[symbol]];
    uint16_t next[kCounts];
    uint32_t at = kCounts;
    for (uint32_t length = 1; length <= kCounts; ++length) {
      next[length % kCounts] = at;
      at += code[length % kCounts];
    }
    for (uint32_t symbol = 0; symbol < count; ++symbol) code[next[lengths[symbol]]++] = symbol;
  }

  // Goes through the codes in their order. A stream has a code's first bit lowest, so `index`
  // counts with its bits reversed. Codes that do not fit the table are left out.
  void fill_table() {
    const uint16_t* symbol = work_.literals + kCounts;
    uint32_t index = 0, length = 0, left = 0, rank = 0;
    for (uint32_t bit = 1; bit != 0;) {
      while (left == 0 && length < kTableBits) left = work_.literals[++length];
      uint32_t entry;
      if (left != 0) {
        --left;
        entry = *symbol++ * 16 + length;
      } else {
        entry = rank++ * 16;
      }
      for (uint32_t at = index; at < 1 << kTableBits; at += 1 << length) work_.table[at] = entry;
      for (bit = 1 << (length - 1); (index & bit) != 0; bit >>= 1) index ^= bit;
      index |= bit;
    }
    long_symbols_ = symbol;
  }

  [[gnu::noinline]] bool read_codes(bool fixed) {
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
    fill_table();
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

  uint32_t bits_ = 0;  // read and not yet used, the first lowest
  uint32_t count_ = 0;
  const uint8_t* in_ = nullptr;
  Source& source_;
  DeflateWorkspace& work_;
  const uint16_t* long_symbols_ = nullptr;  // the first whose code is too long for the table
};

}  // namespace piggy::overlay
