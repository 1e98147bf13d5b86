// zstd frames, against the standard tool.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <zstd.h>

#include <atomic>
#include <random>

#include "compress/formats/formats.h"
#include "support/scratch.h"

namespace piggy::compress::zstd_test {
namespace {

using test::error_of;
using testing::HasSubstr;

// Noise with copies at the three distances that a frame starts with, which a bad seam would
// confuse, and at others, which leave different ones behind.
Bytes near_copies(size_t size, uint32_t seed, std::initializer_list<size_t> distances) {
  std::mt19937 random(seed);
  Bytes data;
  while (data.size() < size) {
    do data.push_back(random());
    while (data.size() < 100 || random() % 4 != 0);
    const size_t distance = std::data(distances)[random() % distances.size()];
    for (size_t n = 100 + random() % 400; n > 0; --n) data.push_back(data[data.size() - distance]);
  }
  data.resize(size);
  return data;
}

Bytes sample(size_t size, uint32_t seed = 1) { return near_copies(size, seed, {1, 4, 8, 23, 90}); }

void expect_one_standard_frame(const Bytes& stream, const Bytes& data) {
  EXPECT_EQ(ZSTD_findFrameCompressedSize(stream.data(), stream.size()), stream.size());
  EXPECT_EQ(ZSTD_getFrameContentSize(stream.data(), stream.size()), data.size());
  const test::Scratch scratch;
  scratch.write("data", data);
  scratch.write("data.zst", stream);
  scratch.must("zstd -dc --memory=8MB <data.zst | cmp - data");
}

TEST(Zstd, WritesOneFrameInEveryDialect) {
  for (const size_t size : {0, 1, 300, 200'000}) {
    for (const Dialect dialect : {Dialect::kernel, Dialect::u_boot, Dialect::stub}) {
      for (const bool best : {false, true}) {
        const Bytes data = sample(size);
        expect_one_standard_frame(compress_zstd(data, {.dialect = dialect, .best = best}), data);
      }
    }
  }
}

TEST(Zstd, JoinsPiecesIntoTheSameFrameOnAnyThreadCount) {
  const Bytes data = sample(17 * kMiB);
  std::atomic<size_t> pieces = 0;
  std::atomic<size_t> done = 0;
  const Bytes stream = compress_zstd(data, {.threads = 3, .progress = [&](size_t size) {
                                              ++pieces;
                                              done += size;
                                            }});
  EXPECT_GE(pieces, 4);
  EXPECT_EQ(done, data.size());
  expect_one_standard_frame(stream, data);
  EXPECT_TRUE(stream == compress_zstd(data, {.threads = 1}));
}

TEST(Zstd, KeepsToItsWindowWhereThereIsNoSeam) {
  const Bytes data = near_copies(10 * kMiB, 2, {23, 90});
  expect_one_standard_frame(compress_zstd(data, {}), data);
}

TEST(Zstd, ReadsFramesInARowAndStopsAtOtherData) {
  const test::Scratch scratch;
  const Bytes data = sample(300'000);
  scratch.write("data", data);
  scratch.must(
      R"({ printf '\x53\x2a\x4d\x18\2\0\0\0ab'; zstd -c data; zstd --long=28 <data; } >z)");
  const Bytes stream = scratch.read("z");
  Bytes twice = data;
  append(twice, data);
  for (const Bytes& after : {Bytes(), Bytes(2), Bytes(512), Bytes(9, 0xff)}) {
    Bytes padded = stream;
    append(padded, after);
    const Unpacked unpacked = decompress_zstd(padded, twice.size());
    EXPECT_TRUE(unpacked.data == twice);
    EXPECT_EQ(unpacked.stream_size, stream.size());
    EXPECT_EQ(unpacked.parameters, "3 frames, 256 MiB window");
  }
}

TEST(Zstd, RefusesCutCorruptAndOversizedStreams) {
  const Bytes data = sample(5000);
  Bytes stream = compress_zstd(data, {});
  for (size_t size = 0; size < stream.size(); ++size) {
    EXPECT_THAT(error_of([&] { decompress_zstd(ByteView(stream.data(), size), kMiB); }),
                HasSubstr("is cut short"));
  }
  EXPECT_THAT(error_of([&] { decompress_zstd(stream, data.size() - 1); }),
              HasSubstr("more than the limit"));
  EXPECT_THAT(error_of([&] { decompress_zstd(Bytes(8), kMiB); }), HasSubstr("no frame starts"));
  stream.back() ^= 1;
  EXPECT_THAT(error_of([&] { decompress_zstd(stream, kMiB); }), HasSubstr("checksum"));
}

}  // namespace
}  // namespace piggy::compress::zstd_test
