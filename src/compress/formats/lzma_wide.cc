// LZMA with lc + lp over 4. The format allows up to 12 and the LZMA SDK writes it, but liblzma and
// the device's decoder keep their tables small and refuse it. Such streams are rare, so this
// decoder is plain rather than fast.
#include <algorithm>
#include <array>

#include "compress/formats/formats.h"
#include "compress/formats/liblzma.h"

namespace piggy::compress {
namespace {

// Of 2048, that the next bit is a zero.
struct Chance {
  uint16_t of_zero = 1024;
};

template <size_t kCount>
using Chances = std::array<Chance, kCount>;

class RangeDecoder {
 public:
  RangeDecoder(ByteView input, size_t start) : input_(input), next_(start) {
    for (int count = 0; count < 5; ++count) shift_in();
  }

  size_t position() const { return next_; }
  // An encoder ends by writing out the bottom of its interval.
  bool may_end() const { return code_ == 0; }

  unsigned bit(Chance& chance) {
    const uint32_t split = (range_ >> 11) * chance.of_zero;
    const bool is_one = code_ >= split;
    if (is_one) {
      code_ -= split;
      range_ -= split;
      chance.of_zero -= chance.of_zero >> 5;
    } else {
      range_ = split;
      chance.of_zero += (2048 - chance.of_zero) >> 5;
    }
    refill();
    return is_one ? 1 : 0;
  }

  uint32_t even_bits(unsigned count) {
    uint32_t value = 0;
    for (; count != 0; --count) {
      range_ >>= 1;
      const bool is_one = code_ >= range_;
      if (is_one) code_ -= range_;
      value = value * 2 + (is_one ? 1 : 0);
      refill();
    }
    return value;
  }

  // Each bit has a chance of its own for every path that leads to it.
  uint32_t highest_first(Chance* tree, unsigned count) {
    uint32_t path = 1;
    for (unsigned done = 0; done < count; ++done) path = path * 2 + bit(tree[path]);
    return path - (1U << count);
  }

  uint32_t lowest_first(Chance* tree, unsigned count) {
    const uint32_t reversed = highest_first(tree, count);
    uint32_t value = 0;
    for (unsigned done = 0; done < count; ++done) value = value * 2 + (reversed >> done & 1);
    return value;
  }

 private:
  void shift_in() {
    if (!input_.holds(next_, 1)) fail_cut(Codec::lzma, input_);
    code_ = code_ << 8 | input_.read<uint8_t>(next_++);
  }
  void refill() {
    if (range_ >= 1 << 24) return;
    range_ <<= 8;
    shift_in();
  }

  ByteView input_;
  size_t next_;
  uint32_t range_ = UINT32_MAX;
  uint32_t code_ = 0;
};

constexpr size_t kPhases = 16;
constexpr size_t kStates = 12;
constexpr unsigned kFirstStateAfterMatch = 7;
constexpr uint32_t kEndMarker = UINT32_MAX;

struct Lengths {
  Chance is_not_short, is_long;
  std::array<Chances<8>, kPhases> shortest, middle;
  Chances<256> longest;
};

class Decoder {
 public:
  Decoder(ByteView input, size_t start, Contexts contexts)
      : coder(input, start), contexts_(contexts), literals_(1U << (contexts.lc + contexts.lp)) {}

  // Appends a literal or a match. False for the end marker, or a distance that is too far.
  bool step() {
    const size_t phase = out.size() & ((1U << contexts_.pb) - 1);
    if (coder.bit(is_match_[state_][phase]) == 0) {
      out.push_back(literal());
      state_ = state_ < 4 ? 0 : state_ - (state_ < 10 ? 3 : 6);
      return true;
    }
    size_t length = coder.bit(is_repeat_[state_]) == 0 ? new_match(phase) : repeat(phase);
    if (recent_[0] >= out.size()) return false;
    for (; length != 0; --length) out.push_back(matched_byte());
    return true;
  }

  bool met_marker() const { return recent_[0] == kEndMarker; }

  RangeDecoder coder;
  Bytes out;

