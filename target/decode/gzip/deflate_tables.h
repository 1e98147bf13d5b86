// Deflate's Huffman codes (RFC 1951, 3.2) as lookup tables.
//
// The next few bits of input index a root table. The rare code that is longer leads to a subtable,
// which the rest of its at most 15 bits index. Entries are words, laid out so that ARM's shifter
// takes them apart for free; deflate_arm.S depends on every field.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace piggy::decode::deflate {

constexpr unsigned kLongestCode = 15;
constexpr unsigned kMostSymbols = 288;

// Literals, match lengths and the end of the block.
//
//   bits 24-31  the code's length plus the kind, so that one signed addition both consumes the code
//               and tells a literal from the rest
//   bits 8-23   a longer match's least length, or a subtable's index
//   bits 0-7    the literal, a short match's length less 4, a longer match's count of extra bits,
//               or what else the code means
struct LengthCode {
  static constexpr unsigned kRootBits = 11;
  static constexpr unsigned kSymbols = kMostSymbols;

  static constexpr uint32_t kShortMatch = 0xc0000000;  // 3 to 8 bytes
  static constexpr uint32_t kOther = 0x80000000;
  static constexpr uint8_t kSubtable = 0x20;
  static constexpr uint8_t kEndOfBlock = 0x40;
  static constexpr uint32_t kInvalid = kOther | 0x80;

  static constexpr uint32_t entry(unsigned symbol, unsigned bits) {
    return bits << 24 | (symbol < 256 ? symbol : meaning(symbol));
  }
  static constexpr uint32_t link(unsigned subtable) {
    const unsigned index = (1 << kRootBits) + (subtable << (kLongestCode - kRootBits));
    return kOther | kRootBits << 24 | index << 8 | kSubtable;
  }

  static constexpr unsigned bits(uint32_t entry) { return entry >> 24 & 15; }
  static constexpr unsigned value(uint32_t entry) { return entry >> 8 & 0xffff; }

 private:
  static constexpr uint32_t meaning(unsigned symbol) {
    if (symbol == 256) return kOther | kEndOfBlock;
    if (symbol > 285) return kInvalid;
    if (symbol == 285) return kOther | 258 << 8;
    const unsigned rank = symbol - 257;
    if (rank < 6) return kShortMatch | ((rank - 1) & 0xff);
    const unsigned extra = rank / 4 - 1;
    return kOther | (3 + ((4 + rank % 4) << extra)) << 8 | extra;
  }
};

// Match distances. A link and an invalid code both work out as a distance of 0, so the test for
// overlapping copies finds them too.
//
//   bits 16-31  the least distance, negated
//   bits 8-15   the code's length, or kFirstLink plus a subtable's number
//   bits 0-7    the length of the code and its extra bits together
struct DistanceCode {
  static constexpr unsigned kRootBits = 8;
  static constexpr unsigned kSymbols = 32;

  static constexpr unsigned kFirstLink = 32;
  static constexpr uint32_t kInvalid = 0;

  static constexpr uint32_t entry(unsigned symbol, unsigned bits) {
    if (symbol >= 30) return bits << 8 | bits;
    const unsigned extra = symbol < 2 ? 0 : symbol / 2 - 1;
    const unsigned least = 1 + (symbol < 2 ? symbol : (2 + symbol % 2) << extra);
    return -least << 16 | bits << 8 | (bits + extra);
  }
  static constexpr uint32_t link(unsigned subtable) {
    return (kFirstLink + subtable) << 8 | kRootBits;
  }

  static constexpr unsigned all_bits(uint32_t entry) { return entry & 0xff; }
  static constexpr unsigned code_bits(uint32_t entry) { return entry >> 8 & 0xff; }
  static constexpr unsigned least(uint32_t entry) { return -(static_cast<int32_t>(entry) >> 16); }
};

