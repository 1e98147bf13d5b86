// Carrying out a batch of sequences.
//
// The caller has checked that the batch's literals exist and that its output fits, so only offsets
// are left to check. Most copies are a few bytes long, so the fast loop copies a fixed amount and
// lets the next copy overwrite the excess.
#pragma once

#include "decode/zstd/zstd_sequences.h"

namespace piggy::decode::zstd {

// zstd_copy_arm.S knows this layout.
struct Copier {
  uint8_t* out;
  const uint8_t* literals;
  uint32_t recent[3];     // offsets, the latest first
  const uint8_t* oldest;  // the start of the frame's output
};

// Returns the sequence's offset, which may be 0 in a corrupt stream.
inline uint32_t resolve_offset(const Sequence& sequence, uint32_t (&recent)[3]) {
  uint32_t offset = sequence.offset_value - 3;
  if (__builtin_expect(sequence.offset_value <= 3, 0)) {
    // After no literals the latest offset would only have made the match before longer.
    const uint32_t choice = sequence.offset_value - (sequence.literal_length != 0 ? 1 : 0);
    if (choice == 0) return recent[0];
    if (choice == 1) {
      offset = recent[1];
      recent[1] = recent[0];
      return recent[0] = offset;
    }
    offset = choice == 2 ? recent[2] : recent[0] - 1;
  }
  recent[2] = recent[1];
  recent[1] = recent[0];
  return recent[0] = offset;
}

// Copies forwards in rounds of kRound bytes, made of pieces of type Piece; at least one round.
template <class Piece, size_t kRound, class Meter>
[[gnu::always_inline]] inline void copy_in_rounds(uint8_t* to, const uint8_t* from, size_t size,
                                                  Meter& meter) {
  const auto round = [&] {
#pragma GCC unroll 4
    for (size_t i = 0; i < kRound; i += sizeof(Piece)) store(to + i, load<Piece>(from + i));
  };
  round();
  if (__builtin_expect(size <= kRound, 1)) return;
  const uint8_t* last = to + size - kRound;
  do {
    to += kRound;
    from += kRound;
    round();
    meter.count(Event::copy_round);
  } while (to < last);
}

template <class Meter>
[[gnu::always_inline]] inline void copy_match(uint8_t* to, size_t offset, size_t size,
                                              Meter& meter) {
  const uint8_t* from = to - offset;
  if (__builtin_expect(offset >= sizeof(Word), 1)) {
    copy_in_rounds<Word, 16>(to, from, size, meter);
  } else if (offset >= 4) {
    copy_in_rounds<uint32_t, 16>(to, from, size, meter);
  } else if (offset == 1) {
    const Word repeated = *from * (~Word{0} / 255);
    for (size_t i = 0; i < size; i += sizeof(Word)) store(to + i, repeated);
    meter.count(Event::copy_round, size / 16);
  } else {
    copy_in_rounds<uint8_t, 4>(to, from, size, meter);
  }
}

// Takes the last `count` sequences of the batch. Unless kExact, it may write up to kCopySlack bytes
// too many. False if an offset reaches outside the frame.
template <bool kExact, class Meter>
[[gnu::noinline]] bool copy_batch_portably(Copier& copier, const SequenceTables& tables,
                                           size_t count, Meter& meter) {
  Copier local = copier;
  const Sequence* const end = tables.batch + kBatchSize;
  for (const Sequence* next = end - count; next != end; ++next) {
    const Sequence sequence = *next;
    if (sequence.literal_length != 0) meter.touch(local.literals, sequence.literal_length, false);
    if constexpr (kExact) {
      __builtin_memcpy(local.out, local.literals, sequence.literal_length);
    } else {
      copy_in_rounds<Word, 8>(local.out, local.literals, sequence.literal_length, meter);
    }
    local.out += sequence.literal_length;
    local.literals += sequence.literal_length;

    meter.count(sequence.offset_value > 3 ? Event::match : Event::repeat_match);
    const size_t offset = resolve_offset(sequence, local.recent);
    if (offset - 1 >= static_cast<size_t>(local.out - local.oldest)) return false;
    meter.touch(local.out - offset, sequence.match_length, false);
    if constexpr (kExact) {
      copy_in_rounds<uint8_t, 1>(local.out, local.out - offset, sequence.match_length, meter);
    } else {
      copy_match(local.out, offset, sequence.match_length, meter);
    }
    local.out += sequence.match_length;
  }
  copier = local;
  return true;
}

}  // namespace piggy::decode::zstd
