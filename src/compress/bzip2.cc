#include "compress/bzip2.h"

#include <bzlib.h>
#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <new>

#include "compress/formats/formats.h"

namespace piggy::compress {
namespace {

constexpr std::string_view kName = "bzip2";
constexpr size_t kStep = 256 << 10;

// libbz2 does not write to its input, though its types would let it.
char* chars(const uint8_t* bytes) {
  return const_cast<char*>(reinterpret_cast<const char*>(bytes));
}

struct Bzip2Decoder : bz_stream {
  Bzip2Decoder() : bz_stream{} {
    if (BZ2_bzDecompressInit(this, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  Bzip2Decoder(const Bzip2Decoder&) = delete;
  Bzip2Decoder& operator=(const Bzip2Decoder&) = delete;
  ~Bzip2Decoder() { BZ2_bzDecompressEnd(this); }
};

}  // namespace

Bytes compress_bzip2(ByteView input) {
  constexpr int kLargestBlocks = 9;
  auto size = static_cast<unsigned>(input.size() + input.size() / 100 + 600);
  Bytes stream(size);
  if (BZ2_bzBuffToBuffCompress(chars(stream.data()), &size, chars(input.data()), input.size(),
                               kLargestBlocks, 0, 0) != BZ_OK) {
    throw Error("libbz2 could not compress the payload");
  }
  stream.resize(size);
  return stream;
}

Unpacked decompress_bzip2(ByteView input, size_t limit) {
  Bzip2Decoder decoder;
  decoder.next_in = chars(input.data());
  decoder.avail_in = std::min<size_t>(input.size(), UINT_MAX);
  Bytes data = reserve_output(input, limit);
  for (int result = BZ_OK; result != BZ_STREAM_END;) {
    const size_t room = std::min(kStep, limit - data.size()) + 1;
    data.resize(data.size() + room);
    decoder.next_out = chars(data.data() + data.size() - room);
    decoder.avail_out = room;
    result = BZ2_bzDecompress(&decoder);
    data.resize(data.size() - decoder.avail_out);
    if (data.size() > limit) fail_over_limit(kName, limit);
    if (result == BZ_MEM_ERROR) throw std::bad_alloc();
    if (result != BZ_OK && result != BZ_STREAM_END) {
      fail_corrupt(kName, input, 0,
                   fmt::format("decoding or a checksum failed by offset {:#x}",
                               input.origin() + decoder.total_in_lo32));
    }
    if (result == BZ_OK && decoder.avail_out != 0) fail_cut(kName, input);
  }
  return {std::move(data), decoder.total_in_lo32,
          fmt::format("blocks of {}00 kB, CRC-32", input.read<char>(3))};
}

}  // namespace piggy::compress
