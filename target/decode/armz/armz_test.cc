#include "decode/armz/armz.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <random>
#include <sstream>

#include "compress/compress.h"
#include "decode/checks.h"
#include "support/scratch.h"

namespace piggy::decode::armz {
namespace {

using abi::Filter;
using test::Expectation;

const test::Decoder kDecoder = PIGGY_DECODER(armz);

constexpr const char* kContents[] = {"data", "arm", "thumb", "arm64"};

class ArmzDecoder : public testing::TestWithParam<Filter> {};

TEST_P(ArmzDecoder, AgreesWithTheEncoder) {
  test::expect_agrees_with_library(kDecoder, Filter::none, GetParam());
}
TEST_P(ArmzDecoder, RejectsTruncatedStreams) {
  test::expect_rejects_truncation(kDecoder, Filter::none, GetParam());
}
TEST_P(ArmzDecoder, SurvivesCorruptStreams) {
  test::expect_survives_corruption(kDecoder, Filter::none, GetParam());
}

INSTANTIATE_TEST_SUITE_P(Content, ArmzDecoder,
                         testing::Values(Filter::none, Filter::arm, Filter::thumb, Filter::arm64),
                         [](const auto& info) { return kContents[info.index]; });

Filter content_of(Mode code) {
  switch (code) {
    case Mode::arm: return Filter::arm;
    case Mode::thumb: return Filter::thumb;
    case Mode::arm64: return Filter::arm64;
    default: return Filter::none;
  }
}

// Their bytes come from the decoder that was written from the format's page.
std::vector<Expectation> hand_built(std::string_view group) {
  const test::Scratch scratch;
  std::istringstream names(scratch.must(
      fmt::format(R"(python3 -B "$SOURCE/tests/decode/armz/make-streams" {} .)", group)));
  std::vector<Expectation> all;
  for (std::string name; std::getline(names, name);) {
    const Bytes stream = scratch.read(fmt::format("{}.armz", all.size()));
    const std::string output = fmt::format("{}.out", all.size());
    const auto header = ByteView(stream).read<Header>(0);
    all.push_back(scratch.has(output)
                      ? test::decodes_to(name, stream, scratch.read(output))
                      : test::fails_with(name, stream, header.size, Status::corrupt));
    all.back().content = content_of(header.code);
  }
  EXPECT_FALSE(all.empty());
  return all;
}

// With a header that agrees, so that it is the loops that meet the end.
Expectation cut_short(const Expectation& whole, uint32_t size) {
  Bytes stream = ByteView(whole.trial.stream).slice(0, size).copy();
  overwrite(stream, offsetof(Header, stream_size), bytes_of(size));
  Expectation cut = test::fails_with(fmt::format("{}, cut to {}", whole.trial.name, size), stream,
                                     whole.trial.capacity, Status::corrupt);
  cut.content = whole.content;
  return cut;
}

TEST(Armz, DecodesEveryTokenAndStopsAtAnyEnd) {
  std::mt19937 random(1);
  std::vector<Expectation> all;
  for (const Expectation& whole : hand_built("tokens")) {
    for (size_t gap = 0; gap < 4; ++gap) {
      all.push_back(whole);
      all.back().trial.in_gap = all.back().trial.out_gap = gap;
    }
    const size_t size = whole.trial.stream.size();
    all.push_back(cut_short(whole, size - 1));
    for (int i = 0; i < 15; ++i) {
      all.push_back(cut_short(whole, sizeof(Header) + random() % (size - sizeof(Header))));
    }
  }
  test::expect_all(kDecoder, all);
}

TEST(Armz, KeepsToEachLimit) { test::expect_all(kDecoder, hand_built("limits")); }

TEST(Armz, TellsWhyAHeaderWillNotDo) {
  const Bytes sound = compress::compress(
      Bytes(100), {.codec = abi::Codec::armz, .dialect = compress::Dialect::stub});
  const auto with = [&](const char* name, size_t offset, size_t value, Status status) {
    Bytes stream = sound;
    stream[offset] = value;
    return test::fails_with(name, stream, 100, status);
  };
  test::expect_all(
      kDecoder,
      {with("version 0", offsetof(Header, version), 0, Status::unsupported),
       with("version 2", offsetof(Header, version), 2, Status::unsupported),
       with("records as the code's mode", offsetof(Header, code), 1, Status::unsupported),
       with("mode 5", offsetof(Header, code), 5, Status::unsupported),
       with("a longer stream", offsetof(Header, stream_size), sound.size() + 1, Status::truncated),
       with("a longer output", offsetof(Header, size), 101, Status::output_full),
       test::fails_with("a cut header", ByteView(sound).slice(0, 19).copy(), 100,
                        Status::truncated)});
}

TEST(Armz, BeatsWhileItUndoesTheThumbFilter) {
  constexpr size_t kBetweenBeats = 1 << 20;
  // Calls of address 0, which the filter makes all alike. Some straddle any boundary.
  Bytes calls(2 * kBetweenBeats + 6);
  for (size_t at = 2; at < calls.size(); at += 4) store<uint32_t>(&calls[at], 0xf800f000);
  unfilter_thumb(calls.data(), calls.size());
  const Bytes stream = compress::compress(
      calls,
      {.codec = abi::Codec::armz, .dialect = compress::Dialect::stub, .content = Filter::thumb});

  struct Watch {
    const Bytes& wanted;
    Bytes out;
    size_t done = 0, longest_silence = 0;

    void beat() {
      const size_t now =
          std::mismatch(out.begin() + done, out.end(), wanted.begin() + done).first - out.begin();
      longest_silence = std::max(longest_silence, now - std::exchange(done, now));
    }
  } watch = {calls, Bytes(calls.size())};
  struct alignas(kWorkspaceAlignment) Workspace {
    uint8_t bytes[kWorkspaceSize];
  };
  const auto workspace = std::make_unique<Workspace>();
  NoMeter meter;
  decode_portably(
      {stream.data(), stream.size(), watch.out.data(), watch.out.size(), workspace.get(),
       [](void* argument) { static_cast<Watch*>(argument)->beat(); }, &watch},
      meter);
  watch.beat();
  EXPECT_EQ(watch.done, calls.size());
  EXPECT_LE(watch.longest_silence, kBetweenBeats);

  Expectation everywhere = test::decodes_to("calls", stream, calls);
  everywhere.content = Filter::thumb;
  test::expect_all(kDecoder, {everywhere});
}

}  // namespace
}  // namespace piggy::decode::armz
