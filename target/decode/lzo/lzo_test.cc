#include "decode/lzo/lzo.h"

#include <gtest/gtest.h>

#include "compress/compress.h"
#include "decode/lz_checks.h"
#include "decode/samples.h"
#include "support/scratch.h"

namespace piggy::decode {
namespace {

using test::decodes_to;
using test::fails_with;

const test::Decoder kDecoder = PIGGY_DECODER(lzo);

Bytes from_lzop(ByteView data, const std::string& options) {
  const test::Scratch scratch;
  scratch.write("in", data);
  scratch.must("lzop " + options + " in");
  return scratch.read("in.lzo");
}

// One block, without checksums.
Bytes container(const Bytes& packed, size_t size) {
  static const Bytes kEmpty = from_lzop({}, "-F");
  Bytes stream(kEmpty.begin(), kEmpty.end() - 4);
  append(stream, bytes_of(Be32(size)));
  append(stream, bytes_of(Be32(packed.size())));
  append(stream, packed);
  append(stream, bytes_of(Be32(0)));
  return stream;
}

// Writes a block item by item, and what it unpacks to. Each match takes its count of literals.
struct Block {
  void add_first_literals(size_t count) {
    packed.push_back(17 + count);
    add_literals(count);
  }

  void add_run(size_t count) {
    add_length(0, 15, count - 3);
    add_literals(count);
  }

  // 2 bytes after 1 to 3 literals, or 3 bytes from past 2 KiB after a run.
  void add_tiny(size_t distance, size_t literals) {
    const size_t bits = (distance - 1) % 2048;
    packed.push_back((bits & 3) << 2 | literals);
    packed.push_back(bits >> 2);
    copy(distance, distance > 2048 ? 3 : 2, literals);
  }

  void add_short(size_t distance, size_t length, size_t literals) {
    packed.push_back((length - 1) << 5 | ((distance - 1) & 7) << 2 | literals);
    packed.push_back((distance - 1) >> 3);
    copy(distance, length, literals);
  }

  void add_match(size_t distance, size_t length, size_t literals) {
    const bool is_far = distance > 16384;
    const size_t bits = is_far ? distance - 16384 : distance - 1;
    add_length(is_far ? 16 | (bits >> 14) << 3 : 32, is_far ? 7 : 31, length - 2);
    append(packed, bytes_of(Le16(bits << 2 | literals)));
    copy(distance, length, literals);
  }

  // Takes the decoder past its first window.
  void warm_up() {
    add_run(1000);
    add_match(997, lz::kWindowSize, 0);
  }

  Bytes end() {
    packed.insert(packed.end(), {17, 0, 0});
    return container(packed, data.size());
  }

  // Ends the block, and has liblzo2 confirm the builder's work.
  test::Expectation finish(std::string name) {
    const Bytes stream = end();
    EXPECT_TRUE(compress::decompress(stream, abi::Codec::lzo).data == data) << name;
    return decodes_to(std::move(name), stream, data);
  }

  void add_length(uint8_t token, size_t most, size_t length) {
    packed.push_back(length <= most ? token | length : token);
    if (length <= most) return;
    packed.insert(packed.end(), (length - most - 1) / 255, 0);
    packed.push_back((length - most - 1) % 255 + 1);
  }

  void add_literals(size_t count) {
    for (size_t i = 0; i < count; ++i) {
      data.push_back(random() >> 8);
      packed.push_back(data.back());
    }
  }

  void copy(size_t distance, size_t length, size_t literals) {
    test::append_match(data, distance, length);
    add_literals(literals);
  }

