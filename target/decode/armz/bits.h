// The bit reader. Its whole state is one number, the position, so taking bits never branches: each
// look loads the word that holds them. The position counts up to 0 from below, so its sign is the
// test of the bound, and the stream's padding lets a whole token pass between two tests.
#pragma once

#include "decode/armz/format.h"
#include "decode/memory.h"

namespace piggy::decode::armz {

// The assembly knows this layout.
struct Bits {
  const uint8_t* bound;  // aligned to a word
  int32_t position;

  const uint8_t* byte() const { return bound + (position >> 3); }
  bool is_past_bound() const { return position >= 0; }

  // At least 25 bits.
  uint32_t peek() const { return load<uint32_t>(byte()) >> (position & 7); }

  uint32_t take(unsigned count) {
    const uint32_t value = peek() & ((1U << count) - 1);
    position += count;
    return value;
  }

  // Moves the bound far enough for any block, but no nearer to `end` than the longest token: 87
  // bits, and the two words that a look may load. The position is not inside the padding.
  void set_bound(const uint8_t* end) {
    constexpr size_t kReach = 16 << 20, kLongestToken = 24;
    static_assert(kLongestToken + 4 < kPadding);
    const uint8_t* const at = byte();
    const size_t left = end - at - kLongestToken;
    bound = at + (left < kReach ? left : kReach);
    bound -= reinterpret_cast<uintptr_t>(bound) % 4;
    position = 8 * static_cast<int32_t>(at - bound) + (position & 7);
  }
};

// For headers, where a test of the bound on every read costs little. Past it, all reads give 0.
class CarefulBits {
 public:
  explicit CarefulBits(Bits& bits) : bits_(bits) {}

  bool has_failed() const { return bits_.is_past_bound(); }
  void fail() { bits_.position = 0; }

  [[gnu::noinline]] uint32_t take(unsigned count) {
    uint32_t value = 0;
    for (unsigned done = 0; done < count && !has_failed(); done += 16) {
      value |= bits_.take(count - done < 16 ? count - done : 16) << done;
    }
    return value;
  }

  // In as many bits as the largest value below `limit` needs.
  [[gnu::noinline]] uint32_t take_below(uint32_t limit) {
    return checked(take(limit > 1 ? 32 - __builtin_clz(limit - 1) : 0), limit);
  }

  // Elias's gamma code, less 1.
  [[gnu::noinline]] uint32_t take_gamma(uint32_t limit) {
    unsigned width = 0;
    while (width < 16 && take(1) == 0) ++width;
    return checked((1U << width) - 1 + take(width), limit);
  }

 private:
  uint32_t checked(uint32_t value, uint32_t limit) {
    if (value >= limit) fail();
    return has_failed() ? 0 : value;
  }

  Bits& bits_;
};

}  // namespace piggy::decode::armz
