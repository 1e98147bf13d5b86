// The shared checks, libzstd's streams at settings that piggy does not use, and streams built bit
// by bit for the corners that no encoder visits.
#include "decode/zstd/zstd.h"

#include <gtest/gtest.h>
#include <zstd.h>

#include <bit>
#include <random>

#include "compress/compress.h"
#include "decode/checks.h"
#include "decode/samples.h"

namespace piggy {
namespace {

using decode::Status;
using test::decodes_to;
using test::fails_with;

const test::Decoder kDecoder = PIGGY_DECODER(zstd);

Bytes join(std::initializer_list<Bytes> parts) {
  Bytes all;
  for (const Bytes& part : parts) append(all, part);
  return all;
}

Bytes number(uint64_t value, size_t size) { return bytes_of(Le64(value)).slice(0, size).copy(); }

Bytes magic() { return number(ZSTD_MAGICNUMBER, 4); }

enum BlockKind : uint8_t { stored, repeated, compressed, reserved };

Bytes block_header(BlockKind kind, size_t size) { return number(size << 3 | kind << 1, 3); }
Bytes block(BlockKind kind, const Bytes& content) {
  return join({block_header(kind, content.size()), content});
}

// With an 8 MiB window, and an empty last block.
Bytes frame(std::initializer_list<Bytes> blocks) {
  return join({magic(), {0, 13 << 3}, join(blocks), {1, 0, 0}});
}

Bytes stored_literals(const Bytes& bytes) {
  return join({number(bytes.size() << 4 | 12, 3), bytes});
}

struct Bits {
  uint32_t value;
  int count;
};

// The fields are in the order that they are read.
Bytes backward_stream(const std::vector<Bits>& fields) {
  Bytes bytes;
  size_t position = 0;
  const auto put = [&](Bits field) {
    for (int i = 0; i < field.count; ++i, ++position) {
      if (position % 8 == 0) bytes.push_back(0);
      bytes.back() |= (field.value >> i & 1) << position % 8;
    }
  };
  std::for_each(fields.rbegin(), fields.rend(), put);
  put({1, 1});
  return bytes;
}

struct Codes {
  uint8_t literal_length;
  uint8_t offset;
  uint8_t match_length;
};

// `count` sequences that share their codes, so that the stream holds only their extra bits.
Bytes sequences(size_t count, Codes codes, const std::vector<Bits>& extra_bits = {}) {
  const Bytes stated = count < 128      ? number(count, 1)
                       : count < 0x7f00 ? join({number(128 + count / 256, 1), number(count, 1)})
                                        : join({{255}, number(count - 0x7f00, 2)});
  return join({stated,
               {0x54, codes.literal_length, codes.offset, codes.match_length},
               backward_stream(extra_bits)});
}

// Several alike, so that the fast loops see them. The lengths must need no extra bits.
Bytes match_block(uint8_t literals, uint32_t offset_value, uint8_t length, size_t count = 8) {
  const auto code = static_cast<uint8_t>(std::bit_width(offset_value) - 1);
  return block(compressed,
               join({stored_literals(test::incompressible(literals * count, offset_value)),
                     sequences(count, {literals, code, static_cast<uint8_t>(length - 3)},
                               std::vector<Bits>(count, {offset_value, code}))}));
}

Bytes history(size_t size = 300) { return block(stored, test::incompressible(size, 1)); }

test::Expectation like_libzstd(const std::string& name, const Bytes& stream) {
  return decodes_to(name, stream, compress::decompress(stream, abi::Codec::zstd).data);
}

test::Expectation corrupt(const std::string& name, const Bytes& stream) {
  return fails_with(name, stream, 300'000, Status::corrupt);
}

Bytes libzstd_frame(const Bytes& data, int level, size_t block_size) {
  ZSTD_CCtx* context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
  Bytes stream(2 * data.size() + 100);
  ZSTD_outBuffer out{stream.data(), stream.size(), 0};
  for (size_t at = 0; at < data.size(); at += block_size) {
    ZSTD_inBuffer in{data.data(), std::min(at + block_size, data.size()), at};
    const ZSTD_EndDirective end = in.size == data.size() ? ZSTD_e_end : ZSTD_e_flush;
    EXPECT_EQ(ZSTD_compressStream2(context, &out, &in, end), 0);
  }
  ZSTD_freeCCtx(context);
  stream.resize(out.pos);
  return stream;
}

TEST(Zstd, AgreesWithTheLibrary) { test::expect_agrees_with_library(kDecoder); }
TEST(Zstd, RejectsTruncatedStreams) { test::expect_rejects_truncation(kDecoder); }
TEST(Zstd, SurvivesCorruptStreams) { test::expect_survives_corruption(kDecoder); }

// Small blocks bring predefined and reused tables, and literals in one stream.
TEST(Zstd, ReadsEveryLevelAndBlockSize) {
  Bytes few_symbols = test::incompressible(30'000, 4);
  for (uint8_t& byte : few_symbols) byte = std::countr_zero(byte);
  std::vector<test::Expectation> all;
  for (const Bytes& data : {test::kernel_code(140'000, 1), test::mixed(60'000, 2),
                            test::repetitive(60'000, 3), few_symbols}) {
    for (const int level : {-3, 1, 6, 16}) {
      for (const size_t block_size : {150, 2000, 200'000}) {
        all.push_back(decodes_to("case " + std::to_string(all.size()),
                                 libzstd_frame(data, level, block_size), data));
      }
    }
  }
  test::expect_all(kDecoder, all);
}

TEST(Zstd, ReadsEveryKindOfFrame) {
  const Bytes skippable = join({number(0x184d2a5f, 4), number(3, 4), {1, 2, 3}});
  const Bytes one = frame({history(), match_block(2, 1, 9), match_block(2, 100, 9)});
  const Bytes run = join({number(300 << 3 | repeated << 1 | 1, 3), {7}});
  const Bytes sevens(300, 7);
  test::expect_all(
      kDecoder,
      {like_libzstd("frames in a row", join({skippable, one, skippable, frame({}), one})),
       decodes_to("only a skippable frame", skippable, {}),
       decodes_to("a two-byte size", join({magic(), {0x60}, number(300 - 256, 2), run}), sevens),
       decodes_to("an eight-byte size", join({magic(), {0xe0}, number(300, 8), run}), sevens),
       decodes_to("dictionary 0", join({magic(), {0x03, 0}, number(0, 4), run}), sevens),
       fails_with("a dictionary", join({magic(), {0x01, 0, 9}, run}), 300, Status::unsupported),
       fails_with("a cut skippable frame", join({one, number(0x184d2a50, 4), number(~0U, 4)}), 999,
                  Status::truncated),
       corrupt("a wrong size", join({magic(), {0xe0}, number(300 + (1ULL << 32), 8), run})),
       corrupt("a reserved flag", join({magic(), {0x08, 0}, run})),
       corrupt("no magic", join({number(0, 4), one})),
       corrupt("a reserved block", frame({block(reserved, {0})})),
       corrupt("a huge block", frame({block_header(repeated, 128 * 1024 + 1), {0}})),
       corrupt("a match in the frame before", join({one, frame({match_block(1, 50, 3)})}))});
}

TEST(Zstd, CopiesAtEveryShortDistanceAndLength) {
  std::vector<test::Expectation> all;
  for (uint32_t value = 1; value <= 21; ++value) {
    Bytes blocks = history();
    for (uint8_t length = 3; length <= 34; ++length) {
      if (value <= 3) append(blocks, join({match_block(1, 90, 3), match_block(1, 60, 3, 2)}));
      append(blocks, match_block(length % 16, value, length));
    }
    all.push_back(like_libzstd("offset value " + std::to_string(value), frame({blocks})));
  }
  test::expect_all(kDecoder, all);
}

TEST(Zstd, ReadsEveryLongLength) {
  using namespace decode::zstd;
  std::mt19937 random(1);
  std::vector<test::Expectation> all;
  const auto add = [&](Codes codes, int bits) {
    const size_t count = bits < 15 ? 3 : 1;
    std::vector<Bits> extra;
    for (size_t i = 0; i < count; ++i) {
      extra.push_back({static_cast<uint32_t>(random()), codes.offset});
      extra.push_back({static_cast<uint32_t>(random() % 60'000), bits});
    }
    const size_t literals =
        codes.literal_length == 0 ? 0 : std::min(count * (64 << bits), 130'000UL);
    all.push_back(like_libzstd(
        "case " + std::to_string(all.size()),
        frame({history(), block(compressed, join({stored_literals(test::mixed(literals, 5)),
                                                  sequences(count, codes, extra)}))})));
  };
  for (uint8_t code = 16; code < 36; ++code) add({code, 7, 0}, kLiteralLengthBits[code - 16]);
  for (uint8_t code = 32; code < 53; ++code) add({0, 7, code}, kMatchLengthBits[code - 32]);
  all.push_back(
      like_libzstd("a three-byte count", frame({history(), match_block(0, 40, 3, 40'000)})));
  test::expect_all(kDecoder, all);
}

TEST(Zstd, RefusesImpossibleSequences) {
  const auto after_history = [](const Bytes& literals, const Bytes& rest) {
    return frame({history(), block(compressed, join({stored_literals(literals), rest}))});
  };
  test::expect_all(
      kDecoder,
      {like_libzstd("the farthest offset", frame({history(), match_block(0, 303, 3)})),
       corrupt("one farther", frame({history(), match_block(0, 304, 3)})),
       corrupt("a 31-bit offset", frame({history(), match_block(0, ~0U, 3)})),
       corrupt("a 26-bit offset", frame({history(), match_block(0, (1U << 26) + 9, 3)})),
       corrupt("offset 0", frame({history(), match_block(0, 3, 3)})),
       corrupt("a first offset before the start", frame({match_block(1, 2, 3)})),
       corrupt("too few literals", after_history(Bytes(7), sequences(8, {1, 0, 0}))),
       corrupt("bits left over", after_history(Bytes(8), sequences(8, {1, 0, 0}, {{0, 1}}))),
       corrupt("too few bits", after_history({}, sequences(30'000, {0, 5, 0}, {{0, 5}}))),
       corrupt("too much output", frame({history(), match_block(0, 40, 34, 4000)})),
       corrupt("no such length code", after_history({}, sequences(1, {36, 0, 0}))),
       corrupt("no such offset code", after_history({}, sequences(1, {0, 32, 0}))),
       corrupt("no tables to reuse", after_history({}, {1, 0xfc, 1})),
       corrupt("no end mark", after_history({}, {1, 0x54, 0, 0, 0, 0})),
       corrupt("bytes after no sequences", after_history({}, {0, 0}))});
}

TEST(Zstd, ChecksHuffmanTables) {
  constexpr uint32_t kNewTable = 2;
  constexpr uint32_t kOldTable = 3;
  const auto coded = [](uint32_t kind, size_t count, const Bytes& content) {
    return block(compressed,
                 join({number(kind | count << 4 | content.size() << 14, 3), content, {0}}));
  };
  // Symbol 0 has a code of one bit, 1 of two, and so on; 10 and the implied 11 have eleven.
  const Bytes deepest = {127 + 11, 0xba, 0x98, 0x76, 0x54, 0x32, 0x10};
  const Bytes codes = backward_stream({{1, 1}, {0, 11}, {1, 11}, {1, 2}});
  const Bytes good = coded(kNewTable, 4, join({deepest, codes}));
  test::expect_all(
      kDecoder, {decodes_to("the longest codes, twice", frame({good, coded(kOldTable, 4, codes)}),
                            {0, 10, 11, 1, 0, 10, 11, 1}),
                 decodes_to("one repeated literal", frame({block(compressed, {5 << 3 | 1, 9, 0})}),
                            Bytes(5, 9)),
                 corrupt("a table from the frame before",
                         join({frame({good}), frame({coded(kOldTable, 4, codes)})})),
                 corrupt("codes left over", frame({coded(kNewTable, 3, join({deepest, codes}))})),
                 corrupt("too few codes", frame({coded(kNewTable, 5, join({deepest, codes}))})),
                 corrupt("no weights", frame({coded(kNewTable, 1, {128, 0x00, 3})})),
                 corrupt("a gap in the code", frame({coded(kNewTable, 1, {129, 0x31, 3})})),
                 corrupt("twelve-bit codes", frame({coded(kNewTable, 1, {129, 0xbb, 3})}))});
}

// Too large for the emulators.
TEST(Zstd, ReachesBack64MiBOnTheHost) {
  Bytes blocks = history();
  for (int i = 0; i < 512; ++i) append(blocks, join({block_header(repeated, 128 * 1024), {0}}));
  const Bytes stream = frame({blocks, match_block(0, 64 * kMiB + 300 + 3, 30, 10)});
  Bytes out(64 * kMiB + 600);
  const auto workspace = std::make_unique<decode::zstd::Workspace>();
  const decode::Job job{stream.data(), stream.size(), out.data(), out.size(), workspace.get()};
  ASSERT_EQ(kDecoder.portable(job).status, Status::ok);
  EXPECT_EQ(Bytes(out.end() - 300, out.end()), test::incompressible(300, 1));
}

TEST(Zstd, CountsWhatItDoes) {
  const Bytes stream = frame({history(), match_block(1, 50, 3, 5), match_block(1, 1, 3, 7)});
  Bytes out(1000);
  const auto workspace = std::make_unique<decode::zstd::Workspace>();
  decode::CountingMeter meter;
  const decode::Job job{stream.data(), stream.size(), out.data(), out.size(), workspace.get()};
  ASSERT_EQ(decode::zstd::decode_portably(job, meter).status, Status::ok);
  EXPECT_EQ(meter.counts[static_cast<size_t>(decode::Event::block)], 2);
  EXPECT_EQ(meter.counts[static_cast<size_t>(decode::Event::match)], 5);
  EXPECT_EQ(meter.counts[static_cast<size_t>(decode::Event::repeat_match)], 7);
}

}  // namespace
}  // namespace piggy
