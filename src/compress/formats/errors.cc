#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "compress/formats/formats.h"

namespace piggy::compress {

void fail_cut(Format format, ByteView input) {
  throw Error(fmt::format("the {} stream at offset {:#x} is cut short at {:#x}", format.name,
                          input.origin(), input.origin() + input.size()),
              "copy or build the file again");
}

void fail_corrupt(Format format, ByteView input, size_t offset, std::string_view cause) {
  throw Error(fmt::format("the {} stream is corrupt at or after offset {:#x}: {}", format.name,
                          input.origin() + offset, cause),
              "copy or build the file again");
}

void fail_over_limit(Format format, size_t limit) {
  throw OverLimit(fmt::format("the {} stream unpacks to more than the limit of {}", format.name,
                              human_size(limit)));
}

}  // namespace piggy::compress
