#include "base/pages.h"

#include <sys/mman.h>

#include "base/limits.h"

namespace piggy {

void prefer_huge_pages(uint8_t* memory, size_t size) {
  constexpr size_t kHugePage = 2 * kMiB;
  const size_t before = -reinterpret_cast<uintptr_t>(memory) % kHugePage;
  if (size >= before + kHugePage) {
    madvise(memory + before, (size - before) / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

Bytes large_buffer(ByteView start, size_t room) {
  Bytes buffer;
  buffer.reserve(start.size() + room);
  prefer_huge_pages(buffer.data(), buffer.capacity());
  append(buffer, start);
  return buffer;
}

}  // namespace piggy
