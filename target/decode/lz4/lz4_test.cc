#include "decode/lz4/lz4.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "compress/compress.h"
#include "decode/lz_checks.h"

namespace piggy::decode {
namespace {

using test::decodes_to;
using test::fails_with;

const test::Decoder kDecoder = PIGGY_DECODER(lz4);

Bytes container(std::initializer_list<Bytes> chunks) {
  Bytes stream = {0x02, 0x21, 0x4c, 0x18};
  for (const Bytes& chunk : chunks) {
    append(stream, bytes_of(Le32(chunk.size())));
    append(stream, chunk);
  }
  return stream;
}

// Writes a chunk sequence by sequence, and what it unpacks to.
struct Chunk {
  void add(size_t literals, size_t distance, size_t length) {
    add_literals(literals, std::min<size_t>(length - 4, 15));
    append(packed, bytes_of(Le16(distance)));
    finish_length(length - 4);
    test::append_match(data, distance, length);
  }

  // Takes the decoder past its first window.
  void warm_up() { add(1000, 997, lz::kWindowSize); }

  // Ends the chunk, and has liblz4 confirm the builder's work.
  test::Expectation finish(std::string name, size_t literals) {
    add_literals(literals, 0);
    EXPECT_TRUE(compress::decompress(container({packed}), abi::Codec::lz4).data == data) << name;
    return decodes_to(std::move(name), container({packed}), data);
  }

  void add_literals(size_t count, size_t match_nibble) {
    packed.push_back(std::min<size_t>(count, 15) << 4 | match_nibble);
    finish_length(count);
    for (size_t i = 0; i < count; ++i) {
      data.push_back(random() >> 8);
      packed.push_back(data.back());
    }
  }

  void finish_length(size_t length) {
    if (length < 15) return;
    packed.insert(packed.end(), (length - 15) / 255, 255);
    packed.push_back((length - 15) % 255);
  }

