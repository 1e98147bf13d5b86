#include "decode/xz/xz.h"

#include <gtest/gtest.h>
#include <lzma.h>

#include "compress/compress.h"
#include "decode/checks.h"
#include "decode/lzma_writer.h"
#include "decode/samples.h"
#include "support/scratch.h"

namespace piggy {
namespace {

using decode::Status;
using test::decodes_to;
using test::fails_with;
using test::LzmaWriter;

const test::Decoder kDecoder = PIGGY_DECODER(xz);

Bytes joined(std::initializer_list<Bytes> parts) {
  Bytes all;
  for (const Bytes& part : parts) append(all, part);
  return all;
}

Bytes crc_of(const Bytes& data) {
  return bytes_of(Le32(lzma_crc32(data.data(), data.size(), 0))).copy();
}

// One block and no check, for sizes under 128.
Bytes stream_of(const Bytes& chunks, uint8_t size) {
  const Bytes flags{0, 0};
  const Bytes header{2, 0, 0x21, 1, 0, 0, 0, 0};
  Bytes block = joined({header, crc_of(header), chunks, {0}});
  const Bytes index{0, 1, static_cast<uint8_t>(block.size()), size};
  pad_to_multiple(block, 4);
  const Bytes footer{1, 0, 0, 0, 0, 0};
  const Bytes start = joined({{0xfd, '7', 'z', 'X', 'Z', 0}, flags, crc_of(flags)});
  return joined({start, block, index, crc_of(index), crc_of(footer), footer, {'Y', 'Z'}});
}

Bytes chunk(uint8_t kind, uint8_t size, LzmaWriter& writer, int extra_bytes = 0) {
  Bytes packed = writer.flush();
  packed.resize(packed.size() + extra_bytes);
  Bytes header{kind, 0, static_cast<uint8_t>(size - 1), 0, static_cast<uint8_t>(packed.size() - 1)};
  if (kind >= 0xc0) header.push_back(writer.properties());
  return joined({header, packed});
}

Bytes made_by_xz(const Bytes& data, const std::string& options) {
  const test::Scratch scratch;
  scratch.write("data", data);
  scratch.must("xz " + options + " data");
  return scratch.read("data.xz");
}

TEST(Xz, AgreesWithTheLibrary) { test::expect_agrees_with_library(kDecoder); }
TEST(Xz, RejectsTruncatedStreams) { test::expect_rejects_truncation(kDecoder); }
TEST(Xz, SurvivesCorruptStreams) { test::expect_survives_corruption(kDecoder); }

TEST(Xz, UndoesTheFiltersOfItsOwnCpu) {
  const Bytes data = joined({test::kernel_code(9000, 1), test::incompressible(9001, 1)});
  const std::vector<std::string> filters{"arm", "armthumb", "arm64"};
  std::vector<test::Trial> trials;
  for (const std::string& filter : filters) {
    const Bytes stream = made_by_xz(data, "--block-size=7001 --" + filter + " --lzma2=preset=0");
    trials.push_back({filter, stream, data.size()});
  }
  for (const test::MachineResults& run : test::run_everywhere(kDecoder, trials)) {
    for (size_t i = 0; i < filters.size(); ++i) {
      SCOPED_TRACE(run.machine + " " + filters[i]);
      const bool own =
          !run.is_foreign(filters[i] == "arm64" ? abi::Filter::arm64 : abi::Filter::arm);
      EXPECT_EQ(run.results[i].status, own ? Status::ok : Status::unsupported);
      EXPECT_TRUE(run.results[i].output == (own ? data : Bytes()));
    }
  }
}

TEST(Xz, ReadsWhatXzWrites) {
  const Bytes data = test::mixed(20000, 1);
  std::vector all{decodes_to("no blocks", made_by_xz({}, "-0"), {})};
  for (const char* options : {"-0 --check=none", "-0 --check=crc64", "-0 --check=sha256",
                              "-0 -T2 --block-size=3001", "--lzma2=preset=0,lc=0,lp=4,pb=4"}) {
    all.push_back(decodes_to(options, made_by_xz(data, options), data));
  }
  for (const char* options : {"--x86", "--delta", "--arm=start=4", "--arm --armthumb"}) {
    const Bytes stream = made_by_xz(data, std::string(options) + " --lzma2=preset=0");
    all.push_back(fails_with(options, stream, data.size(), Status::unsupported));
  }
  test::expect_all(kDecoder, all);
}

TEST(Xz, ChunksKeepWhatTheirKindSays) {
  LzmaWriter first;
  Bytes chunks{1, 0, 2, 'a', 'b', 'c'};
  first.store(Bytes{'a', 'b', 'c'});
  append(chunks, chunk(0xc0, 5, first.literal('d').match(4, 4)));
  append(chunks, Bytes{2, 0, 0, 'e'});
  first.store(Bytes{'e'});
  append(chunks, chunk(0x80, 3, first.literal('f').repeat(0, 2)));
  LzmaWriter fresh_model;
  fresh_model.store(first.output());
  append(chunks, chunk(0xa0, 3, fresh_model.match(12, 3)));
  // The position and the byte before start again from 0.
  LzmaWriter fresh_dictionary(2, 2, 4);
  for (int i = 0; i < 8; ++i) fresh_dictionary.literal('!');
  append(chunks, chunk(0xe0, 8, fresh_dictionary));

  const Bytes output = joined({fresh_model.output(), fresh_dictionary.output()});
  const Bytes stream = stream_of(chunks, output.size());
  EXPECT_EQ(compress::decompress(stream, abi::Codec::xz).data, output);
  test::expect_all(kDecoder, {decodes_to("every kind", stream, output)});
}

TEST(Xz, RefusesWrongChunks) {
  const Bytes stored{1, 0, 0, 'a'};
  std::vector<test::Expectation> all;
  const auto wrong = [&](const std::string& name, const Bytes& chunks) {
    all.push_back(fails_with(name, stream_of(chunks, 1), 100, Status::corrupt));
  };
  wrong("stored, with no dictionary", {2, 0, 0, 'a'});
  wrong("coded, with no dictionary", chunk(0xc0, 1, LzmaWriter().literal(1)));
  wrong("no properties", joined({stored, chunk(0xa0, 1, LzmaWriter().literal(1))}));
  wrong("an old model with a new dictionary",
        joined({chunk(0xe0, 1, LzmaWriter().literal(1)), stored,
                chunk(0x80, 1, LzmaWriter().literal(1))}));
  wrong("kind 3", joined({stored, {3, 0, 0, 'a'}}));
  wrong("lc + lp = 5", chunk(0xe0, 1, LzmaWriter(3, 2, 0).literal(1)));
  wrong("a match before a reset", joined({stored, chunk(0xe0, 2, LzmaWriter().match(1, 2))}));
  wrong("a match past the chunk", chunk(0xe0, 3, LzmaWriter().literal(1).match(1, 3)));
  wrong("an end marker", chunk(0xe0, 2, LzmaWriter().literal(1).end_marker()));
  wrong("a byte too many", chunk(0xe0, 1, LzmaWriter().literal(1), 1));
  wrong("a byte too few", chunk(0xe0, 1, LzmaWriter().literal(1), -1));

  // A byte of the magic, the flags, the block's header, the index and the footer.
  for (const size_t at : {0, 5, 7, 16, 34, 44, 51}) {
    Bytes stream = stream_of(stored, 1);
    stream.at(at) ^= 1;
    all.push_back(fails_with("byte " + std::to_string(at), stream, 100, Status::corrupt));
  }
  test::expect_all(kDecoder, all);
}

}  // namespace
}  // namespace piggy
