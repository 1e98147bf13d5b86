// The armz encoder, and what the host says of a stream that will not do. The decoder's own tests
// are beside it.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <libdeflate.h>

#include <atomic>
#include <random>

#include "base/file.h"
#include "compress/formats/formats.h"
#include "support/kernels.h"
#include "support/scratch.h"

namespace piggy::compress::armz_test {
namespace {

using test::error_of;

constexpr Filter kContents[] = {Filter::none, Filter::arm, Filter::thumb, Filter::arm64};
constexpr size_t kEmptySize = 52;  // the header and the padding

Bytes pack(ByteView data, Options options = {}) {
  options.codec = Codec::armz;
  options.dialect = Dialect::stub;
  return compress(data, options);
}

// Returns the stream's size.
size_t expect_round_trip(const Bytes& data, const Options& options) {
  SCOPED_TRACE(fmt::format("{} bytes, content {}", data.size(), static_cast<int>(options.content)));
  const Bytes stream = pack(data, options);
  const Unpacked unpacked = decompress(stream, Codec::armz);
  EXPECT_TRUE(unpacked.data == data);
  EXPECT_EQ(unpacked.stream_size, stream.size());
  return stream.size();
}

template <class WordAt>
Bytes words(size_t size, WordAt word_at) {
  Bytes data;
  while (data.size() < size) {
    append(data, bytes_of(static_cast<uint32_t>(word_at(data.size() / 4))));
  }
  data.resize(size);
  return data;
}

Bytes noise(size_t size, uint32_t seed) {
  std::mt19937 random(seed);
  return words(size, [&](size_t) { return random(); });
}

// Random, but for a top byte that makes the encoder take it for an instruction.
uint32_t likely_instruction(Filter content, std::mt19937& random) {
  constexpr uint8_t kThumb[] = {0x46, 0xb5, 0xd0, 0xe7, 0xf0, 0xf7, 0xf8, 0xf9};
  constexpr uint8_t kArm64[] = {0x14, 0x17, 0x34, 0x36, 0x54, 0x90, 0x94, 0x97, 0xb0, 0xb9, 0xf9};
  const uint32_t word = random();
  if (content == Filter::thumb) {
    return (word & 0xff00ff) | kThumb[word >> 24 & 7] << 24 | kThumb[word >> 8 & 7] << 8;
  }
  const uint32_t top = content == Filter::arm64 ? kArm64[random() % 11] : 0xe0 + random() % 12;
  return top << 24 | word >> 8;
}

// Every op, displacements of any size, and more keys and callees than a model has room for.
Bytes wild_code(Filter content, size_t size, uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<uint32_t> favourites(1500);
  for (uint32_t& word : favourites) word = likely_instruction(content, random);
  const uint32_t low_field = content == Filter::arm64 ? 0xfff << 10 : 0xfff;
  const uint32_t call = content == Filter::arm64 ? 0x94000000 : 0xeb000000;
  return words(size, [&](size_t index) -> uint32_t {
    switch (random() % 8) {
      case 0:
      case 1: return random();
      case 2: return likely_instruction(content, random);
      case 3:
      case 4: return call | ((random() % 6000 * 97 - index) & 0xffffff);
      default: return favourites[random() % favourites.size()] ^ (random() & low_field);
    }
  });
}

// Stretches of every kind, which start anywhere, and copies of earlier ones.
Bytes patchwork(Filter content, size_t size, uint32_t seed) {
  std::mt19937 random(seed);
  Bytes data;
  while (data.size() < size) {
    const size_t length = 1 + random() % (2 << random() % 13);
    const uint32_t start = random(), step = random() % 300;
    switch (random() % 6) {
      case 0: append(data, noise(length, start)); break;
      case 1: append(data, Bytes(length)); break;
      case 2: append(data, wild_code(content, length, start)); break;
      case 3: append(data, words(length, [&](size_t at) { return start + at * step; })); break;
      case 4: append(data, words(length, [&](size_t) { return random() & 0x67636163; })); break;
      default:
        for (size_t from = start % (data.size() + 1) / 4 * 4, n = 0;
             n < length && from < data.size(); ++n) {
          data.push_back(data[from++]);
        }
    }
    if (random() % 8 != 0) pad_to_multiple(data, 4);
  }
  data.resize(size);
  return data;
}

TEST(ArmzEncoder, KeepsInputsOfAwkwardSizes) {
  for (const Filter content : kContents) {
    EXPECT_EQ(expect_round_trip({}, {.content = content}), kEmptySize);
    for (const size_t size : {1, 2, 3, 4, 31, 32, 33, 127, 129, 161, 1022}) {
      expect_round_trip(noise(size, size), {.content = content});
      expect_round_trip(wild_code(content, size, size), {.content = content});
      expect_round_trip(Bytes(size), {.content = content});
    }
  }
}

TEST(ArmzEncoder, KeepsAnyMixture) {
  for (uint32_t seed = 0; seed < 24; ++seed) {
    const Filter content = kContents[seed % 4];
    expect_round_trip(patchwork(content, 500 + seed * 3001, seed),
                      {.content = content, .best = seed < 8});
  }
}

TEST(ArmzEncoder, KeepsCodeThatOverfillsAModel) {
  for (const Filter content : {Filter::arm, Filter::thumb, Filter::arm64}) {
    expect_round_trip(wild_code(content, 700'001, 1), {.content = content});
  }
}

TEST(ArmzEncoder, MakesLittleOfZerosAndOfOneWord) {
  for (const Filter content : kContents) {
    EXPECT_LT(expect_round_trip(Bytes(3 * kMiB + 1), {.content = content}), 300U);
    // Among them are jumps and a page, for which a copy must still code or move each target.
    for (const uint32_t word : {0xe1a00000, 0xeafffffe, 0x17ffffffU, 0xb0000000, 0x46c046c0U}) {
      const Bytes data = words(70'002, [&](size_t) { return word; });
      EXPECT_LT(expect_round_trip(data, {.content = content}), 300U) << std::hex << word;
    }
  }
}

TEST(ArmzEncoder, CopiesFromAsFarAsTheFormatAllowsAndNoFurther) {
  const Bytes piece = noise(4096, 1);
  const auto size_at = [&](size_t distance) {
    Bytes data = piece;
    data.resize(distance);
    append(data, piece);
    return expect_round_trip(data, {});
  };
  // These are no multiples of four, so only bytes can copy.
  EXPECT_LT(size_at(16 * kMiB - 1), 6000U);
  EXPECT_GT(size_at(16 * kMiB + 1), 8192U);
}

TEST(ArmzEncoder, AddsLittleToNoise) {
  for (const Filter content : kContents) {
    for (const size_t size : {1000, 200'001}) {
      EXPECT_LE(expect_round_trip(noise(size, 1), {.content = content}), size + kEmptySize + 16);
    }
  }
}

TEST(ArmzEncoder, GivesTheSameBytesAndAllItsProgressOnAnyThreadCount) {
  for (const Filter content : {Filter::arm, Filter::arm64}) {
    // Enough for several blocks of code, and for two parts of data.
    Bytes data = wild_code(content, 140'000, 2);
    append(data, patchwork(content, 100'000, 3));
    append(data, words(400'003, [](size_t at) { return at * at >> 9; }));
    Bytes first;
    for (const unsigned threads : {1, 2, 5}) {
      std::atomic<size_t> done = 0;
      const Bytes stream = pack(
          data,
          {.content = content, .threads = threads, .progress = [&](size_t size) { done += size; }});
      if (threads == 1) first = stream;
      EXPECT_TRUE(stream == first) << threads << " threads";
      EXPECT_EQ(done, data.size());
    }
  }
}

TEST(ArmzEncoder, IsAboutAsSmallAsXzOnAKernel) {
  const FileContent image = read_file(test::kernel_path("small.Image"));
  const size_t xz = compress(image.bytes(), {.codec = Codec::xz, .filter = Filter::arm}).size();
  EXPECT_LT(pack(image.bytes(), {.content = Filter::arm}).size(), xz * 1.04);
}

// Releases to come must still open these files, so they are never made again. Each has a block of
// every kind.
TEST(ArmzVersion1, StillOpens) {
  const auto crc_of = [](std::string_view code) {
    const FileContent file =
        read_file(test::source_path(fmt::format("tests/data/version-1.{}.armz", code)));
    const Bytes data = decompress(file.bytes(), Codec::armz).data;
    return libdeflate_crc32(0, data.data(), data.size());
  };
  EXPECT_EQ(crc_of("arm"), 0xb0d0feaaU);
  EXPECT_EQ(crc_of("thumb"), 0xc892b1ceU);
  EXPECT_EQ(crc_of("arm64"), 0x07ff1f86U);
}

class ArmzStream : public testing::Test {
 protected:
  std::string error_with(size_t offset, ByteView bytes) const {
    Bytes changed = stream_;
    overwrite(changed, offset, bytes);
    return error_of([&] { decompress(changed, Codec::armz); });
  }

  static std::string corrupt(std::string_view offset_and_cause) {
    return fmt::format(
        "error: the armz stream is corrupt at or after offset {}\n"
        "help: copy or build the file again\n",
        offset_and_cause);
  }

  const Bytes stream_ = pack(noise(2048, 1));  // one stored block
};

TEST_F(ArmzStream, IsDescribedAndEndsWhereItSays) {
  const auto parameters = [](Filter content) {
    return decompress(pack({}, {.content = content}), Codec::armz).parameters;
  };
  EXPECT_EQ(parameters(Filter::none), "version 1, no code");
  EXPECT_EQ(parameters(Filter::arm), "version 1, ARM code");
  EXPECT_EQ(parameters(Filter::thumb), "version 1, Thumb code");
  EXPECT_EQ(parameters(Filter::arm64), "version 1, arm64 code");

  Bytes followed = stream_;
  append(followed, stream_);
  EXPECT_EQ(codec_of(followed), Codec::armz);
  EXPECT_EQ(decompress(followed, Codec::armz).stream_size, stream_.size());
}

TEST_F(ArmzStream, IsRefusedWhenCutAtAnyLength) {
  for (size_t size = 0; size < stream_.size(); ++size) {
    ASSERT_EQ(error_of([&] { decompress(ByteView(stream_.data(), size, 0x100), Codec::armz); }),
              fmt::format("error: the armz stream at offset 0x100 is cut short at {:#x}\n"
                          "help: copy or build the file again\n",
                          0x100 + size));
  }
}

TEST_F(ArmzStream, IsRefusedWhenCorrupt) {
  EXPECT_EQ(error_with(0, Bytes{'A'}), corrupt("0x0: no magic number"));
  EXPECT_EQ(error_with(4, Bytes{0}), corrupt("0x0: its header has impossible values"));
  EXPECT_EQ(error_with(5, Bytes{9}), corrupt("0x0: its header has impossible values"));
  EXPECT_EQ(error_with(15, Bytes{0x30}), corrupt("0xc: its size is impossible"));
  EXPECT_EQ(error_with(20, Bytes{0xff}), corrupt("0x14: a block does not decode"));
  EXPECT_EQ(error_with(16, bytes_of(0)), corrupt("0x10: its checksum is wrong"));
  EXPECT_EQ(error_with(100, bytes_of(0)), corrupt("0x10: its checksum is wrong"));
}

TEST_F(ArmzStream, OfALaterVersionAsksForANewerPiggy) {
  EXPECT_EQ(error_with(4, Bytes{2}),
            "error: this stream has version 2 of armz, and this piggy reads up to version 1\n"
            "help: use a newer piggy\n");
}

TEST_F(ArmzStream, IsRefusedOverTheLimit) {
  EXPECT_EQ(error_of([&] { decompress(stream_, Codec::armz, 2048); }), "");
  EXPECT_NE(error_of([&] { decompress(stream_, Codec::armz, 2047); }), "");
  EXPECT_EQ(error_of([&] { decompress(stream_, Codec::armz, 1024); }),
            "error: the armz stream unpacks to more than the limit of 1 KiB\n");
}

}  // namespace
}  // namespace piggy::compress::armz_test
