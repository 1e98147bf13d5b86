// Where in a large file an image may start, judged by a magic number and the header around it.
#pragma once

#include <vector>

#include "base/bytes.h"

namespace piggy::image {

// Offsets in `file`, in rising order. Throws OverLimit for more than a million.
std::vector<size_t> find_leads(ByteView file, unsigned threads);

// By the header of an ELF file.
bool may_be_vmlinux(ByteView input);

// The size of the SquashFS that starts here and ends within `input`; 0 if there is none.
size_t size_of_squashfs(ByteView input);

}  // namespace piggy::image
