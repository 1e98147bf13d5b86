// bzip2, which U-Boot can unpack and no stub does. It is here for images that others made, so it is
// not one of the codecs that options name.
#pragma once

#include "compress/compress.h"

namespace piggy::compress {

Bytes compress_bzip2(ByteView input);

// One stream; see decompress().
Unpacked decompress_bzip2(ByteView input, size_t limit = kMaxUnpackedSize);

}  // namespace piggy::compress
