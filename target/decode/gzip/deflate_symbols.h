// The body of a deflate block: literals and matches.
//
// Nearly all of it is decoded in sprints. A sprint starts at least a window's length into the
// output, so no distance can reach before it, and is given a goal so far from the ends of both
// buffers that it need check nothing else. What is left at the edges is decoded a symbol at a time.
#pragma once

#include "decode/decode.h"
#include "decode/gzip/deflate_tables.h"
#include "decode/memory.h"

namespace piggy::decode::deflate {

constexpr size_t kWindowSize = 32768;

// Past its goal a sprint writes at most 3 literals and a match of 258 bytes, rounded up to 16.
constexpr size_t kOutputMargin = 288;
// A literal takes at most 15 bits and a match at most 48 for 3 bytes, so a byte of output takes at
// most 2 of input. Past its goal a sprint takes at most 12 bytes more, and looks 8 ahead.
constexpr size_t kMostInputPerByte = 2;
constexpr size_t kInputMargin = 32;

// deflate_arm.S knows this layout and these numbers.
struct Sprint {
  const uint8_t* in;
  size_t bit;  // how many bits at `in` are used up
  uint8_t* out;
  const uint8_t* goal;
  const uint32_t* lengths;
  const uint32_t* distances;
};
enum class Stop : uint32_t { goal = 0, end_of_block = 1, corrupt = 2 };

constexpr uint32_t low_bits(uint64_t bits, unsigned count) {
  return static_cast<uint32_t>(bits) & ((uint32_t{1} << count) - 1);
}

// One literal, match or end of block.
struct Symbol {
  enum Kind { literal, match, end_of_block, invalid } kind;
  unsigned bits;   // how many it takes, at most 48
  unsigned value;  // the literal, or the match's length
  unsigned distance = 0;
};

template <class Meter>
[[gnu::always_inline]] inline Symbol read_symbol(uint64_t input, const uint32_t* lengths,
                                                 const uint32_t* distances, Meter& meter) {
  uint32_t entry = lengths[low_bits(input, LengthCode::kRootBits)];
  unsigned used = LengthCode::bits(entry);
  if (entry < LengthCode::kOther) return {Symbol::literal, used, entry & 0xff};

  if (entry < LengthCode::kShortMatch && (entry & LengthCode::kSubtable) != 0) [[unlikely]] {
    meter.count(Event::slow_path);
    entry = lengths[LengthCode::value(entry) + low_bits(input >> used, kLongestCode - used)];
    used += LengthCode::bits(entry);
    if (entry < LengthCode::kOther) return {Symbol::literal, used, entry & 0xff};
  }

  unsigned length = (entry + 4) & 0xff;
  if (entry < LengthCode::kShortMatch) {
    const unsigned extra = entry & 0xff;
    if (extra >= LengthCode::kEndOfBlock) [[unlikely]] {
      return {extra == LengthCode::kEndOfBlock ? Symbol::end_of_block : Symbol::invalid, used, 0};
    }
    length = LengthCode::value(entry) + low_bits(input >> used, extra);
    used += extra;
  }

  constexpr unsigned kRootBits = DistanceCode::kRootBits;
  entry = distances[low_bits(input >> used, kRootBits)];
  if (DistanceCode::least(entry) == 0) [[unlikely]] {
    if (DistanceCode::code_bits(entry) >= DistanceCode::kFirstLink) {
      meter.count(Event::slow_path);
      used += kRootBits;
      const unsigned subtable = DistanceCode::code_bits(entry) - DistanceCode::kFirstLink;
      entry = distances[(1 << kRootBits) + (subtable << (kLongestCode - kRootBits)) +
                        low_bits(input >> used, kLongestCode - kRootBits)];
    }
    if (DistanceCode::least(entry) == 0) {
      return {Symbol::invalid, used + DistanceCode::all_bits(entry), 0};
    }
  }
  const unsigned extra =
      low_bits(input >> used, DistanceCode::all_bits(entry)) >> DistanceCode::code_bits(entry);
  return {Symbol::match, used + DistanceCode::all_bits(entry), length,
          DistanceCode::least(entry) + extra};
}

// Copies a match in whole units, and so may write a little past its end.
template <class Unit>
inline void copy_in_units(uint8_t* out, const uint8_t* end, size_t distance) {
#ifdef __clang__
#pragma nounroll
#endif
  do {
    store(out, load<Unit>(out - distance));
    out += sizeof(Unit);
  } while (out < end);
}

inline void copy_match(uint8_t* out, size_t length, size_t distance) {
  const uint8_t* const end = out + length;
  if (distance >= 8) [[likely]] {
    copy_in_units<uint64_t>(out, end, distance);
  } else if (distance >= 4) {
    copy_in_units<uint32_t>(out, end, distance);
  } else if (distance == 1) {
    const uint64_t run = out[-1] * uint64_t{0x0101010101010101};
    for (; out < end; out += 8) store(out, run);
  } else {
    copy_in_units<uint8_t>(out, end, distance);
  }
}

template <class Meter>
Stop sprint_portably(Sprint& sprint, Meter& meter) {
  const Sprint start = sprint;
  size_t bit = start.bit;
  uint8_t* out = start.out;
  Stop stop = Stop::goal;
  while (out < start.goal) {
    const uint64_t input = load<uint64_t>(start.in + bit / 8) >> bit % 8;
    const Symbol symbol = read_symbol(input, start.lengths, start.distances, meter);
    bit += symbol.bits;
    if (symbol.kind == Symbol::literal) {
      meter.count(Event::literal);
      *out++ = symbol.value;
    } else if (symbol.kind == Symbol::match) {
      meter.count(Event::match);
      // A run of one byte is filled, which costs far less than a copy.
      if (symbol.value > 8 && symbol.distance > 1) {
        meter.count(Event::copy_round, (symbol.value + 15) / 16);
      }
      if (symbol.distance == 2 || symbol.distance == 3) meter.count(Event::copy_byte, symbol.value);
      meter.touch(out - symbol.distance, symbol.value, false);
      copy_match(out, symbol.value, symbol.distance);
      out += symbol.value;
    } else {
      stop = symbol.kind == Symbol::end_of_block ? Stop::end_of_block : Stop::corrupt;
      break;
    }
  }
  sprint.bit = bit;
  sprint.out = out;
  return stop;
}

}  // namespace piggy::decode::deflate
