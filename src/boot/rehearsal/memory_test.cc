#include "boot/rehearsal/memory.h"

#include <gtest/gtest.h>

#include "boot/rehearsal/u_boot_memory.h"

namespace piggy::boot {
namespace {

class BoardMemory : public testing::Test {
 protected:
  BoardMemory() { scenario.ram.add({0x40000000, 0x50000000}); }

  Trace trace() const { return Memory(memory).finish({}); }
  std::string findings() const {
    std::string text;
    for (const Finding& finding : trace().findings) text += to_string(finding.diagnostic);
    return text;
  }

  Scenario scenario;
  Memory memory{scenario};
};

TEST_F(BoardMemory, RegionsMayTouchEachOtherAndTheEndsOfRam) {
  memory.write({"high", {0x48000000, 0x50000000}});
  memory.write({"low", {0x40000000, 0x48000000}});
  memory.write({"nothing", {}});
  memory.end_stage("loaded");
  EXPECT_EQ(findings(), "");
  const Stage stage = trace().stages.at(0);
  ASSERT_EQ(stage.regions.size(), 2U);
  EXPECT_EQ(stage.regions[0].name, "low");
  EXPECT_EQ(stage.regions[1].name, "high");
}

TEST_F(BoardMemory, ARegionMustLieInOneBank) {
  scenario.ram.add({0x60000000, 0x70000000});
  memory.write({"initrd", {0x4ffff000, 0x60001000}, Knob::initrd});
  memory.write({"DTB", {0x3ffff000, 0x40001000}, Knob::tree});
  const std::string banks = "  0x40000000-0x50000000  RAM\n  0x60000000-0x70000000  RAM\n";
  EXPECT_EQ(findings(),
            "error: the initrd runs past the end of RAM\n  0x4ffff000-0x60001000  initrd\n" +
                banks + "error: the DTB is outside RAM\n  0x3ffff000-0x40001000  DTB\n" + banks);
}

TEST_F(BoardMemory, ACollisionIsToldOnceAndBlamedOnWhatIsEasierToMove) {
  memory.write({"initrd", {0x41000000, 0x41100000}, Knob::initrd});
  memory.write({"Image", {0x40008000, 0x41000001}, Knob::load});
  memory.write({"bss", {0x41000001, 0x41080000}, Knob::load});
  EXPECT_EQ(findings(),
            "error: the Image overwrites 1 byte of the initrd\n"
            "  0x40008000-0x41000001  Image\n"
            "  0x41000000-0x41100000  initrd\n");
  EXPECT_EQ(trace().findings.at(0).knob, Knob::initrd);
  EXPECT_TRUE(memory.find("initrd")->is_overwritten);
}

TEST_F(BoardMemory, AGuessedSizeGivesOnlyAWarning) {
  memory.write({"DTB", {0x41000000, 0x41002000}, Knob::tree});
  memory.write({.name = "bss", .range = {0x40f00000, 0x41001000}, .is_assumed = true});
  EXPECT_EQ(findings(),
            "warning: the bss may overwrite 4 KiB of the DTB\n"
            "  0x40f00000-0x41001000  bss\n"
            "  0x41000000-0x41002000  DTB\n");
  EXPECT_FALSE(memory.find("DTB")->is_overwritten);
}

TEST_F(BoardMemory, WhatIsReleasedMayBeOverwritten) {
  memory.write({"uImage", {0x41000000, 0x41100000}});
  memory.release("uImage");
  memory.write({"bss", {0x41000000, 0x41100000}});
  EXPECT_EQ(memory.find("uImage"), nullptr);
  EXPECT_EQ(findings(), "");
}

TEST_F(BoardMemory, OnlyTheInitrdMayStartWhereTheTreeReservesMemory) {
  scenario.board.reserved.add({0x42000000, 0x42100000});
  memory.write({"initrd", {0x42000000, 0x42080000}, Knob::initrd});
  memory.release("initrd");
  memory.write({"DTB", {0x42000000, 0x42001000}, Knob::tree});
  EXPECT_EQ(findings(),
            "warning: the DTB lies in memory that the device tree reserves\n"
            "  0x42000000-0x42001000  DTB\n"
            "  0x42000000-0x42100000  reserved\n");
}

TEST_F(BoardMemory, UBootTakesTheHighestAlignedRoomBelowItself) {
  scenario.loader.own_memory = {0x4f000000, 0x50000000};
  UBootMemory u_boot(memory);
  u_boot.reserve({0x4eff0000, 0x4effc000});
  EXPECT_EQ(to_string(u_boot.allocate(0x1800, 0x1000)), "0x4effe000-0x4efff800");
  EXPECT_EQ(to_string(u_boot.allocate(0x3000, 0x1000)), "0x4efed000-0x4eff0000");
  EXPECT_EQ(to_string(u_boot.allocate(0x1000, 0x1000, 0x44000800)), "0x43fff000-0x44000000");
  EXPECT_TRUE(u_boot.allocate(0x2000, 0x1000, 0x40001000).empty());
}

TEST_F(BoardMemory, BootmSizeBoundsUBootsRoomOnlyBefore2025) {
  scenario.loader.own_memory = {0x4f000000, 0x50000000};
  scenario.loader.environment.emplace().read("bootm_low=41000000\nbootm_size=2000000");
  scenario.u_boot = Release{2024, 10};
  EXPECT_EQ(UBootMemory(memory).end_of_boot_map(), 0x43000000U);
  EXPECT_EQ(to_string(UBootMemory(memory).allocate(0x1000, 1)), "0x42fff000-0x43000000");
  scenario.u_boot = Release{2025, 1};
  EXPECT_EQ(to_string(UBootMemory(memory).allocate(0x1000, 1)), "0x4efff000-0x4f000000");
}

TEST_F(BoardMemory, OverwritingUBootIsAnErrorOnlyIfItsPlaceIsKnown) {
  scenario.u_boot = Release{2024, 4};
  UBootMemory(memory).write({"DTB", {0x4f000000, 0x4f001000}});
  scenario.loader.own_memory = {0x4e000000, 0x50000000};
  UBootMemory(memory).write({"initrd", {0x4e000000, 0x4e001000}});
  EXPECT_EQ(findings(),
            "warning: the DTB may overwrite the loader itself\n"
            "  0x4f000000-0x4f001000  DTB\n"
            "  0x4d800000-0x50000000  U-Boot (place assumed)\n"
            "help: say with --loader-ram where it lives; bdinfo shows that\n"
            "error: the initrd overwrites the loader itself\n"
            "  0x4e000000-0x4e001000  initrd\n"
            "  0x4e000000-0x50000000  loader\n");
}

}  // namespace
}  // namespace piggy::boot
