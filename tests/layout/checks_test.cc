// Faults that a link reports. GNU ld passes many of them without a word.
#include "fixture.h"

namespace piggy::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

using LayoutChecks = LayoutTest;

const std::string kMembers = R"(
.section .a, "ax"; .global fa; .type fa, %function; fa: .space 64
.section .b, "ax"; .space 8
)";
const std::string kWord = ".data; .p2align 2; .word 1\n";

std::string firmware(const std::string& rest) {
  return kMemory + "SECTIONS {\n.text : { *(.text) } >FLASH\n" + rest + "\n}\n";
}

TEST_F(LayoutChecks, DataFollowsAWindowWhoseLastMemberIsEmpty) {
  EXPECT_THAT(warnings(kMembers + ".data; .byte 1", firmware(R"(
    OVERLAY : { .ov.a { *(.a) } .ov.b { *(.b) } .ov.e { *(.e) } } >RAM AT>FLASH
    .data : { *(.data) } >RAM AT>FLASH)")),
              HasSubstr("GNU ld would put the next section inside the window"));
  EXPECT_EQ(addresses(".ov.b"), "20000000 08000042");
  EXPECT_EQ(addresses(".data"), "20000040 0800004a");
}

TEST_F(LayoutChecks, AWindowOverDataIsAnError) {
  for (const char* window : {
           "OVERLAY 0x20000000 : AT(0x08000100) { .ov.a { *(.a) } .ov.b { *(.b) } }",
           ".ov.a 0x20000000 : AT(0x08000100) { *(.a) } .ov.b 0x20000000 : AT(0x08000200) { *(.b) "
           "}",
       }) {
    EXPECT_THAT(errors(kMembers + kWord,
                       firmware(window + std::string(".data : { *(.data) } >RAM AT>FLASH"))),
                HasSubstr("error: .ov.a and .data run at the same addresses"));
  }
}

TEST_F(LayoutChecks, AWindowWrittenByHandIsNoFault) {
  EXPECT_EQ(warnings(kMembers, firmware(R"(
    .ov.a : { *(.a) } >RAM AT>FLASH
    .ov.b ADDR(.ov.a) : { *(.b) } AT>FLASH)")),
            "");
  EXPECT_EQ(addresses(".ov.b"), "20000000 08000042");
}

TEST_F(LayoutChecks, AnOverlayDoesNotHideAnOverlapElsewhere) {
  const std::string source = kMembers + kWord + ".bss; .space 16";
  const std::string script = firmware(R"(
    OVERLAY : { .ov.a { *(.a) } .ov.b { *(.b) } } >RAM AT>FLASH
    .bss : { *(.bss) } >RAM
    .data 0x20000044 : AT(0x08000100) { *(.data) })");
  EXPECT_THAT(errors(source, script), HasSubstr(".bss and .data run at the same addresses"));
  EXPECT_EQ(warnings(source, script, "--no-check-sections"), "");
}

TEST_F(LayoutChecks, LoadImagesMayNotOverlap) {
  EXPECT_THAT(errors(kWord, firmware(".data : AT(0x08000001) { *(.data) } >RAM")),
              HasSubstr(".text and .data are loaded on top of each other"));
}

TEST_F(LayoutChecks, ALoadImageMayNotRunPastFlash) {
  const std::string script = firmware(".data : AT(ADDR(.text) + SIZEOF(.text)) { *(.data) } >RAM");
  EXPECT_THAT(errors(".data; .space 2000", script),
              HasSubstr("region FLASH overflowed by 978 bytes"));
  EXPECT_THAT(errors(".space 1022; .data; .space 5", script),
              HasSubstr("region FLASH overflowed by 5 bytes"));
  EXPECT_EQ(warnings(".data; .space 1022", script), "");
}

TEST_F(LayoutChecks, AnOverflowNamesTheLargestContributors) {
  EXPECT_THAT(errors(".section .text.big, \"ax\"; .space 1000; .data; .space 100",
                     firmware(".more : { *(.text.*) } >FLASH .data : { *(.data) } >RAM AT>FLASH")),
              HasSubstr("error: region FLASH overflowed by 78 bytes: it has 1,024 and needs 1,102\n"
                        "  .more            0x08000002 to 0x080003e9, 1,000 bytes\n"
                        "  .data            0x080003ea to 0x0800044d, 100 bytes (load image)\n"
                        "  .text            0x08000000 to 0x08000001, 2 bytes\n"
                        "  the largest inputs:\n"
                        "        1,000  a.o:(.text.big)\n"
                        "          100  a.o:(.data)\n"));
}

TEST_F(LayoutChecks, ASectionMustBeInItsRegion) {
  EXPECT_THAT(errors(kWord, firmware(".data 0x100 : { *(.data) } >RAM")),
              HasSubstr("a.ld:7:1: .data is at 0x00000100, outside its region RAM"));
  EXPECT_THAT(errors(kWord, firmware(".data : { *(.data) } >SRAM")),
              AllOf(HasSubstr("no memory region SRAM"), HasSubstr("MEMORY declares FLASH RAM")));
  EXPECT_THAT(errors("", "SECTIONS { .text 0xffffffff : { *(.text) } }"),
              HasSubstr("past the end of the addresses"));
}

TEST_F(LayoutChecks, ACallWithinAWindowIsAWarningOrWithNocrossrefsAnError) {
  const std::string members = "{ .ov.a { *(.a) } .ov.b { *(.b) } } >RAM AT>FLASH";
  EXPECT_THAT(warnings(kMembers + "bl fa", firmware("OVERLAY : " + members)),
              HasSubstr("warning: .ov.b calls fa in .ov.a, but the two are never in memory"));
  EXPECT_EQ(warnings("nop" + kMembers + "bl _start", firmware("OVERLAY : NOCROSSREFS" + members)),
            "");
  EXPECT_THAT(errors(kMembers + ".word fa", firmware("OVERLAY : NOCROSSREFS" + members)),
              HasSubstr(".ov.b refers to fa in .ov.a, which NOCROSSREFS forbids"));
}

TEST_F(LayoutChecks, NocrossrefsToForbidsOneDirection) {
  const std::string script = firmware(".a : { *(.a) } .b : { *(.b) }");
  EXPECT_EQ(warnings(kMembers + "bl fa", script + "NOCROSSREFS_TO(.b .a)"), "");
  EXPECT_THAT(errors(kMembers + "bl fa", script + "NOCROSSREFS_TO(.a .b)"), HasSubstr("forbids"));
}

TEST_F(LayoutChecks, AnOddLoadAddressIsKeptAndWarnedOf) {
  EXPECT_THAT(warnings(kWord, firmware(".data : { *(.data) } >RAM AT>FLASH")),
              HasSubstr(".data is word-aligned but loads at 0x08000002"));
  EXPECT_EQ(addresses(".data"), "20000000 08000002");
  EXPECT_EQ(warnings(kWord, firmware(".data : ALIGN(4) { *(.data) } >RAM AT>FLASH")), "");
}

TEST_F(LayoutChecks, TheSourceOfTheCopyMustBeTheLoadAddress) {
  const std::string source = ".p2align 2; .word _sidata; .section .extra, \"a\"; .word 0\n" + kWord;
  const std::string data = ".extra : { *(.extra) } >FLASH .data : { *(.data) } >RAM AT>FLASH";
  EXPECT_THAT(warnings(source, firmware("_sidata = .;" + data)),
              HasSubstr("_sidata is 0x08000008, but .data loads at 0x0800000c"));
  EXPECT_EQ(warnings(source, firmware("_sidata = LOADADDR(.data);" + data)), "");
}

TEST_F(LayoutChecks, AnOrphanThatStartUpCodeWillNotCopyIsWarnedOf) {
  const std::string source =
      ".p2align 2; .word _sidata, _edata\n" + kWord + ".section .config, \"aw\"; .word 2";
  const std::string head = "_sidata = LOADADDR(.data); .data : { *(.data) ";
  EXPECT_THAT(warnings(source, firmware(head + "_edata = .; } >RAM AT>FLASH")),
              HasSubstr("does not place .config, so start-up code will not copy it"));
  EXPECT_EQ(warnings(source, firmware(head + "} >RAM AT>FLASH . = .; _edata = .;")), "");
}

TEST_F(LayoutChecks, AWritableOrphanInFlashIsWarnedOf) {
  const std::string source = kWord + ".section .config, \"aw\"; .word 2";
  EXPECT_THAT(warnings(source, firmware(".relocate : AT(0x08000100) { *(.data) } >RAM")),
              HasSubstr("does not place .config, so it is in FLASH, where it cannot be written"));
}

TEST_F(LayoutChecks, OrphansCanBeReportedOrDropped) {
  const std::string source = ".section .config, \"a\"; .word 2";
  const std::string script = firmware(".other : { *(.data .bss) } /DISCARD/ : { *(.ARM.*) }");
  const auto names_it = AllOf(HasSubstr("orphan section a.o:(.config)"), Not(HasSubstr("glue")));
  EXPECT_THAT(warnings(source, script, "--orphan-handling=warn"), names_it);
  EXPECT_THAT(errors(source, script, "--orphan-handling=error"), names_it);
  EXPECT_EQ(warnings(source, script, "--orphan-handling=discard"), "");
  EXPECT_EQ(addresses(".config"), "");
}

TEST_F(LayoutChecks, FaultsInExpressionsHaveACaret) {
  EXPECT_EQ(errors("", "SECTIONS { .text : { *(.text) } }\nASSERT(SIZEOF(.text) < 2, \"too big\")"),
            "error: a.ld:2:1: too big\n"
            "  ASSERT(SIZEOF(.text) < 2, \"too big\")\n"
            "  ^\n");
  EXPECT_THAT(errors("", firmware("x = 1 + absent;")), HasSubstr("7:9: undefined symbol absent"));
  EXPECT_THAT(errors("", firmware("x = x + 1;")), HasSubstr("undefined symbol x"));
  EXPECT_THAT(errors("", firmware("x = ADDR(.absent);")), HasSubstr("no output section .absent"));
  EXPECT_THAT(errors("", "SECTIONS { .text : { *(.text) . = 1; } }"),
              HasSubstr("cannot move back from 0x2 to 0x1"));
  EXPECT_THAT(errors("", "SECTIONS { . = last; .text : { *(.text) } last = .; }"),
              HasSubstr("never settles"));
}

TEST_F(LayoutChecks, ACommaThatSpoilsAPatternIsWarnedOf) {
  EXPECT_THAT(warnings("", firmware(".b : { *(.x, .y) }")), HasSubstr("the comma in '.x,'"));
}

}  // namespace
}  // namespace piggy::test
