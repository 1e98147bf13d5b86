// Bits, the lowest of each byte first.
#pragma once

#include <bit>

#include "base/bytes.h"

namespace piggy::compress::armz {

class BitWriter {
 public:
  // At most 32 bits, and none set above them.
  void put(uint32_t value, unsigned bits) {
    pending_ |= uint64_t{value} << count_;
    for (count_ += bits; count_ >= 8; count_ -= 8, pending_ >>= 8) bytes_.push_back(pending_);
  }

  // In as many bits as the largest value below `limit` needs.
  void put_below(uint32_t value, size_t limit) {
    put(value, limit > 1 ? std::bit_width(limit - 1) : 0);
  }

  // A number from 0 up: Elias's gamma code of one more.
  void put_gamma(uint32_t value) {
    const unsigned bits = std::bit_width(value + 1) - 1;
    put(1U << bits, bits + 1);
    put(value + 1 - (1U << bits), bits);
  }

  // Fills up the last byte, and appends.
  void put_bytes(ByteView bytes) {
    put(0, -count_ % 8);
    append(bytes_, bytes);
  }

  Bytes take() { return std::move(bytes_); }

 private:
  Bytes bytes_;
  uint64_t pending_ = 0;
  unsigned count_ = 0;
};

}  // namespace piggy::compress::armz
