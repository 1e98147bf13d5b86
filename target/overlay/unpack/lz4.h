// The decoder of a bare LZ4 block.
//
// In Thumb code, runs and matches are a few bytes long and start anywhere. The manager makes no
// unaligned accesses, so copying words would cost more than it saves.
#pragma once

#include "overlay/unpack/source.h"

namespace piggy::overlay {

template <class Source>
[[gnu::always_inline]] inline uint32_t lz4_length(Source& source, const uint8_t*& in,
                                                  uint32_t length) {
  if (length != 15) return length;
  uint32_t more;
  do {
    more = source.take(in);
    length += more;
  } while (more == 255);
  return length;
}

// True if the block fills the output exactly. It is less than 16 MiB, so no length wraps around.
template <class Source>
bool unpack_lz4(Source& source, uint8_t* const start, uint32_t size) {
  constexpr uint32_t kShortestMatch = 4;
  uint8_t* out = start;
  uint8_t* const end = start + size;
  for (const uint8_t* in = source.end();;) {
    const uint32_t token = source.take(in);
    uint32_t length = lz4_length(source, in, token >> 4);
    if (length > static_cast<uint32_t>(end - out)) return false;
    for (uint32_t part; __builtin_expect(length > (part = source.end() - in), 0); length -= part) {
      if (part != 0) copy_bytes(out, in, part);
      in = source.next_piece();
    }
    if (length != 0) copy_bytes(out, in, length);
    if (out == end) return source.made_up() == 0;

    uint32_t distance = source.take(in);
    distance |= source.take(in) << 8;
    length = lz4_length(source, in, token & 15) + kShortestMatch;
    if (distance - 1 >= static_cast<uint32_t>(out - start)) return false;
    if (length > static_cast<uint32_t>(end - out)) return false;
    const uint8_t* match = out - distance;
#pragma GCC unroll 4
    for (uint32_t i = 0; i < kShortestMatch; ++i) *out++ = *match++;
    if (length != kShortestMatch) copy_bytes(out, match, length - kShortestMatch);
  }
}

}  // namespace piggy::overlay
