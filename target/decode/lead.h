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
// A load may reach a word back before `read`, but then into bits that a sound stream does not use.
// A branch filter changes only what has been written, and tables lie in the workspace. Milestones
// are at most about 128 KiB of input apart, so the stream ends little more than that past the
// output, plus whatever its tail has grown by being packed.
//
// The tool finds the least such L with decode_portably, but an assembly loop may pause at other
// places than its twin. Both take one path through the stream, so each of its milestones lies
// between two of the twin's, and L + read >= written + kOverrun holds there too. If its next is at
// most kDrift of output further on, the rule holds for L + kDrift, which is the lead. So a decoder
// either passes the same milestones as its twin, or passes them that often.
#pragma once

#include <stddef.h>

namespace piggy::decode {

class LeadGauge {
 public:
  static constexpr size_t kDrift = 16 << 10;

  void pass(size_t read, size_t written) {
    if (written + kOverrun > read_ + lead_) lead_ = written + kOverrun - read_;
    read_ = read;
  }

  size_t lead() const { return lead_ + kDrift; }

 private:
  static constexpr size_t kOverrun = 64;  // zstd's is the longest, with 32

  size_t read_ = 0;
  size_t lead_ = 0;
};

}  // namespace piggy::decode