  Bytes packed;
  Bytes data;
  std::minstd_rand random{1};
};

// Every kind of item after every other, with the lengths and distances at which the paths part.
Block shuffled_items(size_t count) {
  std::mt19937 random(1);
  const auto one_of = [&](std::initializer_list<size_t> values) {
    return values.begin()[random() % values.size()];
  };
  Block block;
  block.warm_up();
  size_t state = 0;
  for (size_t i = 0; i < count; ++i) {
    const size_t kind = random() % 4;
    const size_t length = random() % 16 != 0
                              ? 3 + random() % 34
                              : one_of({263, 264, 265, 272, 273, 274, 287, 288, 289, 600});
    if (kind == 0 && state == 0) {
      block.add_run(length + 1);
      state = 4;
      continue;
    }
    const size_t literals = one_of({0, 0, 0, 1, 2, 3});
    if (kind == 0) {
      block.add_tiny((state == 4 ? 2048 : 0) + one_of({1, 2, 3, 4, 5, 1024}), literals);
    } else if (kind == 1) {
      block.add_short(one_of({1, 2, 3, 4, 5, 7, 8, 9, 2048}), 3 + length % 6, literals);
    } else if (kind == 2) {
      block.add_match(one_of({1, 2, 3, 4, 5, 7, 8, 9, 16, 16384}), length, literals);
    } else {
      block.add_match(one_of({16385, 32767, 32768, 32769, 49151}), length, literals);
    }
    state = literals;
  }
  return block;
}

TEST(Lzo, AgreesWithTheLibrary) { test::expect_agrees_with_library(kDecoder); }
TEST(Lzo, RejectsTruncatedStreams) { test::expect_rejects_truncation(kDecoder); }
TEST(Lzo, SurvivesCorruptStreams) { test::expect_survives_corruption(kDecoder); }

TEST(Lzo, DecodesEveryShapeOfItem) {
  std::vector<test::Expectation> all = {shuffled_items(30000).finish("shuffled items")};
  for (const size_t count : {1, 2, 3, 4, 238}) {
    Block block;
    block.add_first_literals(count);
    if (count < 4) block.add_tiny(count, 0);
    block.add_match(1, 50, 0);
    all.push_back(block.finish(std::to_string(count) + " first literals"));
  }
  test::expect_all(kDecoder, all);
}

// With input to spare, only the output's end holds the fast loop back; and the other way round.
TEST(Lzo, KeepsItsMargins) {
  std::vector<test::Expectation> all;
  for (size_t tail = 3; tail < 290; tail += 13) {
    Block block;
    block.warm_up();
    for (int i = 0; i < 10; ++i) {
      block.add_run(273);
      block.add_match(100, 288, 0);
    }
    block.add_match(100, tail, 3);
    test::Expectation spare_input = block.finish("a tail of " + std::to_string(tail));
    test::Expectation spare_room = spare_input;
    spare_input.trial.stream.resize(spare_input.trial.stream.size() + 20000);
    spare_room.trial.capacity += 20000;
    all.insert(all.end(), {spare_input, spare_room});
  }
  test::expect_all(kDecoder, all);
}

TEST(Lzo, SurvivesDamagePastTheFirstWindow) {
  const test::Expectation whole = shuffled_items(1000).finish("whole");
  test::expect_all(kDecoder, test::damaged_from(1400, whole.trial.stream, whole.output.size()));
}

TEST(Lzo, RefusesBadBlocks) {
  std::vector<test::Expectation> all;
  // Spare room and input let the fast loop run up to the fault, and over it.
  const auto add = [&](const std::string& name, const Bytes& packed, size_t size) {
    Bytes stream = container(packed, size);
    all.push_back(fails_with(name, stream, size, Status::corrupt));
    stream.resize(stream.size() + 9000, 0x64);
    all.push_back(fails_with(name + ", with spare", stream, size + 9000, Status::corrupt));
  };
  Block block = shuffled_items(100);
  add("no end mark", block.packed, block.data.size());
  block.end();
  add("too short", block.packed, block.data.size() + 1);
  add("too long", block.packed, block.data.size() - 1);
  block.packed.push_back(0);
  add("a byte after the end mark", block.packed, block.data.size());
  add("a match before the start", {18, 'a', 32 + 30, 4, 0, 17, 0, 0}, 33);
  add("an endless length", Bytes(5000), 6000);
  add("nothing packed", {}, 10);
  add("larger when packed", {18, 'a', 17, 0, 0}, 1);
  test::expect_all(kDecoder, all);
}

TEST(Lzo, ReadsWhatLzopWrites) {
  Bytes data = test::kernel_code(256 << 10, 1);
  append(data, test::incompressible(1000, 1));
  std::vector<test::Expectation> all = {
      fails_with("a filter", from_lzop(data, "--filter=1"), data.size(), Status::unsupported),
      fails_with("no magic", Bytes(100), 10, Status::corrupt)};
  for (const char* options : {"-1", "-F", "--crc32", "-CC", "--crc32 -CC"}) {
    all.push_back(decodes_to(options, from_lzop(data, options), data));
  }
  test::expect_all(kDecoder, all);
}

}  // namespace
}  // namespace piggy::decode
