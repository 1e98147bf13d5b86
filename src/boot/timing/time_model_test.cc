// The model's arithmetic. tests/model sets its estimates against true counts.
#include "boot/timing/time_model.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/limits.h"
#include "boot/timing/replay.h"
#include "support/scratch.h"

namespace piggy::boot {
namespace {

// A stream of 1 MB for an Image of 4 MB.
Work work_for(abi::Cpu cpu, abi::Codec codec) {
  Work work;
  work.zimage.cpu = cpu;
  work.zimage.codec = codec;
  work.zimage.image_size = 4'000'000;
  work.zimage.payload.size = 1'000'000;
  return work;
}

Estimate on_a7(const Work& work) { return estimate(work, *core_named("cortex-a7"), 800); }

TEST(Seconds, AreCyclesAtTheClockPlusAWaitThatTheClockDoesNotShorten) {
  const Core core = {.model = &kA7Like, .pace = 1.5, .line_nanoseconds = 100};
  const Cycles cycles = kA7Like.cycles({.instructions = 100e6}, {.scattered_lines = 1e6});
  EXPECT_DOUBLE_EQ(time_on(core, 200, cycles).likely, 0.75 + 0.1);
  EXPECT_DOUBLE_EQ(time_on(core, 600, cycles).likely, 0.25 + 0.1);
}

TEST(Seconds, AreARangeUnlessTheCoreIsCalibrated) {
  EXPECT_FALSE(time_on(*core_named("cortex-a9"), 1000, {.busy = 1e8}).is_range());
  const Time assumed = time_on(*core_named("cortex-a7"), 1000, {.busy = 1e8});
  EXPECT_LT(assumed.least, assumed.likely);
  EXPECT_GT(assumed.most, assumed.likely);
}

TEST(Seconds, ARangeIsShownRoundedOutwards) {
  EXPECT_EQ(to_string(Time::exactly(0.0554)), "55 ms");
  EXPECT_EQ(to_string(Time{0.0389, 0.055, 0.1101}), "38-120 ms");
  EXPECT_EQ(to_string(Time{0.919, 1.3, 2.61}), "0.91-2.7 s");
}

TEST(Cycles, IncludeTheMissesAtTheModelsPrices) {
  const Work plain = work_for(abi::Cpu::armv7, abi::Codec::xz);
  Work missing = plain;
  missing.misses = {.l2_hits = 1000, .scattered_lines = 1000};
  EXPECT_NEAR(on_a7(missing).cycles - on_a7(plain).cycles, 1000 * (10 + 110), 1);
  EXPECT_EQ(on_a7(missing).instructions, on_a7(plain).instructions);
}

// A decoder writes 1 MiB. In the second half it reads `distance` back after every fourth line.
Misses misses_of_matches(size_t distance) {
  Bytes image(kMiB);
  const Bytes payload;
  Replay replay(kA7Like.caches, payload, image);
  const decode::CountingMeter meter = replay.meter();
  for (size_t at = 0; at < image.size(); at += 64) {
    std::fill_n(&image[at], 64, 0);
    if (at >= kMiB / 2 && at % 256 == 0) meter.touch(&image[at - distance], 8, false);
  }
  replay.finish_decoding();
  return replay.misses();
}

TEST(Replay, TheOutputPushesAMatchsSourceOutOfEachCacheInTurn) {
  constexpr double kMatches = kMiB / 2.0 / 256;
  const Misses near = misses_of_matches(4 * kKiB);
  EXPECT_EQ(near.l2_hits, 0);
  EXPECT_EQ(misses_of_matches(64 * kKiB).l2_hits, kMatches);
  EXPECT_EQ(misses_of_matches(500 * kKiB).scattered_lines - near.scattered_lines, kMatches);
}

TEST(Instructions, EachStubHasAWeightForItsChecksumAndItsFilters) {
  using abi::Cpu;
  using abi::Filter;
  for (const auto& [cpu, filter] : {std::pair{Cpu::armv5, Filter::arm},
                                    {Cpu::armv5, Filter::thumb},
                                    {Cpu::armv6, Filter::arm},
                                    {Cpu::armv6, Filter::thumb},
                                    {Cpu::armv7, Filter::arm},
                                    {Cpu::armv7, Filter::thumb},
                                    {Cpu::arm64, Filter::arm64}}) {
    const Work plain = work_for(cpu, abi::Codec::xz);
    Work checked = plain;
    checked.checked_bytes = 1'000'000;
    EXPECT_GT(on_a7(checked).instructions, on_a7(plain).instructions);
    Work filtered = plain;
    filtered.zimage.filter = filter;
    EXPECT_GT(on_a7(filtered).instructions, on_a7(plain).instructions);
  }
}

TEST(Instructions, AreNotGuessedForAnUnknownCpu) {
  EXPECT_EQ(test::error_of([] { on_a7(work_for(abi::Cpu{99}, abi::Codec::xz)); }),
            "error: this piggy has no times for xz on the zImage's CPU\n");
}

TEST(Cores, AKernelsUsualCoreIsOfItsOldestArchitecture) {
  EXPECT_EQ(usual_core(abi::Cpu::armv5).name, "arm926");
  EXPECT_EQ(usual_core(abi::Cpu::armv6).name, "arm1176");
  EXPECT_EQ(usual_core(abi::Cpu::armv7).name, "cortex-a7");
  EXPECT_EQ(usual_core(abi::Cpu::arm64).name, "cortex-a53");
}

TEST(Cores, EachIsFoundByItsWholeName) {
  for (const Core& core : all_cores()) EXPECT_EQ(core_named(core.name), &core);
  EXPECT_EQ(core_named("cortex-a"), nullptr);
}

}  // namespace
}  // namespace piggy::boot
