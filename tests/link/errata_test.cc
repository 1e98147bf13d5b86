// The workarounds for errata. The differential tests run random branches and loads.
#include "link/workshop.h"

namespace piggy::test {
namespace {

using Errata = Workshop;

TEST_F(Errata, TheCortexA8IsWorkedRoundByDefaultOnlyForArmV7A) {
  const auto is_fixed = [&](const std::string& architecture, const std::string& flag) {
    assemble("a", ".thumb; function _start; nop; .org 0xffa; add.w r0, #1; b.w _start",
             "-march=" + architecture);
    EXPECT_EQ(link("a.o " + flag), "");
    return symbols().find("__erratum_657417_at_8ffe") != std::string::npos;
  };
  EXPECT_TRUE(is_fixed("armv7-a", ""));
  EXPECT_FALSE(is_fixed("armv7-a", "--no-fix-cortex-a8"));
  EXPECT_FALSE(is_fixed("armv7-a", "-r"));
  EXPECT_FALSE(is_fixed("armv7-r", ""));
  EXPECT_FALSE(is_fixed("armv8-a", ""));
  EXPECT_TRUE(is_fixed("armv7-r", "--fix-cortex-a8"));
}

TEST_F(Errata, AStubMayMoveAnotherBranchOntoAPagesEnd) {
  assemble("a",
           fmt::format(R"(.thumb; function _start; movs r0, #1; b.w 2f; 1: adds r0, #2; b.w later
      .org 0xffa; 2: add.w r0, #4; b.w 1b; nop
      .section .later, "ax"; .balign 4; function later; b.w 2f; 1: {}
      .org 0xff2; 2: add.w r0, #8; b.w 1b)",
                       kExit),
           "-march=armv7-a");
  link("a.o");
  EXPECT_THAT(symbols(), AllOf(HasSubstr("at_8ffe"), HasSubstr("at_9ffe")));
  EXPECT_EQ(exit_status("cortex-a8"), 15);
}

TEST_F(Errata, DataThatLooksLikeALongLoadStays) {
  assemble("a", ".thumb; function _start; nop; .word 0x1ffee890; ldm r0, {r1-r8}",
           "-mcpu=cortex-m4");
  link("a.o --fix-stm32l4xx-629360");
  EXPECT_THAT(symbols(), Not(HasSubstr("erratum")));
}

TEST_F(Errata, ALongLoadInTheMiddleOfAnItBlockIsRefused) {
  assemble("a", ".thumb; function _start; itt eq; ldmeq r0, {r1-r9}; moveq r0, r1; .size _start, 8",
           "-mcpu=cortex-m4");
  EXPECT_THAT(refusal("a.o --fix-stm32l4xx-629360"),
              AllOf(HasSubstr("(.text+0x2) in _start"), HasSubstr("-mrestrict-it")));
}

}  // namespace
}  // namespace piggy::test
