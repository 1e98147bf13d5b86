// Buffers of a kernel's size. The fast codecs take little longer than the system does to hand out
// small pages for them, one fault at a time.
#pragma once

#include "base/bytes.h"

namespace piggy {

void prefer_huge_pages(uint8_t* memory, size_t size);

// For a job that is about to allocate that much in many pieces: they then come from huge pages, and
// what is freed is used again. It changes how the whole process allocates.
void prepare_heap(size_t size);

// A copy of `start` that can grow by `room` bytes in place. Unused room costs nothing.
Bytes large_buffer(ByteView start, size_t room = 0);

}  // namespace piggy
