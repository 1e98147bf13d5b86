// Undoes a branch filter behind a decoder, while the bytes are still in a cache.
//
// A match copies filtered bytes, so only those that no later match can reach may be changed: all
// but the last window of the output.
#pragma once

#include "decode/filter.h"

namespace piggy::decode {

// The window of a format whose matches may reach all earlier output.
constexpr size_t kWholeOutput = SIZE_MAX;

// `undo(size, start)` calls one of the unfilter functions on the output.
template <class Undo>
class TrailingUnfilter {
 public:
  TrailingUnfilter(size_t window, Undo undo) : window_(window), undo_(undo) {}

  void pass(size_t written) {
    if (written < window_ || written - window_ < done_ + kHalfword) return;
    const size_t end = (written - window_ - kHalfword) / kFilterGroup * kFilterGroup;
    undo_(end + kHalfword, done_);
    done_ = end;
  }

  void finish(size_t size) { undo_(size, done_); }

 private:
  // A Thumb call may start in the last halfword of one piece, and end in the first of the next.
  static constexpr size_t kHalfword = 2;

  size_t window_;
  Undo undo_;
  size_t done_ = 0;
};

}  // namespace piggy::decode