  Bytes packed;
  Bytes data;
  std::minstd_rand random{1};
};

TEST(Lz4, AgreesWithTheLibrary) { test::expect_agrees_with_library(kDecoder); }
TEST(Lz4, RejectsTruncatedStreams) { test::expect_rejects_truncation(kDecoder); }
TEST(Lz4, SurvivesCorruptStreams) { test::expect_survives_corruption(kDecoder); }

TEST(Lz4, DecodesEveryShapeOfSequence) {
  Chunk chunk;
  chunk.warm_up();
  for (const size_t distance : {1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 65535}) {
    for (size_t literals = 0; literals <= 17; ++literals) {
      for (size_t length = 4; length <= 36; ++length) chunk.add(literals, distance, length);
    }
    for (const size_t literals : {0, 32, 33, 269, 270, 271, 525}) {
      for (const size_t length : {4, 273, 274, 275, 529, 9000})
        chunk.add(literals, distance, length);
    }
  }
  test::expect_all(kDecoder, {chunk.finish("every shape", 3000)});
}

// The most that the fast loop can do between two checks, at many distances from the ends.
TEST(Lz4, KeepsItsMargins) {
  std::vector<test::Expectation> all;
  for (size_t tail = 12; tail < 560; tail += 17) {
    Chunk chunk;
    chunk.warm_up();
    for (int i = 0; i < 12; ++i) {
      for (int j = 0; j < 3; ++j) chunk.add(tail % 2 == 0 ? 8 : 14, 100, tail % 2 == 0 ? 8 : 16);
      chunk.add(269, 100, 273);
    }
    all.push_back(chunk.finish("a tail of " + std::to_string(tail), tail));
    all.push_back(fails_with("less room by " + std::to_string(tail), all.back().trial.stream,
                             chunk.data.size() - 4000 - 2 * tail, Status::output_full));
  }
  test::expect_all(kDecoder, all);
}

TEST(Lz4, SurvivesDamagePastTheFirstWindow) {
  Chunk chunk;
  chunk.warm_up();
  const size_t start = chunk.packed.size();
  std::mt19937 random(1);
  for (int i = 0; i < 1000; ++i) {
    const size_t literals = random() % 17;
    const size_t distance = 1 + random() % (i % 2 == 0 ? 9 : 65535);
    chunk.add(literals, distance, 4 + random() % 20);
  }
  const test::Expectation whole = chunk.finish("whole", 12);
  test::expect_all(kDecoder, test::damaged_from(start, whole.trial.stream, whole.output.size()));
}

TEST(Lz4, RefusesBadDistancesAtEitherSpeed) {
  std::vector<test::Expectation> all;
  for (const size_t before : {10, 60000, 65530, 70000}) {
    for (const size_t after : {12, 5000}) {
      for (const size_t distance : {size_t{0}, before + 3}) {
        if (distance > 65535) continue;
        Chunk chunk;
        chunk.add(5, 5, before - 5);
        chunk.add(2, 1, 4);
        overwrite(chunk.packed, chunk.packed.size() - 2, bytes_of(Le16(distance)));
        chunk.add_literals(after, 0);
        all.push_back(fails_with("a distance of " + std::to_string(distance),
                                 container({chunk.packed}), chunk.data.size(), Status::corrupt));
      }
    }
  }
  test::expect_all(kDecoder, all);
}

TEST(Lz4, ReadsTheContainer) {
  const Bytes ab = {0x20, 'a', 'b'};
  Bytes twice = container({ab});
  append(twice, container({ab}));
  test::expect_all(
      kDecoder,
      {decodes_to("no chunk", container({}), {}),
       decodes_to("two chunks", container({ab, ab}), {'a', 'b', 'a', 'b'}),
       decodes_to("two streams", twice, {'a', 'b', 'a', 'b'}),
       fails_with("a frame", {0x04, 0x22, 0x4d, 0x18, 0x60}, 9, Status::unsupported),
       fails_with("no magic", {1, 2, 3, 4}, 9, Status::corrupt),
       fails_with("an empty chunk", container({Bytes()}), 9, Status::corrupt),
       fails_with("too few literals", container({{0x30, 'a', 'b'}, ab}), 9, Status::corrupt),
       fails_with("half a distance", container({{0x10, 'a', 1}, ab}), 9, Status::corrupt),
       fails_with("a match at the end", container({{0x10, 'a', 1, 0}}), 9, Status::corrupt),
       fails_with("an endless length", container({Bytes(5000, 255)}), 9, Status::corrupt)});
}

// The lead of an assembly loop rests on this.
TEST(Lz4, PassesMilestonesOftenAtEitherSpeed) {
  Chunk chunk;
  chunk.add(100'000, 1, 100'000);
  for (int i = 0; i < 10'000; ++i) chunk.add(3, 50'000, 7);
  chunk.add(0, 60'000, 100'000);
  test::Expectation whole = chunk.finish("paced", 12);
  struct {
    void pass(size_t /*read*/, size_t written) {
      longest = std::max(longest, written - std::exchange(last, written));
    }
    size_t last = 0;
    size_t longest = 0;
  } steps;
  const Bytes& stream = whole.trial.stream;
  Job job = {stream.data(), stream.size(), whole.output.data(), whole.output.size()};
  job.tell_milestones_to(steps);
  steps.pass(0, kDecoder.portable(job).out_size);
  EXPECT_EQ(steps.last, chunk.data.size());
  EXPECT_LE(steps.longest, LeadGauge::kDrift);
}

TEST(Lz4, CountsItsWork) {
  Chunk chunk;
  for (int i = 0; i < 100; ++i) chunk.add(9, 4, 20);
  test::Expectation whole = chunk.finish("counted", 9000);
  CountingMeter meter;
  const Bytes& stream = whole.trial.stream;
  lz4::decode_portably({stream.data(), stream.size(), whole.output.data(), whole.output.size()},
                       meter);
  const auto count = [&](Event event) { return meter.counts[static_cast<size_t>(event)]; };
  EXPECT_EQ(count(Event::block), 1u);
  EXPECT_EQ(count(Event::match), 100u);
  EXPECT_EQ(count(Event::literal_run), 100u);
  EXPECT_EQ(count(Event::copy_round), 300u);
  EXPECT_EQ(count(Event::copy_byte) + count(Event::skewed_byte), 9000u);
}

}  // namespace
}  // namespace piggy::decode
