#include <gtest/gtest.h>

#include <bit>
#include <cstring>
#include <random>

#include "link/overlay/packing/streams.h"
#include "overlay/unpack/deflate.h"
#include "overlay/unpack/lz4.h"

namespace piggy::overlay {
namespace {

using abi::OverlayCodec;

// The stream is stored at `address`, and reads fail from the offset `readable` on.
std::optional<Bytes> unpack(const Bytes& stream, OverlayCodec codec, size_t size,
                            uint32_t address = 0, size_t readable = SIZE_MAX) {
  const auto read = [&](void* to, uint32_t from, size_t count) {
    std::memcpy(to, ByteView(stream).slice(from - address, count).data(), count);
    return from - address + count > readable ? 1 : 0;
  };
  Bytes out(size);
  Source source(read, address, stream.size());
  DeflateWorkspace workspace;
  const bool done = codec == OverlayCodec::lz4
                        ? unpack_lz4(source, out.data(), size)
                        : Deflate(source, workspace).unpack(out.data(), size);
  EXPECT_EQ(source.has_read_failed(), readable < stream.size());
  return done ? std::optional(out) : std::nullopt;
}

// Noise of the given variety, and repeats of every length and distance.
Bytes sample(std::mt19937& random, size_t size, unsigned variety, unsigned percent_repeats) {
  Bytes bytes;
  while (bytes.size() < size) {
    if (bytes.empty() || random() % 100 >= percent_repeats) {
      bytes.push_back(random() % variety);
      continue;
    }
    const size_t distance = 1 + random() % std::min<size_t>(bytes.size(), 1U << random() % 17);
    for (size_t left = random() % (2U << random() % 9); left > 0; --left) {
      bytes.push_back(bytes[bytes.size() - distance]);
    }
  }
  return bytes;
}

class Unpack : public testing::TestWithParam<OverlayCodec> {};

TEST_P(Unpack, ReadsWhatTheLibraryWrites) {
  std::mt19937 random(1);
  for (const size_t size : {1, 13, 90, 700, 5000, 70000}) {
    for (const unsigned variety : {1, 5, 256}) {
      for (const unsigned repeats : {0, 20}) {
        const Bytes image = sample(random, size, variety, repeats);
        EXPECT_EQ(unpack(link::overlay::pack(image, GetParam()), GetParam(), image.size()), image)
            << size << " " << variety << " " << repeats;
      }
    }
  }
}

TEST_P(Unpack, RefusesACutStreamOrTheWrongSize) {
  std::mt19937 random(2);
  const Bytes image = sample(random, 600, 20, 10);
  const Bytes stream = link::overlay::pack(image, GetParam());
  for (size_t size = 0; size < stream.size(); ++size) {
    EXPECT_FALSE(unpack({stream.begin(), stream.begin() + size}, GetParam(), image.size())) << size;
  }
  EXPECT_FALSE(unpack(stream, GetParam(), image.size() - 1));
  EXPECT_FALSE(unpack(stream, GetParam(), image.size() + 1));
}

TEST_P(Unpack, ReadsFromAnyAddressAndStopsAtAFailedRead) {
  std::mt19937 random(4);
  const Bytes image = sample(random, 600, 20, 10);
  const Bytes stream = link::overlay::pack(image, GetParam());
  for (const uint32_t address : {1, 2, 3}) {
    EXPECT_EQ(unpack(stream, GetParam(), image.size(), address), image);
  }
  for (size_t readable = 0; readable < stream.size(); readable += 7) {
    EXPECT_FALSE(unpack(stream, GetParam(), image.size(), 0, readable)) << readable;
  }
}

// Each byte is half as common as the one before, which gives deflate codes of every length.
TEST_P(Unpack, ReadsRareSymbols) {
  std::mt19937 random(5);
  Bytes image(40000);
  for (uint8_t& byte : image) byte = std::countr_zero(random() | 1U << 20) * 8 + random() % 8;
  EXPECT_EQ(unpack(link::overlay::pack(image, GetParam()), GetParam(), image.size()), image);
}

// The sanitizers are the judge. Erased flash is all ones, and a dead bus all zeros.
TEST_P(Unpack, StaysInsideItsBuffersOnDamage) {
  std::mt19937 random(3);
  const Bytes image = sample(random, 600, 20, 10);
  const Bytes stream = link::overlay::pack(image, GetParam());
  int refused = 0;
  for (size_t bit = 0; bit < stream.size() * 8; ++bit) {
    Bytes damaged = stream;
    damaged[bit / 8] ^= 1 << bit % 8;
    refused += unpack(damaged, GetParam(), image.size()) ? 0 : 1;
  }
  EXPECT_GT(refused, 0);
  EXPECT_FALSE(unpack(Bytes(300, 0xff), GetParam(), 600));
  EXPECT_FALSE(unpack(Bytes(300, 0), GetParam(), 600));
}

INSTANTIATE_TEST_SUITE_P(Codecs, Unpack, testing::Values(OverlayCodec::lz4, OverlayCodec::deflate),
                         [](const auto& each) {
                           return std::string(link::overlay::name_of(each.param));
                         });

}  // namespace
}  // namespace piggy::overlay
