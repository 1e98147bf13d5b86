#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <random>

#include "compress/formats/formats.h"
#include "support/scratch.h"

namespace piggy::compress::lz4_test {
namespace {

using test::error_of;
using testing::HasSubstr;

constexpr size_t kPiece = 512 << 10;
constexpr size_t kChunk = 8 << 20;

Bytes noise(size_t size, unsigned seed = 1) {
  std::minstd_rand random(seed);
  Bytes bytes(size);
  for (uint8_t& byte : bytes) byte = random() >> 8;
  return bytes;
}

// Phrases from a small stock, so that there are matches everywhere.
Bytes phrases(size_t size) {
  const Bytes stock = noise(20000);
  std::minstd_rand random(2);
  Bytes bytes;
  while (bytes.size() < size) append(bytes, {&stock[random() % 19000], 1 + random() % 400});
  bytes.resize(size);
  return bytes;
}

Bytes joined(std::initializer_list<ByteView> parts) {
  Bytes bytes;
  for (const ByteView part : parts) append(bytes, part);
  return bytes;
}

Bytes pack(ByteView input, Dialect dialect = Dialect::kernel) {
  return compress_lz4(input, {.codec = Codec::lz4, .dialect = dialect});
}

Unpacked unpack(ByteView stream) { return decompress_lz4(stream, kMaxUnpackedSize); }

Bytes through_tool(ByteView input, const std::string& options) {
  const test::Scratch scratch;
  scratch.write("in", input);
  scratch.must("lz4 -q " + options + " in out");
  return scratch.read("out");
}

TEST(Lz4, TheToolReadsEverySplice) {
  const Bytes inputs[] = {
      {},
      {7},
      phrases(kPiece),
      phrases(kPiece + 1),
      phrases(kPiece + 12),
      phrases(kPiece + 13),
      noise(kPiece + 100),
      joined({noise(kPiece), phrases(1000)}),
      joined({phrases(kPiece - 300), noise(kPiece + 600, 3), phrases(1000)}),
      Bytes(kChunk),
      joined({Bytes(kChunk - 5000), phrases(10000)}),
  };
  for (const Bytes& input : inputs) {
    for (const Dialect dialect : {Dialect::kernel, Dialect::u_boot}) {
      const Bytes stream = pack(input, dialect);
      EXPECT_TRUE(through_tool(stream, "-d") == input) << input.size();
      EXPECT_TRUE(unpack(stream).data == input) << input.size();
    }
  }
}

TEST(Lz4, TheKernelGetsChunksOfExactly8MiB) {
  const Bytes stream = pack(Bytes(kChunk + 1000));
  const ByteView view(stream);
  EXPECT_EQ(view.read<Le32>(0), 0x184c2102u);
  EXPECT_EQ(unpack(view.slice(0, 8 + view.read<Le32>(4))).data.size(), kChunk);
}

TEST(Lz4, UBootGetsIndependentBlocks) {
  EXPECT_EQ(unpack(pack(Bytes(5 << 20), Dialect::u_boot)).parameters,
            "frame, independent blocks of 4 MiB, content checksum");
}

TEST(Lz4, PiecesCostOnlyAFewBytes) {
  const Bytes input = phrases(4 * kPiece);
  EXPECT_LE(pack(input).size(), through_tool(input, "-l -9").size() + 4 * 16);
}

TEST(Lz4, BestIsSmaller) {
  const Bytes input = phrases(100000);
  const Bytes best = compress_lz4(input, {.best = true});
  EXPECT_LT(best.size(), pack(input).size());
  EXPECT_TRUE(unpack(best).data == input);
}

TEST(Lz4, ThreadsChangeNothingAndReportAllProgress) {
  const Bytes input = phrases(3 * kPiece + 5);
  std::atomic<size_t> done = 0;
  EXPECT_TRUE(compress_lz4(input, {.threads = 1}) ==
              compress_lz4(input, {.threads = 5, .progress = [&](size_t more) { done += more; }}));
  EXPECT_EQ(done, input.size());
}

TEST(Lz4, ReadsWhatTheToolWrites) {
  const Bytes input = phrases(300000);
  for (const char* options : {"-l", "-1", "-B4 -BD", "-B5 -BX --content-size", "--no-frame-crc"}) {
    EXPECT_TRUE(unpack(through_tool(input, options)).data == input) << options;
  }
  EXPECT_EQ(unpack(through_tool(input, "-B4 -BD --no-frame-crc")).parameters,
            "frame, linked blocks of 64 KiB");
}

TEST(Lz4, FindsTheEndBeforePaddingOrASizeWord) {
  for (const Bytes& input : {Bytes(), phrases(3000), Bytes(kChunk)}) {
    const Bytes size_word = bytes_of(Le32(input.size())).copy();
    for (const Dialect dialect : {Dialect::kernel, Dialect::u_boot}) {
      const Bytes stream = pack(input, dialect);
      for (const Bytes& tail : {Bytes(1), Bytes(512), Bytes(3, 0xff), Bytes(512, 0xff), size_word,
                                joined({size_word, noise(5000)})}) {
        const Unpacked unpacked = unpack(joined({stream, tail}));
        EXPECT_EQ(unpacked.stream_size, stream.size());
        EXPECT_TRUE(unpacked.data == input);
      }
    }
  }
}

TEST(Lz4, RefusesACutStream) {
  for (const Dialect dialect : {Dialect::kernel, Dialect::u_boot}) {
    const Bytes stream = pack(joined({phrases(200), phrases(200)}), dialect);
    for (size_t size = 0; size < stream.size(); ++size) {
      if (dialect == Dialect::kernel && size == 4) continue;  // an empty legacy stream
      EXPECT_THAT(error_of([&] { unpack({stream.data(), size}); }), HasSubstr("cut short")) << size;
    }
  }
}

TEST(Lz4, RefusesDamage) {
  EXPECT_THAT(error_of([] { unpack(noise(20)); }), HasSubstr("does not start with an LZ4 magic"));
  Bytes legacy = pack(Bytes(1000));
  legacy[11] = 0x40;  // the first distance
  EXPECT_THAT(error_of([&] { unpack(legacy); }), HasSubstr("0x4: a chunk does not unpack"));
  Bytes frame = pack(noise(1000), Dialect::u_boot);
  frame[500] ^= 1;
  EXPECT_THAT(error_of([&] { unpack(frame); }), HasSubstr("contentChecksum_invalid"));
}

TEST(Lz4, KeepsToTheLimit) {
  for (const Dialect dialect : {Dialect::kernel, Dialect::u_boot}) {
    const Bytes stream = pack(Bytes(5000), dialect);
    EXPECT_EQ(decompress_lz4(stream, 5000).data.size(), 5000u);
    EXPECT_THAT(error_of([&] { decompress_lz4(stream, 4999); }), HasSubstr("more than the limit"));
  }
}

}  // namespace
}  // namespace piggy::compress::lz4_test
