#include "decode/lzma/lzma.h"

#include <gtest/gtest.h>

#include <random>

#include "compress/compress.h"
#include "decode/checks.h"
#include "decode/lzma_writer.h"

namespace piggy {
namespace {

using decode::Status;
using test::fails_with;
using test::LzmaWriter;

const test::Decoder kDecoder = PIGGY_DECODER(lzma);
constexpr uint64_t kUnknownSize = UINT64_MAX;

Bytes stream_of(LzmaWriter writer, uint64_t size) {
  Bytes stream{writer.properties(), 0, 0, 0x80, 0};
  append(stream, bytes_of(Le64(size)));
  append(stream, writer.flush());
  return stream;
}

// liblzma must agree, or the test would only show that the writer and the decoder err alike.
test::Expectation sound(const std::string& name, const LzmaWriter& writer, bool sized = true) {
  const Bytes stream = stream_of(writer, sized ? writer.output().size() : kUnknownSize);
  EXPECT_TRUE(compress::decompress(stream, abi::Codec::lzma).data == writer.output()) << name;
  return test::decodes_to(name, stream, writer.output());
}

TEST(Lzma, AgreesWithTheLibrary) { test::expect_agrees_with_library(kDecoder); }
TEST(Lzma, RejectsTruncatedStreams) { test::expect_rejects_truncation(kDecoder); }
TEST(Lzma, SurvivesCorruptStreams) { test::expect_survives_corruption(kDecoder); }

TEST(Lzma, RandomSymbolsWithEveryChoiceOfContexts) {
  std::mt19937 random(1);
  std::vector<test::Expectation> all;
  for (uint32_t properties = 0; properties < 5 * 5 * 9; ++properties) {
    if (properties % 9 + properties / 9 % 5 > 4) continue;
    LzmaWriter writer(properties % 9, properties / 9 % 5, properties / 45);
    writer.literal(random());
    for (int i = 0; i < 200; ++i) {
      const uint32_t count = 2 + random() % (random() % 8 == 0 ? 272 : 18);
      switch (random() % 6) {
        case 0: writer.match(1 + random() % writer.output().size(), count); break;
        case 1: writer.repeat(random() % 4, count); break;
        case 2: writer.repeat(0, 1); break;
        default: writer.literal(writer.output().back() ^ 1 << random() % 9);
      }
    }
    all.push_back(sound("properties " + std::to_string(properties), writer));
  }
  test::expect_all(kDecoder, all);
}

TEST(Lzma, EveryLengthAndNearDistance) {
  std::mt19937 random(2);
  LzmaWriter writer;
  for (int i = 0; i < 300; ++i) writer.literal(random());
  for (uint32_t count = 2; count <= 273; ++count) writer.match(count + 9, count).literal(random());
  for (uint32_t distance = 1; distance <= 12; ++distance) {
    for (uint32_t count = 2; count <= 20; ++count) {
      for (uint32_t i = 0; i < 4; ++i) writer.literal(random());
      writer.match(distance, count);
    }
  }
  std::vector all{sound("in the middle", writer)};
  // A wide copy may not run over the end.
  for (uint32_t after = 0; after <= 9; ++after) {
    LzmaWriter ending;
    for (int i = 0; i < 8; ++i) ending.literal(random());
    ending.match(8, 9);
    for (uint32_t i = 0; i < after; ++i) ending.literal(random());
    all.push_back(sound(std::to_string(after) + " bytes from the end", ending));
  }
  test::expect_all(kDecoder, all);
}

TEST(Lzma, EndMarker) {
  const LzmaWriter marked = LzmaWriter().literal(1).match(1, 5).literal(2).end_marker();
  const Bytes unsized = stream_of(marked, kUnknownSize);
  test::Expectation roomy = sound("with room to spare", marked, false);
  roomy.trial.capacity = 100;
  std::vector all{
      roomy,
      sound("with no room to spare", marked, false),
      sound("as well as a size", marked),
      sound("after a match", LzmaWriter().literal(1).match(1, 5).end_marker(), false),
      sound("alone", LzmaWriter().end_marker(), false),
      fails_with("before the size is reached", stream_of(marked, 8), 100, Status::corrupt)};
  for (size_t capacity = 0; capacity < marked.output().size(); ++capacity) {
    all.push_back(fails_with("too little room", unsized, capacity, Status::output_full));
  }
  for (size_t size = 0; size < unsized.size(); ++size) {
    all.push_back(fails_with("cut", ByteView(unsized).slice(0, size).copy(), 7, Status::truncated));
  }
  test::expect_all(kDecoder, all);
}

TEST(Lzma, RefusesWhatIsWrong) {
  const LzmaWriter six = LzmaWriter().literal(1).match(1, 5);
  const auto with_byte = [&](size_t at, uint8_t byte) {
    Bytes stream = stream_of(six, 6);
    stream[at] = byte;
    return stream;
  };
  std::vector all{
      fails_with("a repeat of nothing", stream_of(LzmaWriter().repeat(0, 1), 1), 9,
                 Status::corrupt),
      fails_with("a match past the size", stream_of(six, 5), 9, Status::corrupt),
      fails_with("a size past 4 GiB", stream_of(six, (1ull << 32) + 6), 9, Status::output_full),
      fails_with("pb = 5", with_byte(0, 225), 9, Status::corrupt),
      fails_with("lc = 5", with_byte(0, 5), 9, Status::unsupported),
      fails_with("a first byte that is not 0", with_byte(13, 1), 9, Status::corrupt)};
  for (int bit = 0; bit < 32; ++bit) {
    const LzmaWriter far = LzmaWriter().literal(1).match((1u << bit) + 1, 2);
    all.push_back(fails_with("a match before the start", stream_of(far, 3), 9, Status::corrupt));
  }
  test::expect_all(kDecoder, all);
}

}  // namespace
}  // namespace piggy
