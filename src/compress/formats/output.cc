#include <algorithm>

#include "base/pages.h"
#include "compress/formats/formats.h"

namespace piggy::compress {

Bytes reserve_output(ByteView input, size_t limit) {
  constexpr size_t kAmpleRatio = 8;
  return large_buffer({}, std::min({limit, kAmpleRatio * input.size(), size_t{256 * kMiB}}));
}

}  // namespace piggy::compress
