#include "compress/zlib.h"

#include <fmt/core.h>
#include <libdeflate.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "compress/formats/formats.h"

namespace piggy::compress {
namespace {

constexpr size_t kBestDeflateRatio = 1032;

// Nothing if the stream is damaged, or needs more room.
std::optional<Bytes> unpack_zlib_within(ByteView input, size_t room) {
  const auto decompressor = own(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  Bytes data(room);
  size_t size = 0;
  if (libdeflate_zlib_decompress(decompressor.get(), input.data(), input.size(), data.data(), room,
                                 &size) != LIBDEFLATE_SUCCESS) {
    return std::nullopt;
  }
  data.resize(size);
  return data;
}

}  // namespace

Bytes decompress_zlib(ByteView input, size_t size) {
  if (size > kMaxUnpackedSize) fail_over_limit(Codec::gzip, kMaxUnpackedSize);
  if (size / kBestDeflateRatio <= input.size()) {
    if (auto data = unpack_zlib_within(input, size); data && data->size() == size)
      return std::move(*data);
  }
  throw Error(fmt::format("the zlib stream at offset {:#x} does not unpack to its stated {} bytes",
                          input.origin(), size),
              "the file is damaged; copy or build it again");
}

Bytes decompress_zlib(ByteView input) {
  for (size_t ratio = 8; ratio < 4 * kBestDeflateRatio; ratio *= 4) {
    if (auto data =
            unpack_zlib_within(input, std::min<size_t>(ratio * input.size(), kMaxUnpackedSize)))
      return std::move(*data);
  }
  throw Error(fmt::format("the zlib stream at offset {:#x} does not unpack", input.origin()),
              "the file is damaged; copy or build it again");
}

}  // namespace piggy::compress
