// -r: objects that GNU ld, lld and piggy can link again.
#include "link/firmware.h"

namespace piggy::test {
namespace {

TEST_F(Firmware, RunsCxxAfterAPartialLinkWhicheverLinkerFinishesIt) {
  build(kM3, "cxx_program.cc shapes.cc", "-g3 -O0");
  link("-r cxx_program.o shapes.o");
  must(
      "test ! -x out && mv out both.o && arm-none-eabi-readelf -aW both.o 2>complaints >listing && "
      "test ! -s complaints");
  EXPECT_THAT(must("cat listing"),
              AllOf(HasSubstr("COMDAT group section"), HasSubstr("ARM_EXIDX")));
  // The second copy's groups must give way.
  must("arm-none-eabi-objcopy --weaken --remove-section=.init_array* both.o weak.o");
  expect_output_and_size("both.o weak.o -Wl,--gc-sections", kFromCxx);
  must("mv gnu out");
  EXPECT_EQ(boot(), kFromCxx);
  EXPECT_THAT(gdb("-ex 'list make_shape' -ex 'info line throw_from_afar' -ex 'info macro EOF'"),
              AllOf(HasSubstr("of \"shapes.cc\" starts at"), HasSubstr("#define EOF")));
  must("ld.lld -r both.o weak.o -o by_lld.o");
}

TEST_F(Firmware, RunsCAfterAPartialLinkWithItsLibraries) {
  build(kM3, "c_program.c");
  must(
      "arm-none-eabi-gcc -mcpu=cortex-m3 -B$BUILD/libexec/piggy -r -Wl,--no-hand-over c_program.o "
      "-lm -lc -o all.o");
  EXPECT_THAT(must("arm-none-eabi-nm all.o"),
              AllOf(HasSubstr(" C tally"), HasSubstr(" w absent"), HasSubstr(" T qsort")));
  expect_output_and_size("all.o", kFromC);
}

using Partial = Caller;

TEST_F(Partial, BranchesToLabelsFollowTheirSections) {
  assemble("pad", R"(.section .far, "ax"; .thumb; nop; .section .near, "ax"; .word 0)");
  assemble(
      "f",
      R"(function f; push {lr}; mov r0, #1; bl 1f; blx 2f; ldr r1, =3f; ldr r1, [r1]; add r0, r1; pop {pc}
      .section .near, "ax"; 1: add r0, #2; bx lr; 3: .word 8
      .section .far, "ax"; .thumb; nop; nop; 2: adds r0, #4; bx lr)");
  must("piggy-ld -r -x pad.o f.o -o both.o");
  EXPECT_EQ(result_of("both.o"), 15);
}

TEST_F(Partial, CodeWithoutUnwindRulesDoesNotGetItsNeighbours) {
  assemble("a",
           "function f; .fnstart; .save {r4, lr}; bx lr; .fnend; function __aeabi_unwind_cpp_pr0");
  assemble("b", "function bare; bx lr");
  must("piggy-ld -r a.o b.o -o both.o");
  link("start.o both.o");
  EXPECT_THAT(must("arm-none-eabi-readelf -u out"),
              testing::ContainsRegex("<(bare|__aeabi[a-z_0]*)>: 0x1 "));
}

TEST_F(Partial, KeepsWhatOnlyALaterLinkReads) {
  compile("a", "extern __thread int t; int f(void) { return t; }", "-mtp=cp15 -mcpu=cortex-a9");
  compile("b", "__thread int t; void lost(void) {}");
  assemble("r", R"(.section .text.kept, "axR"; function kept; bx lr)");
  assemble("c", R"(.section .gnu.warning.f; .asciz "mind f"; .section .out, "e"; .word 1)");
  must("piggy-ld -r a.o c.o -o one.o && piggy-ld -r -s b.o r.o -o two.o");
  EXPECT_THAT(must("arm-none-eabi-ld --gc-sections start.o one.o two.o -o out 2>&1"),
              HasSubstr("mind f"));
  EXPECT_THAT(must("arm-none-eabi-readelf -SsW out"),
              AllOf(HasSubstr("kept"), Not(HasSubstr("lost")), Not(HasSubstr(".out"))));
}

TEST_F(Partial, HoldsMoreSectionsThanSixteenBitsCount) {
  assemble(
      "many",
      R"(.macro one; .section .text.\@, "axG", %progbits, g\@, comdat; .weak g\@; g\@: .word g\@; .endm
      .rept 33000; one; .endr
      .section .text.last, "ax"; function f; mov r0, #42; bx lr)");
  must("piggy-ld -r many.o -o both.o && ld.lld start.o both.o -o out");
  EXPECT_EQ(exit_status(), 42);
  EXPECT_EQ(result_of("both.o"), 42);
}

TEST_F(Partial, MistakesAreExplained) {
  EXPECT_THAT(refusal("-r start.o --gc-sections"), HasSubstr("would leave nothing"));
  EXPECT_THAT(refusal("-r start.o --icf=all"), HasSubstr("-r cannot go with --icf"));
  EXPECT_THAT(refusal("-r start.o --require-defined=f"), HasSubstr("undefined reference to f"));
  assemble("long", ".thumb; .space 4096");
  assemble("short", R"(.section .other, "ax"; .thumb; .reloc ., R_ARM_THM_JUMP11, .text; b.n .)");
  EXPECT_THAT(refusal("-r long.o short.o"), HasSubstr("which its instruction cannot hold"));
}

}  // namespace
}  // namespace piggy::test
