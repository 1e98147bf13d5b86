// A packed image comes through the read hook a piece at a time, so it need not be mapped.
#pragma once

#include <stdint.h>

namespace piggy::overlay {

// `Read` is like piggy_overlay_read. Past the stream's end, or once a read has failed, it makes up
// zeros. So a decoder needs no way out of its loops, and asks at its end whether it has used any.
template <class Read>
class Source {
 public:
  Source(Read read, uint32_t address, uint32_t size)
      : read_(read), address_(address), unread_(size) {}

  // The next piece runs from the result to end(), and is never empty. A decoder keeps its own
  // place in it, which can then stay in a register.
  [[gnu::noinline]] const uint8_t* next_piece() {
    // All pieces but the first start at a word, and so can be copied in bursts.
    uint32_t size = sizeof buffer_ - address_ % 4;
    if (size > unread_) size = unread_;
    if (size == 0 || made_up_ != 0 || read_(buffer_, address_, size) != 0) {
      ++made_up_;
      buffer_[0] = 0;
      size = 1;
    } else {
      address_ += size;
      unread_ -= size;
    }
    end_ = buffer_ + size;
    return buffer_;
  }
  // Before the first piece it is null.
  const uint8_t* end() const { return end_; }

  [[gnu::always_inline]] uint32_t take(const uint8_t*& at) {
    if (__builtin_expect(at == end_, 0)) at = next_piece();
    return *at++;
  }

  uint32_t made_up() const { return made_up_; }
  bool has_read_failed() const { return made_up_ != 0 && unread_ != 0; }

 private:
  const uint8_t* end_ = nullptr;
  Read read_;
  uint32_t address_;
  uint32_t unread_;
  uint32_t made_up_ = 0;
  alignas(4) uint8_t buffer_[64];
};

// Upwards and a byte at a time, so `from` may be just behind `to`. `size` is not 0. One index that
// counts up to zero makes it four instructions a byte on any core.
[[gnu::always_inline]] inline void copy_bytes(uint8_t*& to, const uint8_t*& from, uint32_t size) {
  to += size;
  from += size;
  intptr_t index = -static_cast<intptr_t>(size);
  do {
    asm("" : "+r"(index));  // or the compiler gives each pointer an index of its own
    to[index] = from[index];
  } while (++index != 0);
}

}  // namespace piggy::overlay
