#include "compress/peek.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include "compress/formats/formats.h"

namespace piggy::compress {
namespace {

// Each fills `head` as far as the content goes, and returns whether that much was sound.

// libdeflate cannot stop early, but leaves what it wrote before it ran out of room. It writes none
// of a stored block that does not fit.
bool peek_gzip(ByteView input, Bytes& head) {
  constexpr size_t kLargestStoredBlock = 64 * kKiB;
  const auto decoder = own(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  Bytes room(head.size() + kLargestStoredBlock);
  size_t size = 0;
  const libdeflate_result result = libdeflate_gzip_decompress(
      decoder.get(), input.data(), input.size(), room.data(), room.size(), &size);
  overwrite(head, 0, ByteView(room).slice(0, head.size()));
  return result != LIBDEFLATE_BAD_DATA;
}

bool peek_liblzma(ByteView input, Codec codec, Bytes& head) {
  lzma_stream coder = LZMA_STREAM_INIT;
  lzma_ret result = codec == Codec::xz ? lzma_stream_decoder(&coder, UINT64_MAX, 0)
                                       : lzma_alone_decoder(&coder, UINT64_MAX);
  coder.next_in = input.data();
  coder.avail_in = input.size();
  coder.next_out = head.data();
  coder.avail_out = head.size();
  while (result == LZMA_OK && coder.avail_out != 0) result = lzma_code(&coder, LZMA_RUN);
  lzma_end(&coder);
  return result == LZMA_OK || result == LZMA_STREAM_END;
}

bool peek_zstd(ByteView input, Bytes& head) {
  const auto decoder = own(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_inBuffer in = {input.data(), input.size(), 0};
  ZSTD_outBuffer out = {head.data(), head.size(), 0};
  return ZSTD_isError(ZSTD_decompressStream(decoder.get(), &out, &in)) == 0;
}

}  // namespace

std::optional<Bytes> peek(ByteView input, Codec codec, size_t size) {
  // A file's name, or empty blocks, may come first, but not without end.
  input = input.slice(0, std::min<size_t>(input.size(), size + 192 * kKiB));
  Bytes head(size);
  switch (codec) {
    case Codec::gzip: return peek_gzip(input, head) ? head : Bytes();
    case Codec::lzma:
    case Codec::xz: return peek_liblzma(input, codec, head) ? head : Bytes();
    case Codec::zstd: return peek_zstd(input, head) ? head : Bytes();
    default: return std::nullopt;
  }
}

}  // namespace piggy::compress
