// The zlib container, in which compilers store debug information.
#pragma once

#include "base/bytes.h"

namespace piggy::compress {

// Throws unless the stream is sound and unpacks to exactly `size` bytes.
Bytes decompress_zlib(ByteView input, size_t size);

// The same where no size is stated.
Bytes decompress_zlib(ByteView input);

}  // namespace piggy::compress
