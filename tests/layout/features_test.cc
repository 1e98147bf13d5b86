// What the generator in tests/differential does not reach, or where piggy differs from GNU ld.
#include <fmt/core.h>

#include "fixture.h"

namespace piggy::test {
namespace {

using testing::HasSubstr;

using LayoutFeatures = LayoutTest;

TEST_F(LayoutFeatures, AnAddressMayUseWhatComesLater) {
  EXPECT_EQ(warnings(".data; .space 24", R"(
    MEMORY { ROM : o = 0, l = top  RAM : o = ram, l = 1K }
    ram = ORIGIN(ROM) + LENGTH(ROM);
    SECTIONS {
      .text ADDR(.data) - SIZEOF(.text) : { *(.text) }
      .data ORIGIN(RAM) + LENGTH(RAM) - SIZEOF(.data) : { *(.data) }
    }
    top = 4K;)"),
            "");
  EXPECT_EQ(addresses(".text"), "000013e6 000013e6");
}

TEST_F(LayoutFeatures, ProvideGivesWayAndChains) {
  EXPECT_EQ(warnings(".word first", R"(
    PROVIDE(second = _start); PROVIDE(first = second); PROVIDE(first = 1);
    PROVIDE(_start = 2); PROVIDE(unused = absent);
    size = DEFINED(wish) ? wish : 3; PROVIDE(wish = 4);
    SECTIONS { .text 0x100 : { *(.text) } })"),
            "");
  EXPECT_EQ(symbol("first"), "00000100 T");
  EXPECT_EQ(symbol("unused"), "");
  EXPECT_EQ(symbol("size"), "00000003 A");
  // The word is the address of a Thumb function.
  EXPECT_THAT(scratch_.must("arm-none-eabi-objdump -s -j .text a.elf"), HasSubstr("70470101 0000"));
}

// `link` has a place for a number and for the next.
std::string chain(const char* link, int length, bool backwards = false) {
  std::string script;
  for (int i = 0; i < length; ++i) {
    const int number = backwards ? length - 1 - i : i;
    script += fmt::format(fmt::runtime(link), number, number + 1);
  }
  return script;
}

TEST_F(LayoutFeatures, AChainOfAssignmentsMayHaveAnyLength) {
  const std::string text = "SECTIONS { .text 0x100 : { *(.text) } }";
  EXPECT_EQ(warnings("", chain("s{0} = s{1}; s{0} += 1;", 3000) + "s3000 = _start;" + text), "");
  EXPECT_EQ(symbol("s0"), "00000cb8 A");
  for (const bool backwards : {false, true}) {
    const std::string provides = chain("PROVIDE(s{} = s{});", 3000, backwards) + "s3000 = _start;";
    EXPECT_EQ(warnings(".word s0", provides + text), "");
    // It is still a Thumb function.
    EXPECT_THAT(scratch_.must("arm-none-eabi-objdump -s -j .text a.elf"),
                HasSubstr("70470101 0000"));
  }
  EXPECT_THAT(errors("", chain("s{} = s{} + 1;", 200) + "s200 = s0;" + text),
              HasSubstr("never settles"));
}

TEST_F(LayoutFeatures, SoMayAChainOfSections) {
  EXPECT_EQ(warnings("", "SECTIONS {" + chain(".s{} ADDR(.s{}) - 4 : {{ LONG(0) }}", 200) +
                             ".s200 0x1000 : { *(.text) } }"),
            "");
  EXPECT_EQ(addresses(".s0"), "00000ce0 00000ce0");
}

TEST_F(LayoutFeatures, AnAssignmentCanBuildOnTheValueFromAnObject) {
  EXPECT_EQ(warnings(".global heap, stack; heap = 0x100; stack = 0x200",
                     "heap += 4; stack = DEFINED(stack) ? stack : 1; SECTIONS { }"),
            "");
  EXPECT_EQ(symbol("heap"), "00000104 A");
  EXPECT_EQ(symbol("stack"), "00000200 A");
}

TEST_F(LayoutFeatures, ASymbolBetweenSectionsBelongsToOne) {
  EXPECT_EQ(warnings(".data; .word 1", R"(SECTIONS {
    .text : { *(.text) } after = .; fixed = ABSOLUTE(.);
    . = 0x100; before = .; .data : { *(.data) } })"),
            "");
  EXPECT_EQ(symbol("after"), "00000002 T");
  EXPECT_EQ(symbol("fixed"), "00000002 A");
  EXPECT_EQ(symbol("before"), "00000100 D");
}

TEST_F(LayoutFeatures, AnOrphanNeverSplitsAnOverlay) {
  EXPECT_THAT(warnings(R"(.section .a, "a"; .space 8; .section .b, "ax"; .space 16
                        .section .orphan, "a"; .space 4)",
                       R"(SECTIONS { .text : { *(.text) }
                        OVERLAY 0x1000 : AT(0x100) { .a { *(.a) } .b { *(.b) } } })"),
              HasSubstr(".orphan follows this OVERLAY, but GNU ld would put it after this member"));
  EXPECT_EQ(addresses(".b"), "00001000 00000108");
  EXPECT_EQ(addresses(".orphan"), "00001010 00000118");
}

