// An LZ4 block decoder that is made for size. `Source` gives bytes with next(), and says with
// failed() that it has run out; from then on it gives zeros.
#pragma once

#include <stdint.h>

namespace piggy::overlay {

template <class Source>
uint32_t lz4_length(Source& source, uint32_t length) {
  if (length != 15) return length;
  uint32_t more;
  do {
    more = source.next();
    length += more;
  } while (more == 255);
  return length;
}

// True if the block fills the output exactly.
template <class Source>
bool unpack_lz4(Source& source, uint8_t* out, uint32_t size) {
  for (uint32_t at = 0;;) {
    const uint32_t token = source.next();
    uint32_t length = lz4_length(source, token >> 4);
    if (length > size - at) return false;
    for (; length != 0; --length) out[at++] = source.next();
    if (at == size) return !source.failed();

    uint32_t distance = source.next();
    distance |= source.next() << 8;
    length = lz4_length(source, token & 15) + 4;
    if (distance - 1 >= at || length > size - at) return false;
    for (; length != 0; --length, ++at) out[at] = out[at - distance];
  }
}

}  // namespace piggy::overlay