 private:
  uint8_t matched_byte() const { return out[out.size() - 1 - recent_[0]]; }

  uint8_t literal() {
    const unsigned before = out.empty() ? 0 : out.back();
    const size_t position = out.size() & ((1U << contexts_.lp) - 1);
    Chances<0x300>& table = literals_[position << contexts_.lc | before >> (8 - contexts_.lc)];
    // After a match, the byte that would have continued it is a context while the bits agree.
    bool agrees = state_ >= kFirstStateAfterMatch;
    const unsigned expected = agrees ? matched_byte() : 0;
    unsigned path = 1;
    for (int place = 7; place >= 0; --place) {
      const unsigned hint = expected >> place & 1;
      const unsigned bit = coder.bit(table[(agrees ? 0x100 << hint : 0) + path]);
      agrees = agrees && bit == hint;
      path = path * 2 + bit;
    }
    return path & 0xff;
  }

  size_t length_from(Lengths& lengths, size_t phase) {
    if (coder.bit(lengths.is_not_short) == 0) {
      return 2 + coder.highest_first(lengths.shortest[phase].data(), 3);
    }
    if (coder.bit(lengths.is_long) == 0) {
      return 10 + coder.highest_first(lengths.middle[phase].data(), 3);
    }
    return 18 + coder.highest_first(lengths.longest.data(), 8);
  }

  // Less one. Its slot gives its two highest bits and how many follow.
  uint32_t distance_for(size_t length) {
    const uint32_t slot = coder.highest_first(slots_[std::min<size_t>(length - 2, 3)].data(), 6);
    if (slot < 4) return slot;
    const unsigned count = slot / 2 - 1;
    const uint32_t top = (2 + slot % 2) << count;
    if (slot < near_bits_.size()) return top + coder.lowest_first(near_bits_[slot].data(), count);
    const uint32_t middle = coder.even_bits(count - 4) << 4;
    return top + middle + coder.lowest_first(far_bits_.data(), 4);
  }

  size_t new_match(size_t phase) {
    const size_t length = length_from(match_lengths_, phase);
    recent_ = {distance_for(length), recent_[0], recent_[1], recent_[2]};
    state_ = state_ < kFirstStateAfterMatch ? 7 : 10;
    return length;
  }

  size_t repeat(size_t phase) {
    size_t age = 0;
    while (age < 3 && coder.bit(is_older_[state_][age]) != 0) ++age;
    const bool is_one_byte = age == 0 && coder.bit(has_length_[state_][phase]) == 0;
    std::rotate(recent_.begin(), recent_.begin() + age, recent_.begin() + age + 1);
    state_ = state_ >= kFirstStateAfterMatch ? 11 : is_one_byte ? 9 : 8;
    return is_one_byte ? 1 : length_from(repeat_lengths_, phase);
  }

  Contexts contexts_;
  unsigned state_ = 0;
  std::array<uint32_t, 4> recent_ = {};
  std::vector<Chances<0x300>> literals_;
  std::array<Chances<kPhases>, kStates> is_match_, has_length_;
  Chances<kStates> is_repeat_;
  std::array<Chances<3>, kStates> is_older_;
  Lengths match_lengths_, repeat_lengths_;
  std::array<Chances<64>, 4> slots_;
  std::array<Chances<32>, 14> near_bits_;
  Chances<16> far_bits_;
};

}  // namespace

Unpacked decode_wide_lzma(ByteView input, size_t start, Contexts contexts,
                          std::optional<uint64_t> size, size_t limit) {
  Decoder decoder(input, start, contexts);
  // A stream that states its size may have the marker too.
  while (!(decoder.out.size() == size && decoder.coder.may_end()) && decoder.step()) {
    if (size && decoder.out.size() > *size) break;
    if (decoder.out.size() > limit) fail_over_limit(Codec::lzma, limit);
  }
  if (!decoder.coder.may_end() || (size ? decoder.out.size() != *size : !decoder.met_marker())) {
    fail_corrupt(Codec::lzma, input, 0, "it does not decode to its end");
  }
  return {std::move(decoder.out), decoder.coder.position()};
}

}  // namespace piggy::compress
