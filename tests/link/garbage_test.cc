// What --gc-sections keeps. tests/differential/garbage.py mixes these at random.
#include "link/workshop.h"

namespace piggy::test {
namespace {

using Garbage = Caller;

TEST_F(Garbage, GoesAndTheRestIsExplained) {
  compile("f", R"(
    int missing(void);
    int dead(void) { return missing(); }
    __attribute__((noipa)) static int helper(void) { return 1; }
    __attribute__((section("table"), used)) static const int row = 5;
    __attribute__((section("other"), used)) static const int lost = 5;
    extern const int __start_table[];
    int f(void) { return helper() + __start_table[0]; })");
  EXPECT_EQ(result_of("f.o --gc-sections"), 6);
  EXPECT_THAT(symbols(), AllOf(Not(HasSubstr("dead")), Not(HasSubstr("lost"))));
  EXPECT_THAT(refusal("start.o f.o --gc-sections -u dead"), HasSubstr("missing"));
  EXPECT_THAT(link("start.o f.o --gc-sections --print-gc-sections"),
              HasSubstr("'.text.dead' in file 'f.o'"));
  EXPECT_EQ(link("start.o f.o --gc-sections --why-live helper --why-live 'dea*'"),
            "note: helper is in the program because\n  f.o:(.text.helper) is used by\n"
            "  f in f.o:(.text.f) is used by\n  _start in start.o:(.text) holds the entry point\n"
            "note: dead is not in the program\n  f.o:(.text.dead) is used by nothing\n");
}

TEST_F(Garbage, ADiscardedSectionStillKeepsWhatItRefersTo) {
  compile("f", R"(
    void isr(void) {}
    void unused(void) {}
    __attribute__((section(".list"), used)) static void (*const entry)(void) = isr;
    __attribute__((section(".other"), used)) static void (*const other)(void) = unused;
    int f(void) { return 0; })");
  write("s.ld", R"(ENTRY(_start)
    SECTIONS { .text 0x8000 : { *(.text*) } /DISCARD/ : { KEEP(*(.list)) *(.other) } })");
  expect_as_gnu("--gc-sections -T s.ld start.o f.o");
  EXPECT_THAT(symbols(), AllOf(HasSubstr(" isr\n"), Not(HasSubstr("unused"))));
  EXPECT_THAT(link("--gc-sections -T s.ld start.o f.o --why-live isr"),
              HasSubstr("f.o:(.list) is kept by KEEP"));
}

TEST_F(Garbage, DebugInformationKeepsDebugInformationButNoCode) {
  assemble("f", "function f; bx lr; .section .debug_info; .word die, code");
  assemble("dead", R"(function code; bx lr
    .section .debug_info; .word 5; .global die; die: .word names
    .section .debug_str; names: .asciz "wanted"
    .section .debug_line; .asciz "spare")");
  expect_as_gnu("--gc-sections start.o f.o dead.o");
  EXPECT_THAT(must("arm-none-eabi-readelf -x .debug_info out"),
              HasSubstr("0c000000 00000000 05000000"));
  EXPECT_THAT(must("strings out"), AllOf(HasSubstr("wanted"), Not(HasSubstr("spare"))));
}

TEST_F(Garbage, TheScriptKeepsOnlyWhatReachesTheImage) {
  assemble("f", R"(
    function f; bx lr; .word alias, sum
    .irp name, aliased, summed, stored, spare, asserted
      .section .text.\name, "ax"; function \name; bx lr
    .endr)");
  write("s.ld", R"(ENTRY(_start) SECTIONS { .text 0x8000 : { *(.text*) LONG(stored) } }
    alias = aliased; sum = summed + 4; idle = spare; ASSERT(asserted != 1, ""))");
  EXPECT_THAT(link("--gc-sections -T s.ld start.o f.o"),
              HasSubstr("note: only the script's arithmetic keeps these in the program\n"
                        "  summed in f.o:(.text.summed)\n  stored in f.o:(.text.stored)\nhelp: "));
  must("mv out alone");
  write("extern.ld", "EXTERN(summed stored)");
  expect_as_gnu("--gc-sections -T s.ld start.o f.o extern.ld");
  EXPECT_EQ(read("out"), read("alone"));
  EXPECT_THAT(symbols(),
              AllOf(HasSubstr("aliased"), Not(HasSubstr("spare")), Not(HasSubstr("asserted"))));
}

TEST_F(Garbage, RawDataIsNeverCollected) {
  compile("f", "int f(void) { return 0; }");
  write("blob", "data");
  expect_as_gnu("--gc-sections start.o f.o -b binary blob");
  EXPECT_THAT(symbols(), HasSubstr("_binary_blob_start"));
}

TEST_F(Garbage, FramesOfDeadCodeGoWithIt) {
  for (const char* name : {"f", "g"}) {
    assemble(name, fmt::format(R"(
      .section .text.routine, "ax"; routine: bx lr
      .section .text.dead, "ax"; .cfi_startproc; .cfi_personality 0, routine; bx lr; .cfi_endproc
      .text; function {}; .cfi_startproc; b g; .cfi_endproc)",
                               name));
  }
  expect_as_gnu("--gc-sections start.o f.o g.o");
  EXPECT_EQ(must("arm-none-eabi-readelf -wf out | grep -owE 'CIE|FDE' | xargs"), "CIE FDE FDE\n");
}

TEST_F(Garbage, EachLinkOfAChainIsExplainedOnce) {
  std::string source = "function f; b f0\n";
  for (int index = 0; index < 3000; ++index) {
    source += fmt::format(".section .text.{0}, \"ax\"; function f{0}; b f{1}\n", index, index + 1);
  }
  assemble("chain", source + "f3000:");
  const std::string text = link("start.o chain.o --gc-sections --why-live f2 --why-live 'f*'");
  EXPECT_THAT(text, HasSubstr("note: f3 is in the program because\n"
                              "  f3 in chain.o:(.text.3) is used by\n"
                              "  f2 in chain.o:(.text.2) stays, as shown above\n"));
  EXPECT_LT(text.size(), 3000U * 200);
}

}  // namespace
}  // namespace piggy::test
