// Data that is stored as it is.
#include "compress/formats/formats.h"

namespace piggy::compress {

bool starts_as_none(ByteView /*input*/) { return false; }

Bytes compress_none(ByteView input, const Options& options) {
  options.progress(input.size());
  return input.copy();
}

Unpacked decompress_none(ByteView input, size_t limit) {
  if (input.size() > limit) fail_over_limit(Codec::none, limit);
  return {input.copy(), input.size(), ""};
}

}  // namespace piggy::compress
