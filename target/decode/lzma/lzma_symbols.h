// The inner loop of LZMA, in C++. lzma_arm.S is its twin.
//
// A range decoder holds an interval, `range`, and the stream's place within it, `code`. A decision
// splits the interval in proportion to its probability and keeps the part that holds the code; when
// fewer than 24 bits are left, one more byte is shifted in. Decisions spell out symbols: a literal,
// a match with a new distance, or a match that repeats one of the last four distances.
#pragma once

#include "decode/decode.h"
#include "decode/lzma/lzma_model.h"
#include "decode/memory.h"

namespace piggy::decode::lzma {

constexpr uint32_t kSmallestRange = 1 << 24;

// Works on a copy of the range decoder, which stays in registers because all of this is inlined.
template <class Meter>
class SymbolDecoder {
 public:
  SymbolDecoder(Model& model, Meter& meter)
      : model_(model),
        meter_(meter),
        range_(model.range),
        code_(model.code),
        in_(model.in),
        out_(model.out),
        state_(model.state) {}

  // Decodes at least one symbol. If that is a literal, the caller has seen to it that there is
  // room.
  [[gnu::flatten]] Stop run() {
    Stop stop = Stop::paused;
    do {
      stop = symbol();
    } while (stop == Stop::paused && out_ < model_.pause && !starved_);
    model_.range = range_;
    model_.code = code_;
    model_.in = in_;
    model_.out = out_;
    model_.state = state_;
    return starved_ ? Stop::starved : stop;
  }

 private:
  [[gnu::always_inline]] void refill() {
    if (__builtin_expect(range_ >= kSmallestRange, 1)) return;
    meter_.count(Event::refill);
    range_ <<= 8;
    code_ <<= 8;
    if (in_ == model_.in_end) {
      starved_ = true;
    } else {
      code_ |= *in_++;
    }
  }

  // The probability moves a 32nd of the way towards what happened.
  [[gnu::always_inline]] uint32_t bit(Probability& probability) {
    meter_.count(Event::coded_bit);
    refill();
    const int32_t chance = probability;
    const uint32_t bound = (range_ >> 11) * chance;
    const bool one = code_ >= bound;
    range_ = one ? range_ - bound : bound;
    code_ = one ? code_ - bound : code_;
    probability = chance - ((one ? chance : chance - 2017) >> 5);
    return one;
  }

  [[gnu::always_inline]] uint32_t number(Probability* tree, uint32_t bits) {
    uint32_t node = 1;
    for (uint32_t i = 0; i < bits; ++i) node = 2 * node + bit(tree[node]);
    return node - (1 << bits);
  }

  [[gnu::always_inline]] uint32_t number_from_lowest_bit(Probability* tree, uint32_t bits) {
    uint32_t value = 0;
    for (uint32_t i = 0, node = 1; i < bits; ++i) {
      node = 2 * node + bit(tree[node]);
      value |= (node & 1) << i;
    }
    return value;
  }

  [[gnu::always_inline]] uint32_t even_bit() {
    meter_.count(Event::slow_path);
    refill();
    range_ >>= 1;
    const bool one = code_ >= range_;
    code_ = one ? code_ - range_ : code_;
    return one;
  }

  [[gnu::always_inline]] void literal(uint32_t position) {
    meter_.count(Event::literal);
    const uint32_t previous = position == 0 ? 0 : out_[-1];
    Probability* tree = model_.tables.literal +
                        ((position << 8 | previous) & model_.literal_mask) * model_.literal_stride;
    uint32_t node = 1;
    if (state_ < kLiteralStates) {
      node = number(tree, 8);
    } else {
      // The byte that would have continued the match picks the tree, until a bit differs from it.
      const uint8_t* const continued = out_ - model_.recent[0] - 1;
      meter_.touch(continued, 1, false);
      uint32_t expected = *continued;
      for (uint32_t agrees = 0x100; node < 0x100;) {
        expected <<= 1;
        const uint32_t one = bit(tree[agrees + (expected & agrees) + node]);
        node = 2 * node + one;
        agrees &= one != 0 ? expected : ~expected;
      }
    }
    *out_++ = node;
    state_ = state_ < 4 ? 0 : state_ < 10 ? state_ - 3 : state_ - 6;
  }

