// The model's arithmetic. tests/model sets its estimates against true counts.
#include "boot/timing/time_model.h"

#include <gtest/gtest.h>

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

TEST(Seconds, AreCyclesAtTheClockPlusAWaitThatTheClockDoesNotShorten) {
  const Core core = {.cycles_per_instruction = 1.5, .nanoseconds_per_byte = 20};
  EXPECT_DOUBLE_EQ(estimate_seconds(100'000'000, 5'000'000, core, 200), 0.75 + 0.1);
  EXPECT_DOUBLE_EQ(estimate_seconds(100'000'000, 5'000'000, core, 600), 0.25 + 0.1);
}

TEST(Seconds, CountEachPassOverThePayloadAndTheImage) {
  const Core only_waits = {.cycles_per_instruction = 0, .nanoseconds_per_byte = 1000};
  Work work = work_for(abi::Cpu::armv7, abi::Codec::xz);
  EXPECT_DOUBLE_EQ(estimate_seconds(work, only_waits, 100), 1 + 4);
  work.checked_bytes = 1'000'000;
  EXPECT_DOUBLE_EQ(estimate_seconds(work, only_waits, 100), 1 + 1 + 4);
  work.zimage.filter = abi::Filter::arm;
  EXPECT_DOUBLE_EQ(estimate_seconds(work, only_waits, 100), 1 + 1 + 4 + 4);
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
    EXPECT_GT(estimate_instructions(checked), estimate_instructions(plain));
    Work filtered = plain;
    filtered.zimage.filter = filter;
    EXPECT_GT(estimate_instructions(filtered), estimate_instructions(plain));
  }
}

TEST(Instructions, AreNotGuessedForAnUnknownCpu) {
  EXPECT_EQ(test::error_of([] { estimate_instructions(work_for(abi::Cpu{99}, abi::Codec::xz)); }),
            "error: the zImage names a CPU that this piggy does not know\n");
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
