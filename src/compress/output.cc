#include <sys/mman.h>

#include <algorithm>

#include "compress/formats.h"

namespace piggy::compress {

// The fast codecs spend less time decoding than the system does handing out small pages.
void prefer_huge_pages(uint8_t* memory, size_t size) {
  constexpr size_t kHugePage = 2 * kMiB;
  const size_t before = -reinterpret_cast<uintptr_t>(memory) % kHugePage;
  if (size >= before + kHugePage) {
    madvise(memory + before, (size - before) / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

Bytes reserve_output(ByteView input, size_t limit) {
  constexpr size_t kAmpleRatio = 8;
  Bytes output;
  output.reserve(std::min({limit, kAmpleRatio * input.size(), size_t{256 * kMiB}}));
  prefer_huge_pages(output.data(), output.capacity());
  return output;
}

}  // namespace piggy::compress
