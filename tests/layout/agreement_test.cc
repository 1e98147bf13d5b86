// Scripts that must give what GNU ld gives, or a warning that they do not.
#include "fixture.h"

namespace piggy::test {
namespace {

using testing::HasSubstr;

class LayoutAgreement : public LayoutTest {
 protected:
  // Gives piggy's warnings, and leaves its output in a.elf.
  std::string agrees(const std::string& source, const std::string& script,
                     const std::string& options = "") {
    std::string said = warnings(source, script, options);
    scratch_.must("arm-none-eabi-ld -T a.ld a.o -o gnu.elf " + options);
    EXPECT_EQ(facts_of("a.elf"), facts_of("gnu.elf")) << script;
    return said;
  }

 private:
  std::string facts_of(const std::string& file) {
    return scratch_.must("arm-none-eabi-nm " + file +
                         " | awk '!/_TLS_MODULE_BASE_/ { print $1, $3 }' && " +
                         "arm-none-eabi-objcopy -O ihex " + file + " image && cat image");
  }
};

TEST_F(LayoutAgreement, ANotNegatesOneWordOfAttributes) {
  for (const auto& [attributes, address] :
       {std::pair("r!w!x", "00002000"), std::pair("!w x", "00001000"),
        std::pair("A ! WX", "00002000"), std::pair("!w I", "00001000")}) {
    agrees("", std::string("MEMORY { FIRST (") + attributes + R"() : o = 0x1000, l = 4K
                 CODE (rx) : o = 0x2000, l = 4K } SECTIONS { .text : { *(.text) } })");
    EXPECT_THAT(symbol("_start"), HasSubstr(address)) << attributes;
  }
}

TEST_F(LayoutAgreement, ARegionThatIsDeclaredAgainKeepsItsRankAndAttributes) {
  EXPECT_THAT(agrees("", R"(MEMORY { A (x) : o = 0x100, l = 1K  B (x) : o = 0x1000, l = 1K
                                     A : o = 0x2000, l = 1K } SECTIONS { .text : { *(.text) } })"),
              HasSubstr("the region A is declared again"));
  EXPECT_EQ(symbol("_start"), "00002000 T");
}

TEST_F(LayoutAgreement, ASectionThatNoRegionDrawsInGoesAtDot) {
  const std::string memory = "MEMORY { M : o = 0x100, l = 1K }";
  EXPECT_EQ(agrees("", memory + "SECTIONS { . = ORIGIN(M); .text : { *(.text) } }"), "");
  EXPECT_THAT(agrees("", memory + "SECTIONS { . = 0x4ff; .text : { *(.text) } }"),
              HasSubstr("no memory region is given for the section .text, and none holds"));
}

TEST_F(LayoutAgreement, PlainSectionsComeFirstAndLinkedOnesGoByLoadAddress) {
  agrees(R"(.section .low, "a"; low: .byte 0
            .section .t.a, "ao", %progbits, _start; a: .byte 1
            .section .t.b, "ao", %progbits, low; b: .byte 2
            .section .t.c, "a"; c: .byte 3)",
         R"(SECTIONS { .low 0x2000 : AT(0) { *(.low) } .text 0x100 : AT(0x100) { *(.text) }
                       .t 0x200 : { *(.t.*) } })");
  EXPECT_EQ(symbol("c") + symbol("b") + symbol("a"), "00000200 r00000201 r00000202 r");
}

TEST_F(LayoutAgreement, CommonsLeftOverJoinTheFirstThatAreTaken) {
  agrees(".comm left, 4",
         "SECTIONS { .text : { *(.text) } .ram 0x100 : { *other.o(COMMON) } "
         ".bss 0x200 : { *(.bss) } }");
  EXPECT_EQ(symbol("left"), "00000100 B");
}

TEST_F(LayoutAgreement, ABareFileNameTakesItsAttributesButNotTheLinkersOwn) {
  agrees("", "SECTIONS { .text : { a.o } end = .; }");
  agrees("", "SECTIONS { .text : { *(*) } end = .; }");
}

