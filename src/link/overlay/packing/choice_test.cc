#include "link/overlay/packing/choice.h"

#include <gtest/gtest.h>

namespace piggy::link::overlay {
namespace {

using Codecs = std::vector<abi::OverlayCodec>;
using enum abi::OverlayCodec;

// lz4 saves a fifth and its decoder takes 500 bytes; deflate saves 30% and takes 1,500.
Codecs codecs_for(const std::vector<Candidate>& images, const Traffic& traffic = {}) {
  const auto of_image = [&](size_t id, abi::OverlayCodec codec) {
    return images[id].size * (codec == lz4 ? 8 : 7) / 10;
  };
  const auto of_decoders = [](Decoders each) { return each.lz4 * 500U + each.deflate * 1500U; };
  return choose_codecs(images, {of_image, of_decoders}, traffic);
}

Candidate loaded(uint64_t times, uint32_t size, std::string_view name = ".a") {
  return {.name = name, .size = size, .is_reloaded = times > 1, .loads = times};
}

TEST(CodecChoice, LinksOnlyTheDecodersThatPay) {
  EXPECT_EQ(codecs_for({loaded(1, 2000)}), Codecs{none});
  EXPECT_EQ(codecs_for({loaded(1, 2000), loaded(1, 2000)}), (Codecs{lz4, lz4}));
  EXPECT_EQ(codecs_for({loaded(1, 20000), loaded(2, 2000)}), (Codecs{deflate, none}));
  EXPECT_EQ(codecs_for({loaded(1, 20000), loaded(2, 20000)}), (Codecs{deflate, lz4}));
}

TEST(CodecChoice, UsesADecoderThatIsLinkedAnyway) {
  EXPECT_EQ(codecs_for({{.size = 100, .named = deflate}, loaded(1, 100), loaded(2, 100)}),
            (Codecs{deflate, deflate, none}));
}

TEST(CodecChoice, SpendsAtMostItsShareOfAProfiledRun) {
  const std::vector<Candidate> images = {loaded(0, 20000), loaded(1000, 8000), loaded(2, 8000),
                                         loaded(40, 8000)};
  const auto with_run_of = [&](uint64_t instructions) {
    Codecs codecs = codecs_for(images, {.is_profiled = true, .instructions = instructions});
    uint64_t spent = 0;
    for (size_t id = 0; id < images.size(); ++id) {
      spent += images[id].loads * (instructions_to_load(codecs[id], images[id].size) -
                                   instructions_to_load(none, images[id].size));
    }
    EXPECT_LE(spent, instructions / 20);
    return codecs;
  };
  EXPECT_EQ(with_run_of(1000), (Codecs{deflate, none, none, none}));
  EXPECT_EQ(with_run_of(5'000'000), (Codecs{deflate, none, lz4, none}));
  EXPECT_EQ(with_run_of(100'000'000), (Codecs{deflate, none, deflate, lz4}));
  EXPECT_EQ(with_run_of(10'000'000'000), Codecs(4, deflate));
}

TEST(CodecChoice, WarnsOfANamedCodecThatTheProfileShowsToBeSlow) {
  std::vector<PackedOverlay> overlays = {
      {loaded(10, 1000, ".a"), lz4}, {loaded(1, 9000, ".b"), lz4}, {loaded(90, 1000, ".c"), lz4}};
  for (PackedOverlay& each : overlays) each.candidate.named = lz4;
  Diagnostics said;
  report_slow_loads(overlays, {.is_profiled = true, .instructions = 10'000'000}, true, said);
  report_slow_loads(overlays, {}, true, said);
  report_slow_loads(overlays, {.is_profiled = true, .instructions = 1'000'000}, true, said);
  ASSERT_EQ(said.all().size(), 1U);
  EXPECT_EQ(to_string(said.all()[0]),
            "warning: by the profile, unpacking with lz4 adds 69% to the run's 1,000,000 "
            "instructions\n"
            "  .c: 90 loads, 625,050 instructions\n"
            "  .a: 10 loads, 69,450 instructions\n"
            "help: without a codec, --compress-overlays spends at most 5% on reloads\n");
}

}  // namespace
}  // namespace piggy::link::overlay
