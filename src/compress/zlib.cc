#include "compress/zlib.h"

#include <fmt/core.h>
#include <libdeflate.h>

#include <memory>
#include <new>

#include "base/error.h"
#include "compress/formats/formats.h"

namespace piggy::compress {

Bytes decompress_zlib(ByteView input, size_t size) {
  constexpr size_t kBestRatio = 1032;  // of deflate
  if (size > kMaxUnpackedSize) fail_over_limit(Codec::gzip, kMaxUnpackedSize);
  if (size / kBestRatio <= input.size()) {
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
        decompressor(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!decompressor) throw std::bad_alloc();
    Bytes data(size);
    if (libdeflate_zlib_decompress(decompressor.get(), input.data(), input.size(), data.data(),
                                   size, nullptr) == LIBDEFLATE_SUCCESS) {
      return data;
    }
  }
  throw Error(fmt::format("the zlib stream at offset {:#x} does not unpack to its stated {} bytes",
                          input.origin(), size),
              "the file is damaged; copy or build it again");
}

}  // namespace piggy::compress
