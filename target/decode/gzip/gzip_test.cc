// The fast loops start only 32 KiB into the output, so most hand-built streams are tried twice:
// alone, and between stored blocks that leave room for a sprint.
#include "decode/gzip/gzip.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <libdeflate.h>

#include <algorithm>
#include <random>

#include "compress/compress.h"
#include "decode/checks.h"
#include "decode/samples.h"
#include "support/scratch.h"

namespace piggy::decode {
namespace {

using namespace std::string_view_literals;
using deflate::kWindowSize;
using test::Expectation;
using Lengths = std::vector<unsigned>;

const test::Decoder kDecoder = PIGGY_DECODER(gzip);

// RFC 1951, 3.2.5.
constexpr unsigned kLeastLength[] = {3,  4,  5,  6,   7,   8,   9,   10,  11, 13,
                                     15, 17, 19, 23,  27,  31,  35,  43,  51, 59,
                                     67, 83, 99, 115, 131, 163, 195, 227, 258};
constexpr unsigned kLengthExtra[] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2,
                                     2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5, 0};
constexpr unsigned kLeastDistance[] = {
    1,   2,   3,   4,   5,   7,    9,    13,   17,   25,   33,   49,   65,    97,    129,
    193, 257, 385, 513, 769, 1025, 1537, 2049, 3073, 4097, 6145, 8193, 12289, 16385, 24577};
constexpr unsigned kDistanceExtra[] = {0, 0, 0, 0, 1, 1, 2, 2,  3,  3,  4,  4,  5,  5,  6,
                                       6, 7, 7, 8, 8, 9, 9, 10, 10, 11, 11, 12, 12, 13, 13};

struct Code {
  explicit Code(Lengths given = {}) : lengths(std::move(given)), words(lengths.size()) {
    unsigned next = 0;
    for (unsigned length = 1; length <= 15; ++length, next *= 2) {
      for (size_t symbol = 0; symbol < lengths.size(); ++symbol) {
        if (lengths[symbol] == length) words[symbol] = next++;
      }
    }
  }
  Lengths lengths;
  std::vector<unsigned> words;
};

// Writes a member, and keeps the data that it stands for.
class Writer {
 public:
  void bits(unsigned value, unsigned count) {
    for (unsigned i = 0; i < count; ++i, ++bit_) {
      if (bit_ % 8 == 0) stream_.push_back(0);
      stream_.back() |= (value >> i & 1) << bit_ % 8;
    }
  }

  void stored_block(const Bytes& content, bool last = false) {
    bits(last, 3);
    bits(0, -bit_ % 8);
    bits(content.size(), 16);
    bits(~content.size(), 16);
    append(stream_, content);
    append(data_, content);
  }

  void fixed_block() {
    bits(2, 3);
    Lengths lengths(288, 8);
    std::fill(&lengths[144], &lengths[256], 9);
    std::fill(&lengths[256], &lengths[280], 7);
    lengths_ = Code(lengths);
    distances_ = Code(Lengths(32, 5));
  }

  // The header's own code has 4 bits for the lengths 0 to 12, and 5 for the rest.
  void start_header(size_t length_codes, size_t distance_codes) {
    bits(4, 3);
    bits(length_codes - 257, 5);
    bits(distance_codes - 1, 5);
    bits(19 - 4, 4);
    for (const int symbol : {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}) {
      bits(header_.lengths[symbol], 3);
    }
  }
  void header_symbol(unsigned symbol) { put(header_, symbol); }

  void dynamic_block(const Lengths& lengths, const Lengths& distances) {
    start_header(lengths.size(), distances.size());
    for (const unsigned length : lengths) header_symbol(length);
    for (const unsigned length : distances) header_symbol(length);
    lengths_ = Code(lengths);
    distances_ = Code(distances);
  }

  void length_symbol(unsigned symbol) { put(lengths_, symbol); }
  void distance_symbol(unsigned symbol) { put(distances_, symbol); }
  void end_block() { length_symbol(256); }

  void literal(uint8_t byte) {
    length_symbol(byte);
    data_.push_back(byte);
  }

  void match(unsigned length, unsigned distance) {
    size_t rank = std::ranges::upper_bound(kLeastLength, length) - kLeastLength - 1;
    length_symbol(257 + rank);
    bits(length - kLeastLength[rank], kLengthExtra[rank]);
    rank = std::ranges::upper_bound(kLeastDistance, distance) - kLeastDistance - 1;
    distance_symbol(rank);
    bits(distance - kLeastDistance[rank], kDistanceExtra[rank]);
    for (unsigned i = 0; i < length; ++i) {
      data_.push_back(distance <= data_.size() ? data_[data_.size() - distance] : 0);
    }
  }

