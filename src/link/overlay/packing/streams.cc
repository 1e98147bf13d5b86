#include "link/overlay/packing/streams.h"

#include <algorithm>

#include "compress/compress.h"

namespace piggy::link::overlay {

using abi::OverlayCodec;

std::string_view name_of(OverlayCodec codec) {
  return codec == OverlayCodec::lz4 ? "lz4" : codec == OverlayCodec::deflate ? "deflate" : "none";
}

// Fitted to Thumb code on a Cortex-M3, as bench/parts/unpacking.py measures it.
uint64_t instructions_to_load(OverlayCodec codec, uint32_t size) {
  const uint64_t bytes = size;
  if (codec == OverlayCodec::none) return 30 + bytes / 8;
  if (codec == OverlayCodec::lz4) return 100 + bytes * 7;
  const uint64_t tables = std::min<uint64_t>(13000 + bytes * 10, 23000);
  return tables + bytes * 37;
}

Bytes pack(ByteView image, OverlayCodec codec) {
  // The containers: gzip has a header and a trailer, and lz4 its magic and the size of each block.
  constexpr size_t kGzipHeader = 10, kGzipTrailer = 8, kLz4Header = 8;
  const bool is_lz4 = codec == OverlayCodec::lz4;
  const Bytes stream = compress::compress(
      image,
      {.codec = is_lz4 ? compress::Codec::lz4 : compress::Codec::gzip, .best = true, .threads = 1});
  if (!is_lz4) return {stream.begin() + kGzipHeader, stream.end() - kGzipTrailer};
  const ByteView block = ByteView(stream).from(kLz4Header);
  // More than one block: megabytes, which nobody loads a byte at a time.
  return ByteView(stream).read<Le32>(4) == block.size() ? block.copy() : image.copy();
}

}  // namespace piggy::link::overlay
