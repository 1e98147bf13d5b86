// Writes LZMA symbol by symbol, for streams that no encoder would choose or that are wrong on
// purpose. Each probability is looked up by name, so it shares no table layout with the decoders.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <utility>

#include "base/bytes.h"

namespace piggy::test {

class LzmaWriter {
 public:
  explicit LzmaWriter(uint32_t lc = 3, uint32_t lp = 0, uint32_t pb = 2)
      : lc_(lc), lp_(lp), pb_(pb) {}

  uint8_t properties() const { return (pb_ * 5 + lp_) * 9 + lc_; }
  const Bytes& output() const { return output_; }

  LzmaWriter& literal(uint8_t byte) {
    bit({'m', state_, phase()}, false);
    const uint32_t previous = output_.empty() ? 0 : output_.back();
    const uint32_t table = (output_.size() % (1 << lp_)) << 8 | previous >> (8 - lc_);
    const uint32_t expected = byte_at(recent_[0]);
    for (int i = 7; i >= 0; --i) {
      const bool agrees = state_ >= 7 && expected >> (i + 1) == uint32_t{byte} >> (i + 1);
      const uint32_t node = (0x100 | byte) >> (i + 1);
      bit({'l', table, agrees ? 1 + (expected >> i & 1) : 0, node}, byte >> i & 1);
    }
    output_.push_back(byte);
    state_ = state_ < 4 ? 0 : state_ < 10 ? state_ - 3 : state_ - 6;
    return *this;
  }

  LzmaWriter& match(uint32_t distance, uint32_t count) {
    new_distance(distance - 1, count);
    return copy(count);
  }

  // A count of 1 is only for rank 0.
  LzmaWriter& repeat(uint32_t rank, uint32_t count) {
    bit({'m', state_, phase()}, true);
    bit({'r', state_}, true);
    for (uint32_t i = 0; i <= std::min(rank, 2u); ++i) bit({'o', state_, i}, rank > i);
    if (rank == 0) bit({'s', state_, phase()}, count > 1);
    if (count > 1) length('R', count);
    std::rotate(recent_.begin(), recent_.begin() + rank, recent_.begin() + rank + 1);
    state_ = state_ >= 7 ? 11 : count > 1 ? 8 : 9;
    return copy(count);
  }

  LzmaWriter& end_marker() {
    new_distance(UINT32_MAX, 2);
    return *this;
  }

  // Bytes that reach the dictionary by another way, as those of a stored chunk do.
  void store(ByteView bytes) { append(output_, bytes); }

  // Ends the range coder and starts it afresh. The model carries on.
  Bytes flush() {
    range_ = UINT32_MAX;
    return std::exchange(low_, Bytes(5));
  }

 private:
  using Name = std::array<uint32_t, 4>;

  uint32_t phase() const { return output_.size() % (1 << pb_); }
  uint8_t byte_at(uint32_t back) const {
    return back < output_.size() ? output_[output_.size() - 1 - back] : 0;
  }

  LzmaWriter& copy(uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) output_.push_back(byte_at(recent_[0]));
    return *this;
  }

  // The stream is the bottom of the interval, as one long big-endian number.
  void narrow(uint64_t skipped, uint32_t range) {
    for (auto digit = low_.rbegin(); skipped != 0; ++digit, skipped >>= 8) {
      skipped += *digit;
      *digit = skipped;
    }
    for (range_ = range; range_ < 1 << 24; range_ <<= 8) low_.push_back(0);
  }

  void bit(const Name& name, bool one) {
    uint32_t& chance = chances_.try_emplace(name, 1024).first->second;
    const uint32_t bound = (range_ >> 11) * chance;
    narrow(one ? bound : 0, one ? range_ - bound : bound);
    chance = one ? chance - chance / 32 : chance + (2048 - chance) / 32;
  }

  void number(Name tree, uint32_t value, uint32_t bits, bool lowest_first = false) {
    tree[3] = 1;
    for (uint32_t i = 0; i < bits; ++i) {
      const bool one = value >> (lowest_first ? i : bits - 1 - i) & 1;
      bit(tree, one);
      tree[3] = 2 * tree[3] + one;
    }
  }

  void length(uint32_t kind, uint32_t count) {
    bit({kind, 0}, count >= 10);
    if (count < 10) return number({kind, 1, phase()}, count - 2, 3);
    bit({kind, 2}, count >= 18);
    if (count < 18) return number({kind, 3, phase()}, count - 10, 3);
    number({kind, 4}, count - 18, 8);
  }

  void new_distance(uint32_t back, uint32_t count) {
    bit({'m', state_, phase()}, true);
    bit({'r', state_}, false);
    length('M', count);
    const uint32_t bits = back < 4 ? 0 : std::bit_width(back) - 2;
    const uint32_t slot = 2 * bits + (back >> bits);
    number({'d', std::min(count, 5u)}, slot, 6);
    if (slot < 14) {
      number({'n', slot}, back, bits, true);
    } else {
      for (uint32_t i = bits - 1; i >= 4; --i) narrow((back >> i & 1) * (range_ / 2), range_ / 2);
      number({'a'}, back, 4, true);
    }
    recent_ = {back, recent_[0], recent_[1], recent_[2]};
    state_ = state_ < 7 ? 7 : 10;
  }

  uint32_t lc_;
  uint32_t lp_;
  uint32_t pb_;
  uint32_t state_ = 0;
  std::array<uint32_t, 4> recent_{};
  std::map<Name, uint32_t> chances_;
  Bytes output_;
  Bytes low_ = Bytes(5);
  uint32_t range_ = UINT32_MAX;
};

}  // namespace piggy::test
