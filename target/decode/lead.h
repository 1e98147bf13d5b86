// How far a stream must lie ahead of its own output for the two to share memory.
//
// Let the output start at 0 and the stream at L. A decoder passes milestones, (read, written), and
// promises that from one to the next
//
//   - it needs no byte of the stream before `read` of the first, and
//   - it stores nothing at or past `written` of the second, plus kOverrun for its wide copies.
//
// So no store meets a byte that is still needed, and no copy overlaps its source, if
//
//   L + read[i] >= written[i + 1] + kOverrun    for every i.
//
// The lead is the least such L. A load may reach a word back before `read`, but then into bits that
// a sound stream does not use. A branch filter changes only what has been written, and tables lie
// in the workspace. Milestones are at most about 256 KiB of input apart, so the stream ends no more
// than that past the output, plus whatever its tail has grown by being packed.
//
// The lead is that of decode_portably. An assembly loop may stop at other places than its twin, so
// it holds for a device only where there is none: on arm64.
#pragma once

#include <stddef.h>

namespace piggy::decode {

class LeadGauge {
 public:
  void pass(size_t read, size_t written) {
    if (written + kOverrun > read_ + lead_) lead_ = written + kOverrun - read_;
    read_ = read;
  }

  size_t lead() const { return lead_; }

 private:
  static constexpr size_t kOverrun = 64;  // zstd's is the longest, with 32

  size_t read_ = 0;
  size_t lead_ = 0;
};

}  // namespace piggy::decode
