#include "compress/device_run.h"

#include <gtest/gtest.h>

#include <random>

#include "compress/compress.h"

namespace piggy::compress {
namespace {

constexpr size_t kPart = 400 << 10;

// A part for each letter: 'z' for zeros, 'n' for noise, 't' for a text of few words.
Bytes shaped(std::string_view shape) {
  std::minstd_rand random(1);
  Bytes bytes;
  for (const char kind : shape) {
    for (const size_t end = bytes.size() + kPart; bytes.size() < end;) {
      const uint8_t byte = random() >> 8;
      if (kind == 't') append(bytes, ByteView(std::to_string(byte * 7919)));
      if (kind != 't') bytes.push_back(kind == 'n' ? byte : 0);
    }
  }
  return bytes;
}

bool unpacks_in_place(Codec codec, ByteView stream, size_t lead, ByteView expected) {
  Bytes memory(std::max(lead + stream.size(), expected.size()), 0xa5);
  overwrite(memory, lead, stream);
  decode::CountingMeter meter;
  const decode::Result result = decode_portably(
      codec, {memory.data() + lead, stream.size(), memory.data(), expected.size()}, meter);
  return result.status == decode::Status::ok &&
         ByteView(memory).slice(0, expected.size()) == expected;
}

TEST(Lead, IsEnoughAndLittleMore) {
  for (const CodecFacts& facts : all_codecs()) {
    const Codec codec = facts.codec;
    for (const char* shape : {"zn", "nzt"}) {
      SCOPED_TRACE(std::string(name_of(codec)) + " " + shape);
      const Bytes image = shaped(shape);
      // xz must remember its filter after the output has covered the header.
      const Filter filter = codec == Codec::xz ? Filter::arm64 : Filter::none;
      const Bytes stream =
          compress(image, {.codec = codec, .dialect = Dialect::stub, .filter = filter});
      const size_t lead = lead_of(stream, codec, image.size());
      EXPECT_TRUE(unpacks_in_place(codec, stream, lead, image));
      EXPECT_LE(lead + stream.size(), image.size() + (280 << 10));
      if (codec != Codec::none) {
        EXPECT_FALSE(unpacks_in_place(codec, stream, lead / 4, image));
      }
    }
  }
}

}  // namespace
}  // namespace piggy::compress
