// Finite state entropy: the tables behind Zstandard's sequences and Huffman weights.
//
// A table has a power of two of states, shared among the symbols by their frequency. A state names
// its symbol, and leads to the next by adding a few bits from the stream to a base.
#pragma once

#include "decode/zstd/zstd_bits.h"

namespace piggy::decode::zstd {

// A state is one word. The fields are spaced so that the sum of three states holds the sum of their
// bit counts, and shows whether any is slow. ARM shifts by a register's low byte, so a state serves
// as its own shift count.
//
//   bits 0-7    how many bits lead to the next state
//   bits 8-15   the symbol's value
//   bit 16      slow: the fast path cannot decode this
//   bits 21-31  the index that the bits are added to
using State = uint32_t;
constexpr int kValueShift = 8;
constexpr State kSlow = 1 << 16;
constexpr int kBaseShift = 21;

constexpr int bit_count_of(State state) { return static_cast<uint8_t>(state); }
constexpr uint32_t value_of(State state) { return static_cast<uint8_t>(state >> kValueShift); }
constexpr uint32_t base_of(State state) { return state >> kBaseShift; }

inline State next_state(const State* states, State state, BackwardBits& bits) {
  return states[base_of(state) + bits.read(bit_count_of(state))];
}

constexpr int kMostSymbols = 53;

struct Distribution {
  int log;  // of the number of states
  int symbols;
  int16_t counts[kMostSymbols];  // -1: less than one, which takes a state at the table's end
};

// Each count is written in just the bits that the states not yet shared out call for.
[[gnu::noinline]] inline bool read_distribution(Span& in, int largest_log, int most_symbols,
                                                Distribution& result) {
  const Span bytes = in;
  const int log = static_cast<int>(bytes.bits_at(0, 4)) + 5;
  if (log > largest_log) return false;
  int32_t position = 4;
  int symbols = 0;
  for (uint32_t unshared = 1U << log; unshared > 0;) {
    if (symbols >= most_symbols) return false;
    const int width = floor_log2(unshared + 1);
    const uint32_t half = 1U << width;
    const uint32_t short_values = 2 * half - unshared - 2;
    const uint32_t field = bytes.bits_at(position, width + 1);
    uint32_t value = field & (half - 1);
    position += width;
    if (value >= short_values) {
      value = field >= half ? field - short_values : field;
      ++position;
    }
    result.counts[symbols++] = static_cast<int16_t>(value - 1);
    unshared -= value == 0 ? 1 : value - 1;

    for (bool more_zeros = value == 1; more_zeros; position += 2) {
      const int zeros = static_cast<int>(bytes.bits_at(position, 2));
      if (symbols + zeros > most_symbols) return false;
      for (int i = 0; i < zeros; ++i) result.counts[symbols++] = 0;
      more_zeros = zeros == 3;
    }
  }
  const size_t size = (position + 7) / 8;
  if (size > in.size()) return false;
  in.take(size);
  result.log = log;
  result.symbols = symbols;
  return true;
}

// What a table's symbols stand for, and where it lies among the states.
struct Alphabet {
  uint16_t first_state;
  uint8_t symbols;
  uint8_t largest_log;
  uint8_t first_value;
  uint8_t first_slow_symbol;
  uint8_t most_fast_bits;  // a symbol whose states take more is slow

  State fields_of(uint32_t symbol) const {
    return (symbol + first_value) << kValueShift | (symbol >= first_slow_symbol ? kSlow : 0);
  }
};

[[gnu::noinline]] inline void build_states(const Distribution& distribution, Alphabet alphabet,
                                           State* states) {
  const int log = distribution.log;
  const uint32_t size = 1U << log;
  State* table = states + alphabet.first_state;  // holds bare symbols until the last pass
  // A symbol with N states numbers them from N to 2N - 1. The next number is kept as the base.
  State upcoming[kMostSymbols];

  uint32_t common = size;
  for (int symbol = 0; symbol < distribution.symbols; ++symbol) {
    int count = distribution.counts[symbol];
    if (count < 0) {
      table[--common] = symbol;
      count = 1;
    }
    const bool too_wide = count == 1 && log > alphabet.most_fast_bits;
    upcoming[symbol] = count << kBaseShift | alphabet.fields_of(symbol) | (too_wide ? kSlow : 0);
  }

  const uint32_t step = size / 2 + size / 8 + 3;
  uint32_t at = 0;
  for (int symbol = 0; symbol < distribution.symbols; ++symbol) {
    for (int count = distribution.counts[symbol]; count > 0; --count) {
      table[at] = symbol;
      do at = (at + step) & (size - 1);
      while (at >= common);
    }
  }

  // Shifting a number until it reaches `size` gives the bit count, and the excess is the base.
  constexpr State kOne = 1U << kBaseShift;
  const State rebase = (alphabet.first_state - size) << kBaseShift;
  const int zeros_above_size = 31 - kBaseShift - log;
  for (uint32_t i = 0; i < size; ++i) {
    const State state = upcoming[table[i]];
    upcoming[table[i]] = state + kOne;
    const int bits = __builtin_clz(state) - zeros_above_size;
    table[i] = ((state & ~(kOne - 1)) << bits) + rebase + (state & (kOne - 1)) + bits;
  }
}

}  // namespace piggy::decode::zstd
