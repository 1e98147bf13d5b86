// tools/cachemeter, on programs whose counts can be worked out on paper.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "model/report.h"
#include "support/kernels.h"
#include "support/scratch.h"

namespace piggy::boot {
namespace {

class Cachemeter : public testing::Test, public test::Scratch {
 protected:
  // Makes `program`, which runs `access` on every 64th byte of a buffer, pass after pass, and then
  // enters the kernel. It takes 4 instructions for each access and 4 for each pass, and 2 more.
  void make_walk(const char* access, unsigned kib, unsigned passes, unsigned ram = 0x40000000) {
    write("walk.s", fmt::format(R"(
        mov r3, #{passes}
     1: mov r0, #{ram} + 0x1000000
        mov r1, #{kib} * 16
     2: {access} r2, [r0]
        add r0, r0, #64
        subs r1, r1, #1
        bne 2b
        subs r3, r3, #1
        bne 1b
        ldr pc, 3f
     3: .word {ram} + 0x8000
        .space 64
    )",
                                fmt::arg("access", access), fmt::arg("kib", kib),
                                fmt::arg("passes", passes), fmt::arg("ram", ram)));
    must("arm-linux-gnueabihf-as -march=armv5te walk.s -o walk.o");
    must("arm-linux-gnueabihf-objcopy -O binary walk.o program");
  }

  void measure(const std::string& arguments) { report_ = must("cachemeter " + arguments); }

  double count(const std::string& name) const { return test::number_in(report_, name); }

 private:
  std::string report_;
};

// The word that holds the kernel's address is one more access, to a line of its own.
TEST_F(Cachemeter, ABufferThatFitsIsReadFromRamOnce) {
  make_walk("ldr", 16, 3);
  measure("program");
  EXPECT_EQ(count("instructions"), 3 * (256 * 4 + 4) + 2);
  EXPECT_EQ(count("accesses"), 3 * 256 + 1);
  EXPECT_EQ(count("l2_hits"), 0);
  EXPECT_EQ(count("streamed_lines"), 255);
  EXPECT_EQ(count("scattered_lines"), 1 + 1);
}

TEST_F(Cachemeter, ALargerOneComesFromTheSecondCacheIfItFitsThat) {
  make_walk("ldr", 384, 2);
  measure("program --model a53");
  EXPECT_EQ(count("l2_hits"), 384 * 16);
  measure("program");
  EXPECT_EQ(count("l2_hits"), 0);
  EXPECT_EQ(count("streamed_lines"), 2 * (384 * 16 - 1));
}

TEST_F(Cachemeter, LinesThatAreWrittenInOrderAreNotRead) {
  make_walk("str", 1024, 1);
  measure("program");
  EXPECT_EQ(count("streamed_lines"), 0);
  EXPECT_GE(count("written_lines"), (1024 - 256 - 32) * 16);  // the rest is still in the caches
  EXPECT_LT(count("written_lines"), 1024 * 16);
}

TEST_F(Cachemeter, AnArm926PaysForEachTakenBranchAndFetchesNothingAhead) {
  make_walk("ldr", 64, 1, 0);
  measure("program --board arm926 --model arm926");
  EXPECT_EQ(count("taken_branches"), 1 + 1023);  // the first is the jump to the program
  EXPECT_EQ(count("scattered_lines"), 1024 + 1);
  EXPECT_EQ(count("cycles"), (1024 * 4 + 6) + 1025 + 2 * 1024 + 40 * 1025);
  EXPECT_LT(count("mispredictions"), 20);
}

TEST_F(Cachemeter, TheDefaultPricesAreThoseOfTheBenchmarksTargets) {
  const std::string zimage = test::kernel_path("stock/small.lz4.zImage");
  measure(zimage);
  EXPECT_EQ(count("cycles"), count("instructions") + 8 * count("mispredictions") +
                                 10 * count("l2_hits") + 110 * count("scattered_lines") +
                                 32 * (count("streamed_lines") + count("written_lines")));
  EXPECT_EQ(must("cachemeter --model a7 --model a53 " + zimage),
            must(fmt::format("cachemeter {0} && cachemeter --model a53 {0}", zimage)));
}

TEST_F(Cachemeter, SaysWhenTheKernelIsNotReached) {
  make_walk("ldr", 1, 1);
  const test::Outcome outcome = run("cachemeter program --text-offset 0x4000 --timeout 1");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, testing::HasSubstr("the kernel was not reached"));
}

}  // namespace
}  // namespace piggy::boot
