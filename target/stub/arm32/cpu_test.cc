// The processor operations of a whole boot. An emulator has no caches, so only these tests see
// them.
#include <gmock/gmock.h>

#include "stub/arm32/core.h"
#include "stub/inputs.h"
#include "stub/recorder.h"

namespace piggy::stub {
namespace {

using cp15::Register;
using test::Recorder;
using testing::Contains;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::Not;
using Core = Recorder::Core;
using Operations = std::vector<std::string>;

constexpr Address kRam = Recorder::kRam;
constexpr Address kAside = kRam + 8 * kMiB;
constexpr Address kOnTop = kRam + 0x8000;

void boot(Recorder& board, Address load_address, abi::Cpu cpu = abi::Cpu::armv5,
          Address parameters = 0) {
  static const Bytes image = test::noise(1'200'001, 1);
  board.load(load_address, test::zimage_around(image, {.cpu = cpu,
                                                       .options = abi::kCheckPayload,
                                                       .text_offset = 0x8000,
                                                       .uart = abi::Uart::pl011}));
  board.boot(load_address, parameters);
  if (board.failure != Failure::none) return;
  EXPECT_EQ(board.bytes_lost_in_cache, 0U);
  EXPECT_EQ(board.entry, kRam + 0x8000);
  EXPECT_TRUE(board.at(board.entry, image.size()) == image);
}

Operations joined(std::initializer_list<Operations> steps) {
  Operations all;
  for (const Operations& step : steps) all.insert(all.end(), step.begin(), step.end());
  return all;
}

const Operations kNewCode = {"invalidate I-cache", "invalidate branches", "DSB", "ISB"};

TEST(CacheOperations, OnArmv7) {
  Recorder board(Core::cortex_a15);
  boot(board, kOnTop);
  EXPECT_THAT(
      board.operations,
      ElementsAreArray(joined({
          {"DSB"},
          kNewCode,
          {"I-cache on", "ISB", "invalidate L1: 32 KiB", "ISB", "flush L2: 512 KiB", "DSB"},
          kNewCode,
          {"jump to the moved stub", "set up translation", "ISB", "invalidate TLB", "DSB", "ISB"},
          {"flush 64-byte lines", "DSB", "MMU and D-cache on", "ISB", "unpack",
           "flush 64-byte lines", "DSB"},
          {"MMU and D-cache off", "ISB", "invalidate TLB", "DSB"},
          kNewCode,
          {"enter the kernel"},
      })));
}

TEST(CacheOperations, OnArmv5) {
  Recorder board(Core::arm926);
  boot(board, kAside);
  const Operations new_code = {"drain writes", "invalidate I-cache", "drain writes"};
  EXPECT_THAT(board.operations,
              ElementsAreArray(joined({
                  new_code,
                  {"I-cache on", "invalidate D-cache"},
                  new_code,
                  {"change stacks", "set up translation", "invalidate TLB", "drain writes"},
                  {"flush 32-byte lines", "drain writes"},
                  {"MMU and D-cache on", "unpack", "flush 32-byte lines", "drain writes"},
                  {"MMU and D-cache off", "invalidate TLB"},
                  new_code,
                  {"enter the kernel"},
              })));
}

TEST(CacheOperations, Armv6UsesNoArmv7Instruction) {
  Recorder board(Core::arm1176);
  boot(board, kOnTop, abi::Cpu::armv6);
  EXPECT_THAT(board.operations, Contains("invalidate D-cache"));
  EXPECT_THAT(board.operations, Contains("flush prefetch"));
  EXPECT_THAT(board.operations, Contains("invalidate I-cache four times").Times(3));
  EXPECT_THAT(board.operations, Not(Contains("invalidate I-cache")));
  EXPECT_THAT(board.operations, Not(Contains(testing::AnyOf("DSB", "ISB", HasSubstr("L1")))));
  EXPECT_NE(board.control_while_unpacking & arm32::kUnalignedAccess, 0U);
}

TEST(CacheOperations, HypModeUsesItsOwnRegisters) {
  Recorder board(Core::cortex_a15);
  board.registers[Register::status] = 0xda;
  boot(board, kOnTop);
  EXPECT_THAT(board.operations, Contains("invalidate HYP TLB").Times(2));
  EXPECT_EQ(board.registers[Register::control], 0U);
  EXPECT_EQ(board.registers[Register::hyp_control],
            arm32::kInstructionCache | arm32::kCp15Barriers);
}

TEST(CacheOperations, NothingIsLostOnAnyCoreAtAnyAddress) {
  for (const Core core : {Core::arm926, Core::arm1176, Core::cortex_a9}) {
    for (const Address address : {kRam, kOnTop + 0x100004, kAside - 0x104}) {
      Recorder board(core);
      boot(board, address);
      EXPECT_EQ(board.failure, Failure::none);
    }
  }
}

TEST(CacheOperations, CachesThatTheLoaderLeftOnAreCleanedAndTurnedOffFirst) {
  Recorder board(Core::cortex_a9);
  board.registers[Register::control] = arm32::kMmu | arm32::kDataCache;
  boot(board, kOnTop);
  EXPECT_THAT(board.operations, Contains("MMU and D-cache off").Times(2));
  EXPECT_THAT(board.operations, Contains("flush L1: 32 KiB"));
  EXPECT_THAT(board.console, HasSubstr("inherited MMU on, D-cache on, I-cache off\n"));
}

TEST(CacheOperations, WhatTheLoaderLeftDirtyElsewhereSurvivesOnArmv5AndArmv6) {
  const Bytes initrd = test::noise(20'000, 2);
  for (const auto& [core, operation] : {std::pair{Core::arm926, "flush while dirty"},
                                        {Core::xscale, "read lines"},
                                        {Core::arm1176, "flush D-cache"}}) {
    Recorder board(core);
    board.registers[Register::control] = arm32::kMmu | arm32::kDataCache;
    board.leave_dirty(kRam + 12 * kMiB, initrd);
    boot(board, kAside);
    EXPECT_THAT(board.operations, Contains(operation));
    EXPECT_TRUE(board.at(kRam + 12 * kMiB, initrd.size()) == initrd) << operation;
  }
  EXPECT_TRUE(arm32::finds_dirty_lines(0x56251311));   // Feroceon
  EXPECT_FALSE(arm32::finds_dirty_lines(0x56056935));  // PXA935
  EXPECT_FALSE(arm32::finds_dirty_lines(0x4105a201));  // ARM1020E
}

TEST(Cp15Barriers, AreOnForTheHookAndForTheKernel) {
  Recorder board(Core::cortex_a15);
  boot(board, kAside);
  EXPECT_NE(board.control_while_unpacking & arm32::kCp15Barriers, 0U);
  EXPECT_NE(board.registers[Register::control] & arm32::kCp15Barriers, 0U);
}

// Reserved memory lies on both sides of the kernel, and the bank ends in the zImage's block.
TEST(PageTables, CacheNoReservedMemoryAndNothingPastABank) {
  const Bytes tree = test::compile_tree(R"(/ { #address-cells = <1>; #size-cells = <1>;
      memory { device_type = "memory"; reg = <0x40000000 0x9f0000>; };
      reserved-memory { #address-cells = <1>; #size-cells = <1>;
        low { reg = <0x40000000 0x2000>; no-map; }; high { reg = <0x40140000 0x1000>; no-map; }; }; };)");
  for (const auto& [core, status] : {std::pair{Core::arm926, 0xd3},
                                     {Core::arm1176, 0xd3},
                                     {Core::cortex_a9, 0xd3},
                                     {Core::cortex_a15, 0xda}}) {
    Recorder board(core);
    board.registers[Register::status] = status;
    board.load(kRam + 4 * kMiB, tree);
    boot(board, kAside, abi::Cpu::armv5, kRam + 4 * kMiB);
    EXPECT_EQ(board.failure, Failure::none);
    for (const Range& range : {Range::sized(kRam, 0x2000), Range::sized(kRam + 0x140000, 0x1000),
                               Range::sized(kRam + 0x9f0000, kMiB)}) {
      EXPECT_EQ(board.write_back.overlapping(range), nullptr) << range.start;
    }
    EXPECT_NE(board.write_back.containing(kRam + 5 * kMiB - 1), nullptr)
        << "a plain block is whole";
  }
}

TEST(AlignmentFaults, StayOnOnlyForAnArmv5Decoder) {
  for (const abi::Cpu cpu : {abi::Cpu::armv5, abi::Cpu::armv7}) {
    Recorder board(Core::cortex_a15);
    board.registers[Register::control] = arm32::kAlignmentFaults;
    boot(board, kAside, cpu);
    EXPECT_EQ((board.control_while_unpacking & arm32::kAlignmentFaults) != 0,
              cpu == abi::Cpu::armv5);
    EXPECT_NE(board.registers[Register::control] & arm32::kAlignmentFaults, 0U);
  }
}

TEST(OldCore, IsToldSo) {
  Recorder board(Core::arm1176);
  boot(board, kAside, abi::Cpu::armv7);
  EXPECT_EQ(board.failure, Failure::core_too_old);
  EXPECT_THAT(board.console, HasSubstr("older than the --cpu of this image"));
}

Operations first_operations(const Recorder& board) {
  return {board.operations.begin(), board.operations.begin() + 5};
}

TEST(SmpBit, IsSetOnCortexA7BeforeAnyCacheMaintenance) {
  Recorder board(Core::cortex_a7);
  board.registers[Register::auxiliary_control] = 0x6000;
  board.registers[Register::processor_features1] |= 1 << 16;
  board.registers[Register::timer_frequency] = 24'000'000;
  boot(board, kAside);
  EXPECT_THAT(first_operations(board),
              ElementsAre("read ACTLR", "try to write ACTLR", "ISB", "read ACTLR", "DSB"));
  EXPECT_EQ(board.registers[Register::auxiliary_control], 0x6040U);
  EXPECT_EQ(board.console,
            "Uncompressing Linux... done, booting the kernel.\n"
            "piggy: Cortex-A7 r0p5 (0x410fc075) in SVC\n"
            "piggy: inherited MMU off, D-cache off, I-cache off, SMP bit off\n"
            "piggy: ran with MMU on, D-cache on, I-cache on, SMP bit on\n"
            "piggy: 1200001 bytes in 100 ms, 12.0 MB/s\n");
}

TEST(CycleCounter, GivesTheTimeWithoutTheGenericTimerAndIsLeftAsItWas) {
  for (const Core core : {Core::arm1176, Core::cortex_a9}) {
    Recorder board(core);
    boot(board, kAside);
    EXPECT_THAT(board.console, HasSubstr("in 64 ms, 18.7 MB/s, if the core runs at 1000 MHz\n"));
    EXPECT_EQ(board.registers[Register::monitor_control], 0U);
    EXPECT_EQ(board.registers[Register::monitor_enables], 0U);
    EXPECT_EQ(board.registers[Register::arm11_monitor_control], 0U);
  }
}

TEST(CycleCounter, IsNotTouchedOnACoreThatHasNone) {
  for (const Core core : {Core::arm926, Core::xscale, Core::cortex_a15}) {
    Recorder board(core);
    board.registers[Register::debug_features] = 15 << 24;  // a vendor's own monitor
    boot(board, kAside);
    EXPECT_THAT(board.console, HasSubstr("no timer runs; name one with --timer"));
  }
}

TEST(SmpBit, ThatCannotBeSetGetsAVerdictAndNoFault) {
  for (const uint32_t mode : {0xd3, 0xda}) {
    Recorder board(Core::cortex_a7);
    board.registers[Register::status] = mode;
    board.may_write_smp_bit = false;
    boot(board, kAside);
    EXPECT_EQ(board.failure, Failure::none);
    EXPECT_THAT(board.console, HasSubstr("RAN UNCACHED"));
  }
}

TEST(SmpBit, ThatIsSetIsNotWritten) {
  Recorder board(Core::cortex_a7);
  board.registers[Register::auxiliary_control] = arm32::kSmpBit;
  boot(board, kAside);
  EXPECT_THAT(board.operations, Not(Contains(HasSubstr("write ACTLR"))));
  EXPECT_THAT(board.console, Not(HasSubstr("UNCACHED")));
}

TEST(SmpBit, OfOtherCoresIsNotTouched) {
  // A Cortex-A8, and another maker's core with the A7's part number.
  for (const uint32_t id : {0x413fc082, 0x510fc075}) {
    Recorder board(Core::cortex_a7);
    board.registers[Register::main_id] = id;
    boot(board, kAside);
    EXPECT_THAT(board.operations, Not(Contains(HasSubstr("ACTLR"))));
  }
}

TEST(SmpBit, DependsOnWhatTheSecureSideAllows) {
  using enum arm32::SmpAction;
  EXPECT_EQ(arm32::smp_action(0, arm32::kNonSecureSmpBit, true), write);
  EXPECT_EQ(arm32::smp_action(0, arm32::kNonSecureSmpBit, false), write);
  EXPECT_EQ(arm32::smp_action(0, 0, false), try_write);
  EXPECT_EQ(arm32::smp_action(0, 0, true), none);
  EXPECT_EQ(arm32::smp_action(arm32::kSmpBit, arm32::kNonSecureSmpBit, false), none);
}

TEST(Cores, AreKnownByTheirIds) {
  EXPECT_EQ(arm32::architecture_of(0x41129200, 0x0d172172), abi::Cpu{});       // ARM920T
  EXPECT_EQ(arm32::architecture_of(0x56251311, 0x1d192192), abi::Cpu::armv5);  // Feroceon
  EXPECT_EQ(arm32::architecture_of(0x4107b362, 0x1d152152), abi::Cpu::armv6);  // ARM1136 r0
  EXPECT_EQ(arm32::architecture_of(0x410fb024, 0x1d192992), abi::Cpu::armv6);  // ARM11 MPCore
  EXPECT_EQ(arm32::architecture_of(0x410fd034, 0x84448004), abi::Cpu::armv7);  // Cortex-A53
}

TEST(Cores, GetMemoryAttributesThatTheyCache) {
  EXPECT_EQ(arm32::sections_for(0x41069265, abi::Cpu::armv5).memory, 0x0c1eU);  // ARM926
  EXPECT_EQ(arm32::sections_for(0x69054117, abi::Cpu::armv5).memory, 0x0c0eU);  // PXA270
  EXPECT_EQ(arm32::sections_for(0x413fc090, abi::Cpu::armv7).memory, 0x4c06U);  // Cortex-A9
  EXPECT_EQ(arm32::sections_for(0x410fc075, abi::Cpu::armv7).memory, 0x1c0eU);  // Cortex-A7
  EXPECT_EQ(arm32::sections_for(0x410fc075, abi::Cpu::armv7).device, 0x0c12U);
  const arm32::Attributes pages =
      arm32::pages_like(arm32::sections_for(0x410fc075, abi::Cpu::armv7), abi::Cpu::armv7);
  EXPECT_EQ(pages.memory, 0x07eU);
  EXPECT_EQ(pages.device, 0x033U);
}

}  // namespace
}  // namespace piggy::stub