  [[gnu::always_inline]] uint32_t length(LengthTables& tables, uint32_t phase) {
    if (bit(tables.is_longer[0]) == 0) return 2 + number(tables.low[phase], 3);
    if (bit(tables.is_longer[1]) == 0) return 10 + number(tables.middle[phase], 3);
    return 18 + number(tables.high, 8);
  }

  // The slot gives a distance's two highest bits, and how many follow.
  [[gnu::always_inline]] uint32_t distance(uint32_t match_length) {
    Tables& tables = model_.tables;
    const uint32_t slot = number(tables.slot[match_length < 5 ? match_length - 2 : 3], 6);
    if (slot < 4) return slot;
    uint32_t bits = slot / 2 - 1;
    uint32_t high = 2 + slot % 2;
    if (slot < 14) return high << bits | number_from_lowest_bit(tables.near[slot - 4], bits);
    for (; bits > 4; --bits) high = 2 * high + even_bit();
    return high << 4 | number_from_lowest_bit(tables.alignment, 4);
  }

  [[gnu::always_inline]] void make_most_recent(uint32_t latest, uint32_t old_rank) {
    uint32_t* recent = model_.recent;
    if (old_rank > 2) recent[3] = recent[2];
    if (old_rank > 1) recent[2] = recent[1];
    recent[1] = recent[0];
    recent[0] = latest;
  }

  [[gnu::always_inline]] Stop copy(uint32_t count) {
    const uint32_t back = model_.recent[0];
    if (back >= static_cast<size_t>(out_ - model_.origin)) {
      return back == UINT32_MAX ? Stop::end_marker : Stop::bad_distance;
    }
    const size_t room = model_.out_end - out_;
    if (count > room) return Stop::overflow;
    const uint8_t* from = out_ - back - 1;
    meter_.touch(from, count, false);
    if (back >= 7 && room - count >= 8) {
      meter_.count(Event::copy_round, (count - 1) / 8);
      for (uint32_t i = 0; i < count; i += 8) store(out_ + i, load<uint64_t>(from + i));
    } else {
      meter_.count(Event::copy_byte, count);
      for (uint32_t i = 0; i < count; ++i) out_[i] = from[i];
    }
    out_ += count;
    return Stop::paused;
  }

  [[gnu::always_inline]] Stop symbol() {
    Tables& tables = model_.tables;
    const uint32_t position = out_ - model_.origin;
    const uint32_t phase = position & model_.position_mask;
    const uint32_t state = state_;
    const bool after_literal = state < kLiteralStates;
    if (bit(tables.by_position[phase].is_match[state]) == 0) {
      literal(position);
      return Stop::paused;
    }
    if (bit(tables.is_repeat[state]) == 0) {
      meter_.count(Event::match);
      state_ = after_literal ? 7 : 10;
      const uint32_t count = length(tables.match_length, phase);
      make_most_recent(distance(count), 3);
      return copy(count);
    }
    meter_.count(Event::repeat_match);
    uint32_t rank = 0;
    while (rank < 3 && bit(tables.is_older[rank][state]) != 0) ++rank;
    if (rank > 0) {
      make_most_recent(model_.recent[rank], rank);
    } else if (bit(tables.by_position[phase].is_long[state]) == 0) {
      state_ = after_literal ? 9 : 11;
      return copy(1);
    }
    state_ = after_literal ? 8 : 11;
    return copy(length(tables.repeat_length, phase));
  }

  Model& model_;
  Meter& meter_;
  uint32_t range_;
  uint32_t code_;
  const uint8_t* in_;
  uint8_t* out_;
  uint32_t state_;
  bool starved_ = false;
};

// The containers take one of these two loops.
template <class Meter>
struct PortableLoop {
  Stop operator()(Model& model) const { return SymbolDecoder(model, meter).run(); }
  Meter& meter;
};

extern "C" Stop piggy_lzma_symbols(Model*);

struct FastestLoop {
  Stop operator()(Model& model) const {
#ifdef __arm__
    return piggy_lzma_symbols(&model);
#else
    NoMeter meter;
    return SymbolDecoder(model, meter).run();
#endif
  }
};

}  // namespace piggy::decode::lzma
