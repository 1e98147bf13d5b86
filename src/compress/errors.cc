#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "compress/formats.h"

namespace piggy::compress {

void fail_cut(Codec codec, ByteView input) {
  throw Error(fmt::format("the {} stream at offset {:#x} is cut short at {:#x}", name_of(codec),
                          input.origin(), input.origin() + input.size()),
              "copy or build the file again");
}

void fail_corrupt(Codec codec, ByteView input, size_t offset, std::string_view cause) {
  throw Error(fmt::format("the {} stream is corrupt at or after offset {:#x}: {}", name_of(codec),
                          input.origin() + offset, cause),
              "copy or build the file again");
}

void fail_over_limit(Codec codec, size_t limit) {
  throw Error(fmt::format("the {} stream unpacks to more than the limit of {}", name_of(codec),
                          human_size(limit)));
}

}  // namespace piggy::compress
