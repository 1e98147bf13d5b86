#include "base/pages.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>
#include <memory>

#include "base/limits.h"

namespace piggy {

void prefer_huge_pages(uint8_t* memory, size_t size) {
  constexpr size_t kHugePage = 2 * kMiB;
  const size_t before = -reinterpret_cast<uintptr_t>(memory) % kHugePage;
  if (size >= before + kHugePage) {
    madvise(memory + before, (size - before) / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

void prepare_heap(size_t size) {
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  const std::unique_ptr<uint8_t, decltype(&std::free)> room(
      static_cast<uint8_t*>(std::malloc(size)), std::free);
  if (room) prefer_huge_pages(room.get(), size);
}

Bytes large_buffer(ByteView start, size_t room) {
  Bytes buffer;
  buffer.reserve(start.size() + room);
  prefer_huge_pages(buffer.data(), buffer.capacity());
  append(buffer, start);
  return buffer;
}

}  // namespace piggy
