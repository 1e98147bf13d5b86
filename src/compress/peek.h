// The first bytes that a stream unpacks to, for a search that must pass over thousands of streams.
#pragma once

#include "compress/compress.h"

namespace piggy::compress {

// `size` bytes, with zeros past the end of the content; none if the stream is corrupt that early.
// Unset for a codec that has no quicker way than to unpack all.
std::optional<Bytes> peek(ByteView input, Codec codec, size_t size);

}  // namespace piggy::compress
