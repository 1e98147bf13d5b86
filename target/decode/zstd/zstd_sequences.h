// Reading sequences. Each says: copy so many literals, then so many bytes from so far back.
//
// Its three numbers come from three state machines that share one bit stream. They are read a batch
// at a time and copied afterwards (zstd_copy.h). That way each loop fits ARM's registers, the
// buffers are checked once a batch, and a match's source is prefetched long before it is needed.
#pragma once

#include "decode/zstd/zstd_states.h"

namespace piggy::decode::zstd {

struct Sequence {
  uint32_t offset_value;  // 1 to 3 name a recent offset; the rest are the offset plus 3
  uint32_t literal_length;
  uint32_t match_length;
};

// In the order of their tables in a block.
enum Field : uint8_t { kLiteralLength, kOffset, kMatchLength, kFields };

// A state is fast if its length has no extra bits, its offset's bits fit a 32-bit load, and the
// bits to the three next states fit another (8 + 8 + 9).
constexpr Alphabet kAlphabets[kFields] = {
    {1, 36, 9, 0, 16, 8}, {1 + 512, 32, 8, 0, 26, 8}, {1 + 512 + 256, 53, 9, 3, 32, 9}};
constexpr size_t kStates = 1 + 512 + 256 + 512;

constexpr Distribution kPredefined[kFields] = {
    {6, 36, {4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1,  1,  2,  2,
             2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1}},
    {5, 29, {1, 1, 1, 1, 1, 1, 2, 2, 2, 1,  1,  1,  1,  1, 1,
             1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1}},
    {6, 53, {1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,  1,  1,  1,  1,  1,  1, 1,
             1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1}}};

// The extra bits of the slow length codes. Each code's range starts where the one before ends.
constexpr uint8_t kLiteralLengthBits[] = {1, 1, 1, 1,  2,  2,  3,  3,  4,  6,
                                          7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
constexpr uint8_t kMatchLengthBits[] = {1, 1, 1, 1,  2,  2,  3,  3,  4,  4, 5,
                                        7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

constexpr size_t kBatchSize = 128;

// The assembly reaches all of this from one pointer, to `states`.
struct SequenceTables {
  // By a state's value: the shortest length << 8 | the number of extra bits.
  uint32_t literal_lengths[64];
  uint32_t match_lengths[64];
  Sequence batch[kBatchSize];  // a short batch lies at the end
  State states[kStates];       // the first is 0, and reads as a sequence that ends the batch
  int8_t logs[kFields];        // -1 until the frame has set the table

  void prepare() {
    list_lengths(kAlphabets[kLiteralLength], kLiteralLengthBits, literal_lengths);
    list_lengths(kAlphabets[kMatchLength], kMatchLengthBits, match_lengths);
    states[0] = 0;
  }

 private:
  static void list_lengths(const Alphabet& alphabet, const uint8_t* slow_bits, uint32_t* list) {
    uint32_t length = alphabet.first_value;
    for (int code = 0; code < alphabet.symbols; ++code) {
      const int slow = code - alphabet.first_slow_symbol;
      const int bits = slow < 0 ? 0 : slow_bits[slow];
      list[code + alphabet.first_value] = length << 8 | bits;
      length += 1U << bits;
    }
  }
};

[[gnu::noinline]] inline bool read_sequence_tables(Span& block, SequenceTables& tables) {
  enum Mode : uint32_t { predefined, one_symbol, described, unchanged };
  if (block.size() == 0) return false;
  const uint32_t modes = block.take_number(1);
  if ((modes & 3) != 0) return false;
  for (int field = 0; field < kFields; ++field) {
    const Alphabet& alphabet = kAlphabets[field];
    const uint32_t mode = modes >> (6 - 2 * field) & 3;
    if (mode == unchanged) {
      if (tables.logs[field] < 0) return false;
    } else if (mode == one_symbol) {
      if (block.size() == 0 || *block.at >= alphabet.symbols) return false;
      tables.states[alphabet.first_state] =
          State{alphabet.first_state} << kBaseShift | alphabet.fields_of(block.take_number(1));
      tables.logs[field] = 0;
    } else {
      Distribution own;
      if (mode == described &&
          !read_distribution(block, alphabet.largest_log, alphabet.symbols, own)) {
        return false;
      }
      const Distribution& distribution = mode == predefined ? kPredefined[field] : own;
      build_states(distribution, alphabet, tables.states);
      tables.logs[field] = static_cast<int8_t>(distribution.log);
    }
  }
  return true;
}

// zstd_sequences_arm.S knows this layout.
struct SequenceReader {
  BackwardBits bits;
  State state[kFields];
  uintptr_t out;    // where the output will stand after the sequences read so far
  size_t literals;  // how many they take
};

// How many sequences can be read without a look at the ends of the input.
inline size_t sequences_clear_of_edges(const BackwardBits& bits, Span input) {
  constexpr size_t kLongestSequence = 16;  // bytes: 31 + 16 + 16 + 26 bits, rounded up generously
  constexpr size_t kWidestLoad = 8;
  const uint8_t* next = bits.stream.at + bits.left / 8;
  if (static_cast<size_t>(input.end - next) < kWidestLoad) return 0;
  return static_cast<size_t>(next - input.at) / kLongestSequence;
}

// `Bits` has read(count), for up to 25 bits.
template <class Bits>
[[gnu::always_inline]] inline Sequence read_any_sequence(const State (&state)[kFields],
                                                         const SequenceTables& tables, Bits& bits) {
  const auto length = [&](uint32_t range) { return (range >> 8) + bits.read(bit_count_of(range)); };
  const int code = static_cast<int>(value_of(state[kOffset]));
  const int low = smaller(code, 16);
  Sequence sequence;
  sequence.offset_value = 1U << code | bits.read(code - low) << low;
  sequence.offset_value |= bits.read(low);
  sequence.match_length = length(tables.match_lengths[value_of(state[kMatchLength])]);
  sequence.literal_length = length(tables.literal_lengths[value_of(state[kLiteralLength])]);
  return sequence;
}

template <class Bits>
[[gnu::always_inline]] inline void advance_states(State (&state)[kFields],
                                                  const SequenceTables& tables, Bits& bits) {
  const auto advance = [&](State& one) {
    one = tables.states[base_of(one) + bits.read(bit_count_of(one))];
  };
  advance(state[kLiteralLength]);
  advance(state[kMatchLength]);
  advance(state[kOffset]);
}

// A block's last sequence leads to no further states.
[[gnu::noinline]] inline void read_sequence_carefully(SequenceReader& reader,
                                                      SequenceTables& tables, bool last) {
  const Sequence sequence = read_any_sequence(reader.state, tables, reader.bits);
  if (!last) advance_states(reader.state, tables, reader.bits);
  tables.batch[kBatchSize - 1] = sequence;
  reader.out += sequence.literal_length + sequence.match_length;
  reader.literals += sequence.literal_length;
}

struct UncheckedBits {
  const uint8_t* stream;
  ptrdiff_t left;

  // The field is the low `count` bits of the result.
  Word skip(int count) {
    left -= count;
    return load<Word>(stream + (left >> 3)) >> (left & 7);
  }
  uint32_t read(int count) { return skip(count) & ~(~0U << count); }
};

// Fills the last `count` places of the batch.
template <class Meter>
[[gnu::noinline]] void read_batch_portably(SequenceReader& reader, SequenceTables& tables,
                                           size_t count, Meter& meter) {
  UncheckedBits bits = {reader.bits.stream.at, reader.bits.left};
  State state[kFields] = {reader.state[0], reader.state[1], reader.state[2]};
  uintptr_t out = reader.out;
  size_t literals = reader.literals;
  Sequence* const end = tables.batch + kBatchSize;
  for (Sequence* next = end - count; next != end; ++next) {
    Sequence sequence;
    const State sum = state[kLiteralLength] + state[kOffset] + state[kMatchLength];
    if (__builtin_expect((sum & 3 * kSlow) != 0, 0)) {
      meter.count(Event::slow_path);
      sequence = read_any_sequence(state, tables, bits);
      advance_states(state, tables, bits);
    } else {
      const int code = static_cast<int>(value_of(state[kOffset]));
      sequence.literal_length = value_of(state[kLiteralLength]);
      sequence.match_length = value_of(state[kMatchLength]);
      // One load of 64 bits holds the whole sequence.
      constexpr bool kOneLoad = kWordBits == 64;
      uint32_t extra = kOneLoad ? 0 : bits.skip(code);
      Word word = bits.skip(bit_count_of(sum) + (kOneLoad ? code : 0));
      const auto advance = [&](State& one) {
        const int width = bit_count_of(one);
        one = tables.states[base_of(one) + (word & ~(~0U << width))];
        word >>= width;
      };
      advance(state[kOffset]);
      advance(state[kMatchLength]);
      advance(state[kLiteralLength]);
      if (kOneLoad) extra = word;
      sequence.offset_value = (extra & ~(~0U << code)) - (~0U << code);
    }
    *next = sequence;
    literals += sequence.literal_length;
    out += sequence.literal_length;
    __builtin_prefetch(reinterpret_cast<const void*>(out - sequence.offset_value));
    out += sequence.match_length;
  }
  reader.bits.left = static_cast<int32_t>(bits.left);
  for (int field = 0; field < kFields; ++field) reader.state[field] = state[field];
  reader.out = out;
  reader.literals = literals;
}

}  // namespace piggy::decode::zstd