TEST_F(LayoutAgreement, AConditionChoosesTheStateOfAnAliasAndWhatIsProvided) {
  EXPECT_EQ(agrees(".word yes, no", R"(PROVIDE(option = 1); PROVIDE(unused = absent);
      yes = option ? _start : unused; no = option == 0 ? _start : 0;
      SECTIONS { .text 0x100 : { *(.text) } })"),
            "");
  EXPECT_THAT(warnings(".word x", "SECTIONS { .text : { *(.text) } } x = . > 8 ? _start : 0;"),
              HasSubstr("x is taken to be a Thumb function"));
}

TEST_F(LayoutAgreement, ARegionsSizeChoosesWhatIsKept) {
  agrees(R"(.word chosen; .global small, large
            .section .text.small; small: .word 1; .section .text.large; large: .word 2)",
         R"(MEMORY { M : o = 0, l = 8K } SECTIONS { .text : { *(.text*) } >M }
            chosen = LENGTH(M) < 8K ? small : large;)",
         "--gc-sections -e _start");
}

TEST_F(LayoutAgreement, WrappingReachesTheScript) {
  agrees(".global f, __wrap_f; f: .word 0; __wrap_f: .word 0",
         "SECTIONS { .text 0x100 : { *(.text) } } a = f; b = __real_f;", "--wrap f");
}

TEST_F(LayoutAgreement, ATypeThatWouldSpoilTheFileIsRefused) {
  EXPECT_THAT(errors("", "SECTIONS { .g (TYPE=17) : { LONG(1) } }"), HasSubstr("this TYPE"));
}

TEST_F(LayoutAgreement, SizeofHeadersCountsTheSameSegments) {
  const std::string script = "SECTIONS { . = 0x1000 + SIZEOF_HEADERS; .text : { *(.text) } }";
  agrees(R"(.section .interp, "a"; .byte 0)", script);
  agrees(R"(.section .tbss, "awT", %nobits; .space 4)", script);
}

TEST_F(LayoutAgreement, WhereGnuLdGoesWrongPiggySaysSo) {
  const std::string members = R"(.section .a, "a"; .space 9; .section .b, "aw"; .space 4;)";
  EXPECT_THAT(warnings(members, kMemory + R"(SECTIONS { .text : { *(.text) } >FLASH
                OVERLAY : { .a { *(.a) } .none { *(.none) } } >RAM AT>FLASH .b : { *(.b) } >RAM })"),
              testing::Not(HasSubstr("GNU ld")));
  EXPECT_THAT(warnings(members, kMemory + R"(SECTIONS { .text : { *(.text) } >FLASH
                OVERLAY : { .a { *(.a) } .b { *(.b) } .none { *(.none) } } >RAM AT>FLASH })"),
              HasSubstr("GNU ld would put the next section inside the window"));
  EXPECT_THAT(warnings(members, R"(SECTIONS { .text : { *(.text) } next = 0x100;
                .b : AT(next) { *(.b) } next += 4; from = LOADADDR(.b); })"),
              HasSubstr(".b loads at 0x100, but GNU ld would give 0x104 here"));
  EXPECT_THAT(warnings("", "dead = 4; x = dead; SECTIONS { }"),
              HasSubstr("GNU ld reads it as the number 0"));
  EXPECT_THAT(warnings("", "SECTIONS { /DISCARD/ : { INPUT_SECTION_FLAGS(SHF_WRITE) *(.x) } }"),
              HasSubstr("GNU ld discards the others too"));
  EXPECT_THAT(
      warnings("", "PHDRS { p PT_LOAD AT(0x100); } SECTIONS { .text 0x200 : { *(.text) } :p }"),
      HasSubstr("AT in PHDRS loads .text at 0x00000100, but its own load address is 0x00000200"));
}

TEST_F(LayoutAgreement, HeadersThatCannotBeLoadedAreErrors) {
  EXPECT_THAT(errors("", "PHDRS { a PT_LOAD; b PT_LOAD FILEHDR PHDRS; } SECTIONS { }"),
              HasSubstr("FILEHDR and PHDRS belong on the first PT_LOAD"));
  EXPECT_THAT(errors(".word __ehdr_start", "SECTIONS { }"),
              HasSubstr("the ELF header is not loaded"));
  EXPECT_EQ(warnings(".weak __ehdr_start; .word __ehdr_start", "SECTIONS { }"), "");
}

}  // namespace
}  // namespace piggy::test
