// armz, piggy's own codec. docs/armz.md has its format.
#pragma once

#include "compress/compress.h"

namespace piggy::compress::armz {

// Uses the options' content, best, threads and progress. The caller verifies the stream.
Bytes encode(ByteView input, const Options& options);

}  // namespace piggy::compress::armz
