// Milestones and heartbeats, for a decoder that can pause anywhere.
#pragma once

#include "decode/decode.h"

namespace piggy::decode {

class Pace {
 public:
  // The output from one milestone to the next. The input for it, which the stub reads first, stays
  // in a first-level cache until the decoder wants it.
  static constexpr size_t kStride = 8 << 10;
  // A hook may be slow, as when its watchdog is on a serial bus.
  static constexpr size_t kBetweenBeats = 256 << 10;

  explicit Pace(const Job& job) : job_(job) {}

  // Passes a milestone if one is due. Returns how much output may be made before the next, from 1
  // to kStride.
  size_t step(const uint8_t* read, const uint8_t* written) {
    const size_t size = written - job_.out;
    if (size >= next_milestone_) pass(read, size);
    return next_milestone_ - size;
  }

 private:
  [[gnu::noinline]] void pass(const uint8_t* read, size_t size) {
    next_milestone_ = size + kStride;
    job_.milestone(read, job_.out + size);
    if (size - last_beat_ < kBetweenBeats) return;
    last_beat_ = size;
    job_.beat();
  }

  const Job& job_;
  size_t next_milestone_ = 0;
  size_t last_beat_ = 0;
};

}  // namespace piggy::decode
