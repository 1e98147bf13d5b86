// How an image that is not packed is read, unless the program has a hook for that.
#include "overlay/fetch.h"

namespace piggy::overlay {

int copy_memory(void* to, uint32_t from, size_t size) {
  using Word [[gnu::may_alias]] = uint32_t;
  auto* out = static_cast<uint8_t*>(to);
  const auto* in = reinterpret_cast<const uint8_t*>(from);
  if (((reinterpret_cast<uintptr_t>(to) | from) & 3) == 0) {
    for (; size >= 4; size -= 4, in += 4, out += 4) {
      *reinterpret_cast<Word*>(out) = *reinterpret_cast<const Word*>(in);
    }
  }
  for (; size != 0; --size) *out++ = *in++;
  return 0;
}

}  // namespace piggy::overlay
