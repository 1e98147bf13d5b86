// A block's literals: stored, one repeated byte, or Huffman-coded in one stream or four.
//
// They are all unpacked before the block's sequences, which then only copy.
#pragma once

#include "decode/zstd/zstd_states.h"

namespace piggy::decode::zstd {

constexpr size_t kLargestBlock = 128 * 1024;
// How far a wide copy may read or write beyond what it was asked for.
constexpr size_t kCopySlack = 32;
constexpr int kLongestCode = 11;

// Both are indexed by the next 11 bits. Two byte tables cost ARM one scaled load each, and nothing
// to unpack.
struct HuffmanTable {
  alignas(4) uint8_t lengths[1 << kLongestCode];
  alignas(4) uint8_t symbols[1 << kLongestCode];
};

struct Literals {
  HuffmanTable table;
  bool has_table;
  size_t size;
  uint8_t bytes[kLargestBlock + kCopySlack];
};

// A symbol of weight W > 0 has a share of 2^(W-1) in the code space.
struct Weights {
  static constexpr size_t kMostStated = 255;  // the last symbol's is implied
  size_t count;
  uint8_t of[kMostStated + 1];
};

// Two states take turns on one stream, until it runs dry.
inline bool read_coded_weights(Span in, Weights& weights) {
  constexpr int kLog = 6;
  constexpr Alphabet kAlphabet = {0, kLongestCode + 1, kLog, 0, kLongestCode + 1, kLog};
  Distribution distribution;
  BackwardBits bits;
  if (!read_distribution(in, kLog, kAlphabet.symbols, distribution) || !bits.open(in)) return false;
  State states[1 << kLog];
  build_states(distribution, kAlphabet, states);

  State current = states[bits.read(distribution.log)];
  State other = states[bits.read(distribution.log)];
  if (bits.left < 0) return false;
  size_t count = 0;
  while (bits.left >= 0) {
    if (count + 2 > Weights::kMostStated) return false;
    weights.of[count++] = value_of(current);
    const State next = next_state(states, current, bits);
    current = other;
    other = next;
  }
  weights.of[count] = value_of(current);
  weights.count = count + 1;
  return true;
}

inline bool read_weights(Span& in, Weights& weights) {
  if (in.size() == 0) return false;
  const size_t header = in.take_number(1);
  if (header < 128) return header <= in.size() && read_coded_weights(in.take(header), weights);

  weights.count = header - 127;
  const size_t size = (weights.count + 1) / 2;
  if (size > in.size()) return false;
  for (size_t i = 0; i < size; ++i) {
    const uint32_t pair = in.take_number(1);
    weights.of[2 * i] = pair >> 4;
    weights.of[2 * i + 1] = pair & 15;
  }
  return true;
}

// Codes are dealt from the longest to the shortest, so each range is aligned to its size.
[[gnu::noinline]] inline bool read_huffman_table(Span& in, HuffmanTable& table) {
  Weights weights;
  if (!read_weights(in, weights)) return false;
  uint32_t symbols_of_weight[16] = {};
  for (size_t i = 0; i < weights.count; ++i) ++symbols_of_weight[weights.of[i]];
  uint32_t total = 0;
  for (int weight = 1; weight < 16; ++weight) total += symbols_of_weight[weight] << (weight - 1);
  if (total == 0 || total >= 1U << kLongestCode) return false;

  const int longest = floor_log2(total) + 1;
  const uint32_t rest = (1U << longest) - total;
  if ((rest & (rest - 1)) != 0) return false;
  weights.of[weights.count] = floor_log2(rest) + 1;
  ++symbols_of_weight[weights.of[weights.count]];

  const int scale = kLongestCode - longest;
  uint32_t next_code[kLongestCode + 1];
  uint32_t code = 0;
  for (int weight = 1; weight <= longest; ++weight) {
    const uint32_t size = symbols_of_weight[weight] << (weight - 1 + scale);
    __builtin_memset(table.lengths + code, longest + 1 - weight, size);
    next_code[weight] = code;
    code += size;
  }
  for (uint32_t symbol = 0; symbol <= weights.count; ++symbol) {
    const int weight = weights.of[symbol];
    if (weight == 0) continue;
    const uint32_t size = 1U << (weight - 1 + scale);
    uint8_t* range = table.symbols + next_code[weight];
    next_code[weight] += size;
    if (size < 4) {
      range[0] = range[size - 1] = symbol;
      continue;
    }
    for (uint32_t i = 0; i < size; i += 4) {
      __builtin_memset(__builtin_assume_aligned(range + i, 4), static_cast<int>(symbol), 4);
    }
  }
  return true;
}

// Two streams that are decoded side by side, so that one's loads hide the other's.
struct StreamPair {
  const uint8_t* top;  // the last word of the later stream
  uint32_t used[2];    // bits, counted back from the end of that word
  uint8_t* out[2];
};
constexpr size_t kLiteralsInRound = 2 * (kBitsInLoad / kLongestCode);  // from each stream

inline void decode_rounds_portably(StreamPair& pair, const HuffmanTable& table, size_t rounds) {
  StreamPair local = pair;
  for (size_t loads = 2 * rounds; loads > 0; --loads) {
    Word bits[2];
    for (int s = 0; s < 2; ++s) {
      bits[s] = load<Word>(local.top - local.used[s] / 8) << local.used[s] % 8;
    }
#pragma GCC unroll 10
    for (size_t i = 0; i < kLiteralsInRound; ++i) {
      const size_t s = i % 2;
      const Word code = bits[s] >> (kWordBits - kLongestCode);
      const uint8_t length = table.lengths[code];
      *local.out[s]++ = table.symbols[code];
      bits[s] <<= length;
      local.used[s] += length;
    }
  }
  pair = local;
}

struct HuffmanStream {
  BackwardBits bits;
  uint8_t* out;
  size_t count;
};

// Decodes the bulk of two streams. `later` lies after `earlier` and has no more literals. A load
// may reach back before its stream, but never before `input`.
template <class Loops>
void decode_pair(HuffmanStream& earlier, HuffmanStream& later, const HuffmanTable& table,
                 const uint8_t* input) {
  constexpr size_t kBytesInRound = 2 * sizeof(Word);
  const uint8_t* end = later.bits.stream.end;
  const auto earlier_bits = static_cast<int32_t>(8 * (end - earlier.bits.stream.at));
  const auto later_bits = static_cast<int32_t>(8 * later.bits.stream.size());
  while (earlier.bits.left >= 0 && later.bits.left >= 0) {
    const size_t room = earlier.bits.stream.at - input + earlier.bits.left / 8;
    if (room < sizeof(Word)) return;
    const size_t rounds =
        smaller(later.count / kLiteralsInRound, (room - sizeof(Word)) / kBytesInRound);
    if (rounds == 0) return;
    StreamPair pair = {end - sizeof(Word),
                       {static_cast<uint32_t>(earlier_bits - earlier.bits.left),
                        static_cast<uint32_t>(later_bits - later.bits.left)},
                       {earlier.out, later.out}};
    Loops::decode_rounds(pair, table, rounds);
    earlier.bits.left = earlier_bits - static_cast<int32_t>(pair.used[0]);
    later.bits.left = later_bits - static_cast<int32_t>(pair.used[1]);
    earlier.out = pair.out[0];
    later.out = pair.out[1];
    earlier.count -= rounds * kLiteralsInRound;
    later.count -= rounds * kLiteralsInRound;
  }
}

[[gnu::noinline]] inline bool finish_stream(HuffmanStream stream, const HuffmanTable& table) {
  for (size_t i = 0; i < stream.count; ++i) {
    const uint32_t code = stream.bits.peek(kLongestCode);
    stream.out[i] = table.symbols[code];
    stream.bits.left -= table.lengths[code];
  }
  return stream.bits.left == 0;
}

template <class Loops>
bool decode_four_streams(Span in, const uint8_t* input, Literals& literals) {
  constexpr size_t kJumpTableSize = 6;
  const size_t share = (literals.size + 3) / 4;
  if (in.size() < kJumpTableSize || 3 * share > literals.size) return false;
  Span sizes = in.take(kJumpTableSize);
  HuffmanStream streams[4];
  for (size_t i = 0; i < 4; ++i) {
    const size_t size = i < 3 ? sizes.take_number(2) : in.size();
    if (size > in.size() || !streams[i].bits.open(in.take(size))) return false;
    streams[i].out = literals.bytes + i * share;
    streams[i].count = i < 3 ? share : literals.size - 3 * share;
  }
  for (size_t i = 0; i < 4; i += 2) {
    decode_pair<Loops>(streams[i], streams[i + 1], literals.table, input);
    if (!finish_stream(streams[i], literals.table)) return false;
    if (!finish_stream(streams[i + 1], literals.table)) return false;
  }
  return true;
}

template <class Loops, class Meter>
[[gnu::noinline]] bool read_literals(Span& block, const uint8_t* input, Literals& literals,
                                     Meter& meter) {
  enum Kind : uint32_t { stored, repeated, with_new_table, with_old_table };
  const uint32_t kind = block.bits_at(0, 2);
  const int format = static_cast<int>(block.bits_at(2, 2));

  if (kind == stored || kind == repeated) {
    const size_t header_size = format % 2 == 0 ? 1 : format / 2 + 2;
    if (header_size > block.size()) return false;
    literals.size = block.take_number(header_size) >> (header_size == 1 ? 3 : 4);
    const size_t size = kind == stored ? literals.size : 1;
    if (literals.size > kLargestBlock || size > block.size()) return false;
    const uint8_t* bytes = block.take(size).at;
    if (kind == stored) __builtin_memcpy(literals.bytes, bytes, literals.size);
    if (kind == repeated) __builtin_memset(literals.bytes, *bytes, literals.size);
    meter.count(Event::copy_round, literals.size / 16);
    return true;
  }

  const int width = format == 0 ? 10 : 6 + 4 * format;
  const size_t header_size = (4 + 2 * width) / 8;
  const size_t size = block.bits_at(4 + width, width);
  literals.size = block.bits_at(4, width);
  if (header_size + size > block.size() || literals.size > kLargestBlock) return false;
  block.take(header_size);
  Span in = block.take(size);
  if (kind == with_new_table) literals.has_table = read_huffman_table(in, literals.table);
  if (!literals.has_table) return false;
  meter.count(Event::literal, literals.size);
  if (format != 0) return decode_four_streams<Loops>(in, input, literals);

  HuffmanStream stream = {{}, literals.bytes, literals.size};
  return stream.bits.open(in) && finish_stream(stream, literals.table);
}

}  // namespace piggy::decode::zstd