TEST_F(LayoutFeatures, ZerosNeedNoRoomInTheirLoadRegion) {
  EXPECT_EQ(warnings(".bss; .space 4096", kMemory + R"(SECTIONS { .text : { *(.text) } >FLASH
                       .bss : ALIGN_WITH_INPUT { *(.bss) } >RAM AT>FLASH })"),
            "");
}

TEST_F(LayoutFeatures, DataCommandsUnderASectionStartAreWritableAsInGnuLd) {
  const std::string script = "SECTIONS { .text : { *(.text) } .id : { BYTE(1) id = .; } }";
  warnings("", script);
  EXPECT_EQ(symbol("id"), "00000003 R");
  warnings("", script, "--section-start=.id=0x100");
  EXPECT_EQ(symbol("id"), "00000101 D");
}

TEST_F(LayoutFeatures, SectionFlagsChooseInputs) {
  EXPECT_EQ(warnings(R"(.section .x.a, "aw"; a: .byte 1; .section .x.b, "a"; b: .byte 2)", R"(
    SECTIONS { .ro 0x100 : { INPUT_SECTION_FLAGS(SHF_ALLOC & !SHF_WRITE) *(.x.*) }
               .rw 0x200 : { *(.x.*) } })"),
            "");
  EXPECT_EQ(symbol("a"), "00000200 d");
  EXPECT_EQ(symbol("b"), "00000100 r");
}

TEST_F(LayoutFeatures, SegmentsFollowRegionsAndLoadAddresses) {
  EXPECT_EQ(warnings(".data; .byte 1; .bss; .space 7", kMemory + R"(SECTIONS {
    .text 0x08000200 : { *(.text) } >FLASH
    .data : { *(.data) } >RAM AT>FLASH
    .bss : { *(.bss) } >RAM })"),
            "");
  // The first does not reach back over a boot loader to hold the ELF header.
  EXPECT_EQ(segments(),
            "LOAD 0x08000200 0x08000200 0x00002 0x00002\n"
            "LOAD 0x20000000 0x08000202 0x00001 0x00008\n");
}

TEST_F(LayoutFeatures, HeadersThreadsAndDataSegmentsAreAsWithGnuLd) {
  const std::string source = R"(.data; .space 0x300; .bss; .space 8
    .section .tdata, "awT"; .word 1; .section .tbss, "awT", %nobits; .p2align 3; .space 8
    .section .note.x, "a", %note; .p2align 2; .word 0, 0, 1)";
  for (const char* script : {
           R"(SECTIONS { . = 0x10000 + SIZEOF_HEADERS; .text : { *(.text) . += 0xd00; }
              . = DATA_SEGMENT_ALIGN(0x4000, 0x1000); .data : { *(.data) } .bss : { *(.bss) }
              . = DATA_SEGMENT_END(.); })",
           R"(PHDRS { headers PT_PHDR PHDRS; code PT_LOAD FILEHDR PHDRS; data PT_LOAD AT(0x5000);
                      notes PT_NOTE; }
              SECTIONS { . = 0x10000 + SIZEOF_HEADERS; .text : { *(.text) } :code
              .note.x : { *(.note.x) } :code :notes . = 0x20000; .data : AT(0x5000) { *(.data) } :data })",
       }) {
    EXPECT_EQ(warnings(source, script), "");
    const std::string ours = segments();
    scratch_.must("arm-none-eabi-ld -T a.ld a.o -o a.elf");
    EXPECT_EQ(ours, segments());
  }
}

TEST_F(LayoutFeatures, UnknownNamesInPhdrsAndInsertAreErrors) {
  EXPECT_THAT(errors("", "PHDRS { a PT_LOAD; } SECTIONS { .text : { *(.text) } :b }"),
              HasSubstr("PHDRS has no segment b"));
  EXPECT_THAT(errors("", "SECTIONS { .x : { *(.x) } } INSERT AFTER .absent"),
              HasSubstr("no output section .absent to insert beside"));
}

}  // namespace
}  // namespace piggy::test
