// Takes the payload's checksum just ahead of the decoder, so that the two read it from RAM once.
//
// At each milestone the sum reaches at least what the decoder has read, and no decoder stores over
// input past its last milestone (decode/lead.h). So a sound payload is summed before it is covered,
// however rare the milestones. A damaged one may lead the decoder to cover input that has not been
// summed, which is only more damage.
#pragma once

#include "abi/checksum.h"
#include "stub/cpu.h"
#include "stub/range.h"

namespace piggy::stub {

class RunningCheck {
 public:
  // `part` is whole checksum blocks.
  explicit RunningCheck(const Range& part) : data_(pointer_to(part.start)), size_(part.size()) {}

  // The decoder's next step is taken to be as long as its last. If it is longer, the rest is summed
  // at the next milestone, when the decoder has just brought it into the cache.
  void pass(size_t read, size_t /*written*/) {
    sum_up_to(read + lower(read - last_read_, kFarthestAhead));
    last_read_ = read;
  }

  uint32_t finish() {
    sum_up_to(size_);
    return sum_;
  }

 private:
  // Input that is further ahead would leave the cache before the decoder came to it.
  static constexpr size_t kFarthestAhead = 16 * kKiB;

  void sum_up_to(size_t offset) {
    const size_t end = round_up(lower(offset, size_), abi::kChecksumBlock);
    if (end <= summed_) return;
    sum_ = piggy_checksum(data_ + summed_, end - summed_, sum_);
    summed_ = end;
  }

  const uint8_t* data_;
  size_t size_;
  size_t summed_ = 0;
  size_t last_read_ = 0;
  uint32_t sum_ = abi::kChecksumSeed;
};

}  // namespace piggy::stub
