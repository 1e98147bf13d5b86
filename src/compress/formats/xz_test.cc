#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <random>

#include "compress/formats/formats.h"
#include "support/scratch.h"

namespace piggy::compress::xz_test {
namespace {

using test::error_of;
using testing::HasSubstr;

// Random bytes, which hold calls of every kind, repeated with a period.
Bytes periodic(size_t size, size_t period) {
  std::minstd_rand random(1);
  Bytes bytes(size);
  for (size_t i = 0; i < size; ++i) bytes[i] = i < period ? random() >> 8 : bytes[i - period];
  return bytes;
}

Unpacked unpack(ByteView stream) { return decompress_xz(stream, kMaxUnpackedSize); }

Bytes unpacked_by_tool(ByteView stream) {
  const test::Scratch scratch;
  scratch.write("data.xz", stream);
  scratch.must("xz -d data.xz");
  return scratch.read("data");
}

Bytes packed_by_tool(ByteView data, const std::string& options) {
  const test::Scratch scratch;
  scratch.write("data", data);
  scratch.must("xz " + options + " data");
  return scratch.read("data.xz");
}

TEST(Xz, TheToolReadsEveryFilter) {
  for (const Filter filter : {Filter::none, Filter::arm, Filter::thumb, Filter::arm64}) {
    for (const size_t size : {0, 1, 5001, 70002}) {
      const Bytes data = periodic(size, 9000);
      const Bytes stream = compress_xz(data, {.filter = filter, .best = size == 5001});
      EXPECT_TRUE(unpacked_by_tool(stream) == data) << name_of(filter) << " " << size;
    }
  }
}

TEST(Xz, TheKernelGetsCrc32AndNoMoreDictionaryThanItNeeds) {
  EXPECT_EQ(unpack(compress_xz(periodic(40000, 10), {.filter = Filter::arm})).parameters,
            "CRC32, arm filter, 64 KiB dictionary");
  EXPECT_EQ(unpack(compress_xz(Bytes(9 << 20), {})).parameters, "CRC32, 8 MiB dictionary");
}

TEST(Xz, PiecesShareTheirHistoryOnAnyNumberOfThreads) {
  constexpr size_t kPeriod = 100000;
  const Bytes data = periodic((2 << 20) + 77, kPeriod);
  std::atomic<size_t> done = 0;
  const Bytes stream =
      compress_xz(data, {.threads = 3, .progress = [&](size_t more) { done += more; }});
  EXPECT_EQ(done, data.size());
  EXPECT_LT(stream.size(), kPeriod * 11 / 10);
  EXPECT_TRUE(stream == compress_xz(data, {.threads = 1}));
  EXPECT_TRUE(unpacked_by_tool(stream) == data);
}

TEST(Xz, APieceMayStartWithAStoredChunkOrALiteral) {
  for (const uint8_t mask : {0xff, 0xc3}) {
    Bytes data(2 << 20, 0xe1);
    const Bytes noise = periodic(200000, 200000);
    for (size_t i = 0; i < noise.size(); ++i) data[(1 << 20) - 99 + i] = noise[i] & mask;
    EXPECT_TRUE(unpacked_by_tool(compress_xz(data, {.filter = Filter::arm})) == data);
  }
}

TEST(Xz, ReadsBlocksAndStreamsThatFollowEachOther) {
  const Bytes data = periodic(9000, 500);
  Bytes streams = packed_by_tool(data, "--block-size=1000 --x86 --lzma2=preset=0");
  append(streams, packed_by_tool({}, "-0"));
  append(streams, Bytes(8));
  append(streams, packed_by_tool(data, "-0 --check=sha256"));
  const size_t size = streams.size();
  append(streams, Bytes{0, 0, 0, 0, 1});

  Bytes twice = data;
  append(twice, data);
  const Unpacked unpacked = decompress_xz(streams, twice.size());
  EXPECT_TRUE(unpacked.data == twice);
  EXPECT_EQ(unpacked.stream_size, size);
  EXPECT_EQ(unpacked.parameters, "CRC64, filter 0x04, 256 KiB dictionary, 3 streams");
  EXPECT_THAT(error_of([&] { decompress_xz(streams, twice.size() - 1); }),
              HasSubstr("more than the limit"));
}

TEST(Xz, RefusesEveryCutAndEveryChangedByte) {
  const Bytes stream = compress_xz(periodic(300, 30), {});
  for (size_t at = 0; at < stream.size(); ++at) {
    EXPECT_THAT(error_of([&] { unpack({stream.data(), at}); }), HasSubstr("cut short")) << at;
    Bytes changed = stream;
    changed[at] ^= 0x10;
    EXPECT_THAT(error_of([&] { unpack(changed); }), HasSubstr("the xz stream")) << at;
  }
}

}  // namespace
}  // namespace piggy::compress::xz_test
