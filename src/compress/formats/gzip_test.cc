#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <random>

#include "compress/formats/formats.h"
#include "support/scratch.h"

namespace piggy::compress::gzip_test {
namespace {

using namespace std::string_view_literals;
using testing::HasSubstr;

constexpr size_t kMiB = 1 << 20;

Bytes noise(size_t size, unsigned alphabet, uint32_t seed) {
  std::minstd_rand random(seed);
  Bytes data(size);
  for (uint8_t& byte : data) byte = random() % alphabet;
  return data;
}

// Quick to pack, and its streams end at all sorts of bit positions.
Bytes sparse(size_t size, uint32_t seed) {
  Bytes data(size);
  for (size_t at = 0; at + 500 <= size; at += 50'000) overwrite(data, at, noise(500, 20, ++seed));
  return data;
}

std::string error_of(ByteView stream, size_t limit = kMiB) {
  return test::error_of([&] { decompress_gzip(stream, limit); });
}

TEST(Gzip, GnuGzipReadsItAndItIsOneMember) {
  const test::Scratch scratch;
  for (const Bytes& data : {Bytes(), Bytes{7}, sparse(kMiB, 1), sparse(20 * kMiB + 3, 1),
                            noise(2 * kMiB + 1, 256, 1)}) {
    const Bytes stream = compress_gzip(data, {});
    scratch.write("data", data);
    scratch.write("data.gz", stream);
    scratch.must("gzip -dc data.gz >back && cmp back data");
    const Unpacked unpacked = decompress_gzip(stream, data.size());
    EXPECT_TRUE(unpacked.data == data);
    EXPECT_EQ(unpacked.parameters, "one member");
    EXPECT_EQ(unpacked.stream_size, stream.size());
  }
}

TEST(Gzip, IsTheSameOnAnyNumberOfThreadsAndReportsAllProgress) {
  const Bytes data = sparse(3 * kMiB + 1, 1);
  std::atomic<size_t> done = 0;
  const Bytes stream =
      compress_gzip(data, {.threads = 3, .progress = [&](size_t size) { done += size; }});
  EXPECT_TRUE(stream == compress_gzip(data, {.threads = 1}));
  EXPECT_EQ(done, data.size());
}

TEST(Gzip, BestIsSmaller) {
  const Bytes data = sparse(3 * kMiB, 1);
  const Bytes stream = compress_gzip(data, {.best = true});
  EXPECT_LT(stream.size(), compress_gzip(data, {}).size());
  EXPECT_TRUE(decompress_gzip(stream, data.size()).data == data);
}

TEST(Gzip, ReadsSeveralMembersAndStopsAtWhatFollows) {
  const test::Scratch scratch;
  scratch.must("printf one >a; : >b; printf two >c; gzip -c a b c >all.gz");
  const Bytes members = scratch.read("all.gz");
  for (const std::string_view tail : {""sv, "\0\0\0\0\0\0\0\0"sv, "\x1f"sv, "070701 and more"sv}) {
    Bytes file = members;
    append(file, ByteView(tail));
    const Unpacked unpacked = decompress_gzip(file, 6);
    EXPECT_EQ(ByteView(unpacked.data).text(), "onetwo");
    EXPECT_EQ(unpacked.stream_size, members.size());
    EXPECT_EQ(unpacked.parameters, "3 members");
  }
  EXPECT_THAT(error_of(members, 5), HasSubstr("more than the limit"));
}

TEST(Gzip, ReadsEveryHeaderFieldAndNamesACutAtAnyLength) {
  const Bytes data = noise(300, 10, 1);
  const Bytes plain = compress_gzip(data, {});
  Bytes stream = ByteView("\x1f\x8b\x08\x1f\0\0\0\0\0\x03\x03\0x\0zname\0note\0\x12\x34"sv).copy();
  append(stream, ByteView(plain).from(10));
  EXPECT_EQ(decompress_gzip(stream, kMiB).data, data);
  for (size_t size = 0; size < stream.size(); ++size) {
    EXPECT_THAT(error_of(ByteView(stream).slice(0, size)), HasSubstr("is cut short")) << size;
  }
}

TEST(Gzip, NamesWhatIsCorrupt) {
  const Bytes stream = compress_gzip(noise(300, 10, 1), {});
  const auto error_with = [&](size_t at, uint8_t byte) {
    Bytes damaged = stream;
    damaged[at] = byte;
    return error_of(damaged);
  };
  EXPECT_THAT(error_with(2, 7), HasSubstr("offset 0x0: this is not a gzip header"));
  EXPECT_THAT(error_with(10, 7), HasSubstr("offset 0xa: a block does not decode"));
  for (const size_t at : {stream.size() - 8, stream.size() - 1}) {
    EXPECT_THAT(error_with(at, ~stream[at]), HasSubstr("does not match its CRC-32 and size"));
  }
}

TEST(Gzip, StopsAtTheLimit) {
  const Bytes stream = compress_gzip(Bytes(kMiB), {});
  EXPECT_THAT(error_of(stream, kMiB - 1), HasSubstr("more than the limit"));
  EXPECT_EQ(error_of(stream, kMiB), "");
}

}  // namespace
}  // namespace piggy::compress::gzip_test
