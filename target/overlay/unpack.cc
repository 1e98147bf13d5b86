// Packed images. They come through the read hook a piece at a time, so they need not be mapped.
#include "overlay/fetch.h"
#include "overlay/small_deflate.h"
#include "overlay/small_lz4.h"

namespace piggy::overlay {
namespace {

class Source {
 public:
  Source(const Row& row, Reader read)
      : read_(read), address_(row.load_address), unread_(row.stored_size) {}

  [[gnu::noinline]] uint32_t next() {
    if (at_ == sizeof buffer_) {
      const uint32_t size = unread_ < sizeof buffer_ ? unread_ : sizeof buffer_;
      if (failed_ || size == 0 || read_(buffer_ + at_ - size, address_, size) != 0) {
        failed_ = true;
        return 0;
      }
      at_ -= size;
      address_ += size;
      unread_ -= size;
    }
    return buffer_[at_++];
  }

  bool failed() const { return failed_; }
  int error() const {
    return failed_ && unread_ != 0 ? PIGGY_OVERLAY_READ_FAILED : PIGGY_OVERLAY_CORRUPT;
  }

 private:
  Reader read_;
  uint32_t address_;
  uint32_t unread_;
  uint32_t at_ = sizeof buffer_;
  bool failed_ = false;
  alignas(4) uint8_t buffer_[64];
};

// Not on the stack, where every thread would need room for it. Only one load runs at a time.
DeflateWorkspace deflate_workspace;

}  // namespace

extern "C" int __piggy_overlay_unpack_lz4(const Row& row, Reader read) {
  Source source(row, read);
  return unpack_lz4(source, start_of(row), row.size) ? PIGGY_OVERLAY_OK : source.error();
}

extern "C" int __piggy_overlay_unpack_deflate(const Row& row, Reader read) {
  Source source(row, read);
  SmallDeflate decoder(source, deflate_workspace);
  return decoder.unpack(start_of(row), row.size) ? PIGGY_OVERLAY_OK : source.error();
}

}  // namespace piggy::overlay