// The code in which a block's header gives the lengths of the other two.
struct HeaderCode {
  static constexpr unsigned kRootBits = 7;
  static constexpr unsigned kSymbols = 19;
  static constexpr uint32_t kInvalid = kSymbols << 8;

  static constexpr uint32_t entry(unsigned symbol, unsigned bits) { return symbol << 8 | bits; }
};

// A subtable serves at least two symbols, since the code is complete.
template <class Code>
constexpr size_t kTableSize = (1 << Code::kRootBits) +
                              (Code::kSymbols / 2 << (kLongestCode - Code::kRootBits));

// The symbols that have a code, in the order of their codes.
struct SortedSymbols {
  uint32_t end_of_length[kLongestCode + 1];
  uint16_t symbols[kMostSymbols];

  // Fails unless the codes exactly fill their space. The format also allows no code at all, or one
  // of a single bit.
  bool sort(const uint8_t* lengths, unsigned count) {
    uint32_t* const next = end_of_length;
    for (uint32_t& codes : end_of_length) codes = 0;
#pragma GCC unroll 4
    for (unsigned symbol = 0; symbol < count; ++symbol) ++next[lengths[symbol]];

    int unused = 1;
    unsigned used = 0;
    for (unsigned length = 1; length <= kLongestCode; ++length) {
      const unsigned codes = next[length];
      unused = 2 * unused - static_cast<int>(codes);
      next[length] = used;
      used += codes;
    }
    next[0] = used;
#pragma GCC unroll 4
    for (unsigned symbol = 0; symbol < count; ++symbol) symbols[next[lengths[symbol]]++] = symbol;
    return unused == 0 || (used <= 1 && end_of_length[1] == used);
  }
};

// Codes arrive highest bit first, so a table's index is a code backwards: adding one carries down.
inline uint32_t next_code(uint32_t code, unsigned length) {
  const uint32_t highest_zero = 0x80000000 >> __builtin_clz((code ^ ((1 << length) - 1)) | 1);
  return (code & (highest_zero - 1)) | highest_zero;
}

// The table for codes of up to n bits is two copies of that for n - 1 with the new codes written
// in. So each symbol is stored once, and block copies do the rest. This method, and that of
// next_code, are from Eric Biggers's libdeflate.
template <class Code>
void fill_table(uint32_t* table, const SortedSymbols& sorted) {
  const uint16_t* symbol = sorted.symbols;
  uint32_t code = 0;
  table[0] = Code::kInvalid;
  for (unsigned length = 1; length <= Code::kRootBits; ++length) {
    const size_t half = size_t{1} << (length - 1);
    __builtin_memcpy(table + half, table, half * sizeof *table);
    for (; symbol != sorted.symbols + sorted.end_of_length[length]; ++symbol) {
      table[code] = Code::entry(*symbol, length);
      code = next_code(code, length);
    }
  }

  if constexpr (requires { Code::link(0); }) {
    constexpr unsigned kRootSize = 1 << Code::kRootBits;
    constexpr unsigned kSubtableSize = 1 << (kLongestCode - Code::kRootBits);
    unsigned subtables = 0;
    for (unsigned length = Code::kRootBits + 1; length <= kLongestCode; ++length) {
      const unsigned bits = length - Code::kRootBits;
      for (; symbol != sorted.symbols + sorted.end_of_length[length]; ++symbol) {
        // The first code of a subtable has only zeros past the root.
        if (code < kRootSize) table[code] = Code::link(subtables++);
        uint32_t* const subtable = table + kRootSize + (subtables - 1) * kSubtableSize;
        const uint32_t entry = Code::entry(*symbol, bits);
        for (unsigned at = code / kRootSize; at < kSubtableSize; at += 1 << bits) {
          subtable[at] = entry;
        }
        code = next_code(code, length);
      }
    }
  }
}

struct Tables {
  uint32_t lengths[kTableSize<LengthCode>];
  uint32_t distances[kTableSize<DistanceCode>];
};

}  // namespace piggy::decode::deflate
