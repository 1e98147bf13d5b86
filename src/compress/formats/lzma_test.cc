#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <random>

#include "compress/formats/formats.h"
#include "support/scratch.h"

namespace piggy::compress::lzma_test {
namespace {

using test::error_of;
using testing::HasSubstr;

// Words whose bytes differ in kind, as those of instructions do.
Bytes words(size_t size) {
  std::minstd_rand random(1);
  Bytes bytes(size);
  for (size_t i = 0; i < size; ++i) bytes[i] = (random() >> 8) % (3 + i % 4 * 40);
  return bytes;
}

Unpacked unpack(ByteView stream) { return decompress_lzma(stream, kMaxUnpackedSize); }

TEST(Lzma, TheToolReadsEveryDialect) {
  for (const Dialect dialect : {Dialect::kernel, Dialect::u_boot, Dialect::stub}) {
    for (const size_t size : {0, 1, 5000, 300000}) {
      std::atomic<size_t> done = 0;
      const Options options{.dialect = dialect,
                            .content = Filter::arm,
                            .best = size == 5000,
                            .progress = [&](size_t more) { done += more; }};
      const test::Scratch scratch;
      scratch.write("data.lzma", compress_lzma(words(size), options));
      scratch.must("xz -d data.lzma");
      EXPECT_TRUE(scratch.read("data") == words(size)) << size;
      EXPECT_EQ(done, size);
    }
  }
}

TEST(Lzma, EachReaderGetsItsHeader) {
  const auto parameters = [](Dialect dialect) {
    return unpack(compress_lzma(words(3000), {.dialect = dialect, .content = Filter::arm}))
        .parameters;
  };
  EXPECT_EQ(parameters(Dialect::kernel), "lc=3 lp=0 pb=2, 4 KiB dictionary, end marker");
  EXPECT_EQ(parameters(Dialect::u_boot), "lc=2 lp=2 pb=2, 4 KiB dictionary, size in the header");
  const Bytes in_zimage = compress_lzma(words(3000), {.dialect = Dialect::stub});
  EXPECT_TRUE(ByteView(in_zimage).has_at(0, {"\x5d\0\0\0", 4}));
}

TEST(Lzma, UBootGetsNoEndMarker) {
  Bytes stream = compress_lzma(words(3000), {.dialect = Dialect::u_boot});
  EXPECT_EQ(ByteView(stream).read<Le64>(5), 3000u);
  overwrite(stream, 5, bytes_of(Le64(UINT64_MAX)));
  EXPECT_THAT(error_of([&] { unpack(stream); }), HasSubstr("cut short"));
}

TEST(Lzma, BestFindsTheContextsThatSuit) {
  const Bytes data = words(50000);
  const Bytes best = compress_lzma(data, {.dialect = Dialect::u_boot, .best = true});
  EXPECT_LT(best.size(), compress_lzma(data, {.dialect = Dialect::u_boot}).size());
  EXPECT_THAT(unpack(best).parameters, HasSubstr("lp=2"));
}

TEST(Lzma, FindsTheEndOfTheStreamAndKeepsToTheLimit) {
  for (const Dialect dialect : {Dialect::kernel, Dialect::u_boot}) {
    Bytes stream = compress_lzma(words(200), {.dialect = dialect});
    const size_t size = stream.size();
    for (size_t cut = 0; cut < size; ++cut) {
      EXPECT_THAT(error_of([&] { unpack({stream.data(), cut}); }), HasSubstr("cut short")) << cut;
    }
    append_size_word(stream, Codec::lzma, 200);
    EXPECT_EQ(decompress_lzma(stream, 200).stream_size, size);
    EXPECT_EQ(decompress_lzma(stream, 200).data, words(200));
    EXPECT_THAT(error_of([&] { decompress_lzma(stream, 199); }), HasSubstr("more than the limit"));
  }
}

TEST(Lzma, NamesWhatIsWrong) {
  const auto error_with_byte = [](size_t at, uint8_t byte) {
    Bytes stream = compress_lzma(words(200), {});
    stream[at] = byte;
    return error_of([&] { unpack(stream); });
  };
  EXPECT_THAT(error_with_byte(0, 8), HasSubstr("the lzma stream"));
  EXPECT_THAT(error_with_byte(0, 225), HasSubstr("its header is not of this format"));
  EXPECT_THAT(error_with_byte(14, 0xff), HasSubstr("corrupt"));
}

}  // namespace
}  // namespace piggy::compress::lzma_test
