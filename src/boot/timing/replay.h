// Passes what a stub reads and writes through a model's caches, while its decoder runs on the host.
//
// A decoder reports only its scattered accesses. Its steady walks through the payload and the Image
// push lines out too, so before each report they are caught up with: the Image as far as it has
// been written, and the payload in proportion.
#pragma once

#include "base/bytes.h"
#include "boot/timing/caches.h"
#include "decode/decode.h"

namespace piggy::boot {

class Replay {
 public:
  // Fills `image`, into which the decoder is to write, with a mark that shows how far it has come.
  Replay(const CacheGeometry& geometry, ByteView payload, Bytes& image);

  // A meter for the decoder. It must not outlive this.
  decode::CountingMeter meter();
  void finish_decoding();

  // For further passes: through the Image, and through bytes that are not in the caches.
  void touch_image(size_t offset, size_t size, bool is_store);
  void read_elsewhere(size_t size);

  const Misses& misses() const { return caches_.misses(); }

 private:
  void touch(const uint8_t* at, size_t size, bool is_store);
  void walk_to(size_t written);

  Caches caches_;
  ByteView payload_, image_;
  size_t read_ = 0, written_ = 0;
  uintptr_t workspace_ = 0;  // any line of it
};

}  // namespace piggy::boot