  Bytes finish(size_t last_block_size = 0) {
    stored_block(Bytes(last_block_size, '.'), true);
    bits(libdeflate_crc32(0, data_.data(), data_.size()), 32);
    bits(data_.size(), 32);
    return stream_;
  }

  const Bytes& data() const { return data_; }

 private:
  void put(const Code& code, unsigned symbol) {
    for (unsigned i = code.lengths[symbol]; i != 0; --i) bits(code.words[symbol] >> (i - 1), 1);
  }

  Bytes stream_ = ByteView("\x1f\x8b\x08\0\0\0\0\0\0\x03"sv).copy();
  size_t bit_ = 0;
  Bytes data_;
  Code header_{{4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 5, 5, 5, 5, 5, 5}};
  Code lengths_;
  Code distances_;
};

Writer after_a_window() {
  Writer writer;
  writer.stored_block(test::incompressible(kWindowSize, 1));
  return writer;
}

// libdeflate confirms that the stream says what it was meant to.
Expectation valid(std::string name, Writer& writer, size_t last_block_size = 0) {
  const Bytes stream = writer.finish(last_block_size);
  EXPECT_TRUE(compress::decompress(stream, abi::Codec::gzip).data == writer.data()) << name;
  return test::decodes_to(std::move(name), stream, writer.data());
}

void add_twice(std::vector<Expectation>& all, const std::string& name, Status status,
               const std::function<void(Writer&)>& write) {
  for (const bool sprinting : {false, true}) {
    Writer writer = sprinting ? after_a_window() : Writer();
    write(writer);
    const std::string title = sprinting ? name + ", in a sprint" : name;
    const size_t tail = sprinting ? 1000 : 0;
    all.push_back(status == Status::ok
                      ? valid(title, writer, tail)
                      : test::fails_with(title, writer.finish(tail), 2 * kWindowSize, status));
  }
}

Lengths lengths_of(size_t count, std::initializer_list<std::pair<int, unsigned>> codes) {
  Lengths lengths(count);
  for (const auto& [symbol, length] : codes) lengths[symbol] = length;
  return lengths;
}

// A complete code for every symbol, made by splitting leaves; mostly the newest, to get long codes.
Lengths random_code(size_t count, std::mt19937& random) {
  Lengths lengths = {0};
  while (lengths.size() < count) {
    unsigned& leaf = random() % 4 != 0 ? lengths.back() : lengths[random() % lengths.size()];
    if (leaf < 15) lengths.push_back(++leaf);
  }
  std::ranges::shuffle(lengths, random);
  return lengths;
}

void write_random_block(Writer& writer, int symbols, std::mt19937& random) {
  writer.dynamic_block(random_code(286, random), random_code(30, random));
  for (int i = 0; i < symbols; ++i) {
    if (random() % 3 != 0) {
      writer.literal(random());
    } else {
      const unsigned length = 3 + random() % (random() % 4 == 0 ? 256 : 16);
      writer.match(length, 1 + random() % (1 << random() % 16));
    }
  }
  writer.end_block();
}

TEST(Gzip, AgreesWithTheLibrary) { test::expect_agrees_with_library(kDecoder); }
TEST(Gzip, RejectsTruncatedStreams) { test::expect_rejects_truncation(kDecoder); }
TEST(Gzip, SurvivesCorruptStreams) { test::expect_survives_corruption(kDecoder); }

TEST(Gzip, ReadsWhatGnuGzipWrites) {
  const test::Scratch scratch;
  const Bytes code = test::kernel_code(300'000, 1);
  scratch.write("code", code);
  scratch.must("gzip -1 -c code >fast.gz && gzip -9 -n -c code >small.gz");
  test::expect_all(kDecoder, {test::decodes_to("-1", scratch.read("fast.gz"), code),
                              test::decodes_to("-9", scratch.read("small.gz"), code)});
}

TEST(Gzip, SkipsEveryHeaderField) {
  Writer writer;
  writer.stored_block({'h', 'i'});
  const Bytes plain = writer.finish();
  Bytes full = ByteView("\x1f\x8b\x08\x1f\0\0\0\0\0\x03\x03\0x\0zname\0comment\0\x12\x34"sv).copy();
  append(full, ByteView(plain).from(10));

  std::vector<Expectation> all = {test::decodes_to("every field", full, writer.data())};
  for (size_t size = 0; size < full.size(); ++size) {
    all.push_back(test::fails_with(fmt::format("cut to {}", size),
                                   ByteView(full).slice(0, size).copy(), 2, Status::truncated));
  }
  for (const size_t at : {size_t{0}, size_t{1}, size_t{2}, size_t{3}, plain.size() - 4}) {
    Bytes bad = plain;
    bad[at] ^= 0x20;
    all.push_back(test::fails_with(fmt::format("a bad byte {}", at), bad, 2, Status::corrupt));
  }
  test::expect_all(kDecoder, all);
}

TEST(Gzip, CopiesEveryLengthFromNearAndFar) {
  std::vector<Expectation> all;
  for (const unsigned distance : {1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 32768}) {
    std::mt19937 random(distance);
    Writer writer = after_a_window();
    writer.fixed_block();
    for (unsigned length = 3; length <= 258; ++length) {
      for (unsigned i = 0; i < distance % 32 + random() % 4; ++i) writer.literal(random());
      writer.match(length, distance);
    }
    writer.end_block();
    all.push_back(valid(fmt::format("distance {}", distance), writer, 1000));
  }
  test::expect_all(kDecoder, all);
}

TEST(Gzip, ReadsCodesOfEveryShape) {
  std::mt19937 random(1);
  std::vector<Expectation> all;
  for (int i = 0; i < 8; ++i) {
    Writer writer = after_a_window();
    for (int block = 0; block < 8; ++block) write_random_block(writer, 1000, random);
    all.push_back(valid(fmt::format("random codes {}", i), writer));
  }
  add_twice(all, "only an end of block", Status::ok, [](Writer& writer) {
    writer.dynamic_block(lengths_of(257, {{256, 1}}), {0});
    writer.end_block();
  });
  add_twice(all, "one distance", Status::ok, [](Writer& writer) {
    writer.dynamic_block(lengths_of(258, {{'a', 1}, {256, 2}, {257, 2}}), {1});
    writer.literal('a');
    writer.match(3, 1);
    writer.end_block();
  });
  test::expect_all(kDecoder, all);
}

TEST(Gzip, RefusesWhatTheFormatForbids) {
  std::vector<Expectation> all;
  const auto refuse = [&](const std::string& name, const std::function<void(Writer&)>& write) {
    add_twice(all, name, Status::corrupt, write);
  };
  const auto refuse_codes = [&](const char* name, const Lengths& lengths,
                                const Lengths& distances) {
    refuse(name, [&](Writer& writer) {
      writer.dynamic_block(lengths, distances);
      writer.end_block();
    });
  };
  refuse("block type 3", [](Writer& writer) { writer.bits(6, 3); });
  refuse("a stored size without its complement", [](Writer& writer) { writer.bits(0, 32); });
  refuse_codes("too many codes", lengths_of(257, {{0, 1}, {1, 1}, {256, 1}}), {0});
  refuse_codes("too few codes", lengths_of(257, {{0, 1}, {256, 2}}), {0});
  refuse_codes("no end of block", lengths_of(257, {{0, 1}, {1, 1}}), {0});
  refuse_codes("too few distances", lengths_of(257, {{256, 1}}), {15, 15});
  refuse("a repeat of nothing", [](Writer& writer) {
    writer.start_header(257, 1);
    writer.header_symbol(16);
  });
  refuse("a run past the last code", [](Writer& writer) {
    writer.start_header(288, 32);
    for (int i = 0; i < 3; ++i) {
      writer.header_symbol(18);
      writer.bits(127, 7);
    }
  });
  refuse("the unused half of a code", [](Writer& writer) {
    writer.dynamic_block(lengths_of(257, {{256, 1}}), {0});
    writer.bits(1, 1);
  });
  refuse("a match with no distance code", [](Writer& writer) {
    writer.dynamic_block(lengths_of(258, {{256, 1}, {257, 1}}), {0});
    writer.length_symbol(257);
  });
  for (const unsigned past : {0, 1}) {
    refuse(fmt::format("length symbol {}", 286 + past), [&](Writer& writer) {
      writer.fixed_block();
      writer.length_symbol(286 + past);
    });
    refuse(fmt::format("distance symbol {}", 30 + past), [&](Writer& writer) {
      writer.fixed_block();
      writer.length_symbol(past == 0 ? 257 : 285);
      writer.distance_symbol(30 + past);
    });
  }
  for (const size_t size : {size_t{0}, size_t{5}, kWindowSize - 1}) {
    Writer writer;
    writer.stored_block(Bytes(size));
    writer.fixed_block();
    writer.match(3, size + 1);
    writer.end_block();
    all.push_back(test::fails_with(fmt::format("a match from before {} bytes", size),
                                   writer.finish(1000), 2 * kWindowSize, Status::corrupt));
  }
  test::expect_all(kDecoder, all);
}

TEST(Gzip, SprintsKeepToTheOutput) {
  std::vector<Expectation> all;
  for (const unsigned distance : {1, 3, 4, 100}) {
    Writer writer = after_a_window();
    writer.fixed_block();
    for (int round = 0; round < 4; ++round) {
      for (int i = 0; i < 3; ++i) writer.literal(round + i);
      writer.match(258, distance);
    }
    writer.end_block();
    const Bytes stream = writer.finish(2000);
    for (size_t room = 255; room < 300; room += 2) {
      all.push_back(test::fails_with(fmt::format("distance {}, room for {}", distance, room),
                                     stream, kWindowSize + room, Status::output_full));
    }
  }
  test::expect_all(kDecoder, all);
}

TEST(Gzip, SprintsKeepToTheInput) {
  // The dearest symbols there are: 15 bits for a literal, and 43 for a match of 3 bytes.
  Lengths lengths = lengths_of(258, {{256, 1}, {257, 15}, {0, 15}});
  Lengths distances = lengths_of(30, {{0, 1}, {28, 15}, {29, 15}});
  for (unsigned length = 2; length < 15; ++length) lengths[length] = distances[length] = length;
  std::vector<Expectation> all;
  for (const bool matches : {false, true}) {
    Writer writer = after_a_window();
    writer.dynamic_block(lengths, distances);
    for (int i = 0; i < 300; ++i) matches ? writer.match(3, 30000) : writer.literal(0);
    writer.end_block();
    all.push_back(valid("dear symbols", writer));
    const Bytes stream = all.back().trial.stream;
    for (size_t cut = 1; cut < 500; cut += 13) {
      all.push_back(test::fails_with(fmt::format("dear symbols, less {} bytes", cut),
                                     ByteView(stream).slice(0, stream.size() - cut).copy(),
                                     2 * kWindowSize, Status::truncated));
    }
  }
  test::expect_all(kDecoder, all);
}

TEST(Gzip, EveryMachineReadsDamagedSprintsAlike) {
  std::mt19937 random(2);
  std::vector<test::Trial> trials;
  for (int i = 0; i < 200; ++i) {
    Writer writer = after_a_window();
    if (i % 2 == 0) {
      write_random_block(writer, 300, random);
    } else {
      writer.fixed_block();
      for (int word = 0; word < 100; ++word) writer.bits(random(), 32);
    }
    Bytes stream = writer.finish();
    stream[kWindowSize + 15 + random() % (stream.size() - kWindowSize - 15)] ^= 1 << random() % 8;
    trials.push_back({fmt::format("damage {}", i), stream, writer.data().size() + random() % 4000});
  }
  const std::vector<test::MachineResults> machines = test::run_everywhere(kDecoder, trials);
  for (const test::MachineResults& machine : machines) {
    for (size_t i = 0; i < trials.size(); ++i) {
      const test::Decoded& on_host = machines[0].results[i];
      ASSERT_EQ(machine.results[i].status, on_host.status) << machine.machine << ", damage " << i;
      ASSERT_TRUE(machine.results[i].output == on_host.output) << machine.machine << ", " << i;
    }
  }
}

TEST(Gzip, CountsWhatItDoes) {
  Writer writer = after_a_window();
  writer.fixed_block();
  writer.literal('a');
  writer.match(8, 100);
  writer.match(40, 100);
  writer.end_block();
  const Bytes stream = writer.finish(1000);
  Bytes out(writer.data().size());
  deflate::Workspace workspace;
  CountingMeter meter;
  const Job job = {stream.data(), stream.size(), out.data(), out.size(), &workspace};
  ASSERT_EQ(gzip::decode_portably(job, meter).status, Status::ok);
  const auto count = [&](Event event) { return meter.counts[static_cast<size_t>(event)]; };
  EXPECT_EQ(count(Event::block), 3);
  EXPECT_EQ(count(Event::literal), 1);
  EXPECT_EQ(count(Event::match), 2);
  EXPECT_EQ(count(Event::copy_round), 3);
}

}  // namespace
}  // namespace piggy::decode
