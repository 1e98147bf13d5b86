#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <random>

#include "compress/formats/formats.h"
#include "support/scratch.h"

namespace piggy::compress::lzo_test {
namespace {

using test::error_of;
using testing::HasSubstr;

constexpr size_t kBlock = 256 << 10;
constexpr size_t kHeaderSize = 38;

// Random bytes from an alphabet of `letters`.
Bytes text(size_t size, unsigned letters = 20) {
  std::minstd_rand random(1);
  Bytes bytes(size);
  for (uint8_t& byte : bytes) byte = (random() >> 8) % letters;
  return bytes;
}

Bytes pack(ByteView input) { return compress_lzo(input, {}); }
Unpacked unpack(ByteView stream) { return decompress_lzo(stream, kMaxUnpackedSize); }

Bytes through_tool(ByteView input, const std::string& options) {
  const test::Scratch scratch;
  scratch.write("in", input);
  scratch.must("lzop -c " + options + " in > out");
  return scratch.read("out");
}

TEST(Lzo, TheToolReadsIt) {
  for (const Bytes& input :
       {Bytes(), Bytes(1), text(kBlock), text(kBlock + 1), text(5000, 256), Bytes(3 * kBlock)}) {
    const Bytes stream = pack(input);
    EXPECT_TRUE(through_tool(stream, "-d") == input) << input.size();
    EXPECT_TRUE(unpack(stream).data == input) << input.size();
  }
}

TEST(Lzo, TheKernelGetsSmallBlocksWithOneChecksumAndNoTime) {
  const Bytes stream = pack(text(kBlock + 1, 256));
  const ByteView view(stream);
  EXPECT_EQ(view.read<Be64>(25), 0u);
  EXPECT_EQ(view.read<Be32>(kHeaderSize), kBlock);
  EXPECT_EQ(stream.size(), kHeaderSize + 12 + kBlock + 12 + 1 + 4);
  EXPECT_EQ(unpack(stream).parameters, "lzop container, LZO1X-999, blocks up to 256 KiB, Adler-32");
}

TEST(Lzo, BestIsNoLargerThanTheToolsBest) {
  const Bytes input = text(30000, 3);
  const Bytes best = compress_lzo(input, {.best = true});
  EXPECT_LE(best.size(), through_tool(input, "-9").size());
  EXPECT_TRUE(unpack(best).data == input);
}

TEST(Lzo, ThreadsChangeNothingAndReportAllProgress) {
  const Bytes input = text(2 * kBlock + 5);
  std::atomic<size_t> done = 0;
  EXPECT_TRUE(compress_lzo(input, {.threads = 1}) ==
              compress_lzo(input, {.threads = 5, .progress = [&](size_t more) { done += more; }}));
  EXPECT_EQ(done, input.size());
}

TEST(Lzo, ReadsWhatTheToolWrites) {
  const Bytes input = text(kBlock + 3000, 4);
  for (const char* options :
       {"-1", "-3", "-7", "--crc32", "-F", "-CC", "--crc32 -CC", "--filter=1", "--filter=4"}) {
    EXPECT_TRUE(unpack(through_tool(input, options)).data == input) << options;
  }
}

TEST(Lzo, IgnoresWhatFollows) {
  Bytes stream = pack(text(1000));
  const size_t size = stream.size();
  append(stream, text(50, 256));
  EXPECT_EQ(unpack(stream).stream_size, size);
}

TEST(Lzo, RefusesACutStream) {
  const Bytes stream = pack(text(300, 3));
  for (size_t size = 0; size < stream.size(); ++size) {
    EXPECT_THAT(error_of([&] { unpack({stream.data(), size}); }), HasSubstr("cut short")) << size;
  }
}

TEST(Lzo, NeverGivesWrongDataForADamagedByte) {
  const Bytes input = text(300, 3);
  const Bytes stream = pack(input);
  for (size_t i = 0; i < stream.size(); ++i) {
    Bytes damaged = stream;
    damaged[i] ^= 0x10;
    const std::string error = error_of([&] { EXPECT_EQ(unpack(damaged).data, input) << i; });
    if (i < kHeaderSize + 12) {
      EXPECT_THAT(error, HasSubstr("the lzo stream")) << i;
    }
  }
}

TEST(Lzo, KeepsToTheLimit) {
  const Bytes stream = pack(Bytes(kBlock + 10));
  EXPECT_EQ(decompress_lzo(stream, kBlock + 10).data.size(), kBlock + 10);
  EXPECT_THAT(error_of([&] { decompress_lzo(stream, kBlock + 9); }),
              HasSubstr("more than the limit"));
}

}  // namespace
}  // namespace piggy::compress::lzo_test
