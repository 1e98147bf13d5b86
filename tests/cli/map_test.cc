#include <fmt/core.h>

#include <algorithm>

#include "cli/shell.h"

namespace piggy::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

class Map : public Shell {
 protected:
  Map() {
    write("main.c", R"(#include <string.h>
      char name[20] = "piggy", copy[20];
      int unused(void) { return 1; }
      int main(void) { return strcpy(copy, name)[1]; })");
    write("board.ld", R"(ENTRY(main)
      MEMORY { FLASH (rx) : ORIGIN = 0x8000000, LENGTH = room  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 1000 }
      SECTIONS {
        .text : { LONG(7) *(.text.main) . = ALIGN(64); *(.text .text.*) _etext = .; } >FLASH
        .data : { *(.data*) PROVIDE(_edata = .); } >RAM AT>FLASH
        .bss : { *(.bss*) } >RAM
      })");
    must("arm-none-eabi-gcc -mcpu=cortex-m3 -ffunction-sections -fdata-sections -c main.c");
  }

  static std::string link(const std::string& flags) {
    return "arm-none-eabi-gcc -mcpu=cortex-m3 -nostartfiles main.o -o a.elf -Wl,--gc-sections " +
           flags + " -T board.ld";
  }
  static std::string link_with_piggy(const std::string& flags) {
    return link("-B$BUILD/libexec/piggy " + flags);
  }

  // The page's totals as lines of plain text.
  std::string totals() const {
    return must(R"(sed -n '/<h2>Libraries/,/<h2>Sections/p' page | sed -E -e '/^<h2>|^<table>/d' \
      -e 's/<.summary>.*//; s/<td class="n">/ /g; s/<[^>]*>//g; s/,([0-9])/\1/g')");
  }
};

TEST_F(Map, HasGnuLdsLinesForAllThatTakesMemory) {
  const std::string flags = "-Wl,--defsym=room=64K,--cref,--print-memory-usage,-Map=";
  EXPECT_EQ(must(link_with_piggy(flags + "ours")), must(link(flags + "theirs")));
  const auto lines_of = [&](const std::string& map) {
    return must(R"(sed -n -e '1,/^Discarded/p' -e '/text.unused/p' -e '/^Memory Conf/,/^Linker/p' \
                          -e '/^.text/,/^$/p' -e '/^.data/,/^$/p' -e '/^.bss/,+3p' \
                          -e '/^strcpy/,+1p' )" +
                map);
  };
  EXPECT_THAT(lines_of("ours"), AllOf(HasSubstr("load address"), HasSubstr("*fill*"),
                                      HasSubstr("main.o (strcpy)"), HasSubstr("[!provide]")));
  EXPECT_EQ(lines_of("ours"), lines_of("theirs"));
}

TEST_F(Map, IsWrittenWhenARegionOverflows) {
  EXPECT_THAT(said(1, link_with_piggy("-Wl,--defsym=room=64,-Map=map,--map-html=page")),
              HasSubstr("FLASH"));
  EXPECT_FALSE(has("a.elf"));
  EXPECT_THAT(must("cat map"), HasSubstr(".text.main"));
  EXPECT_THAT(must("cat page"), AllOf(ContainsRegex(">[0-9]+ over"), HasSubstr("code past")));
}

TEST_F(Map, KeepsNamesAsText) {
  write("<i>.s", ".section \"<script>\033[2J\", \"aR\"\n.word 1\n");
  must("arm-none-eabi-as '<i>.s' -o '<i>.o' && " +
       link_with_piggy("'<i>.o' -Wl,--defsym=room=64K,-Map=map,--map-html=page"));
  EXPECT_THAT(must("cat map"), HasSubstr("<script>\\x1b[2J"));
  EXPECT_THAT(must("cat page"), AllOf(HasSubstr("&#60;script&#62;\\x1b[2J"), Not(HasSubstr("<i>")),
                                      Not(HasSubstr("<script")), Not(HasSubstr("http"))));
}

TEST_F(Map, ShowsWindowsEvictionsAndTheManagersCost) {
  write("main.c", R"(
    __attribute__((section(".one"))) int one(void) { return 1; }
    __attribute__((section(".two"))) int two(void) { return one() + 1; }
    int main(void) { return two(); })");
  write("board.ld", R"(ENTRY(main) SECTIONS {
    .text 0 : { *(.text*) } .bss 0x20000000 : { *(.bss*) }
    OVERLAY 0x20001000 : AT(0x4000) { .one { *(.one) . = 100; } .two { *(.two) . = 60; } } })");
  must("arm-none-eabi-gcc -mcpu=cortex-m3 -c main.c && " +
       link_with_piggy("-Wl,--overlay-manager,-Map=map,--map-html=page"));
  EXPECT_THAT(
      must("cat map"),
      AllOf(ContainsRegex("0x20001000 +100 +2 +60\n"),
            ContainsRegex("\\.two +0x20001000 +60 +0x00004064 +60 +0 +2[0-9]{2} +entries: 1\n"),
            ContainsRegex("\\.two +\\.one +1 +two calls one\n"),
            ContainsRegex("RAM: state +[0-9]+\n")));
  EXPECT_THAT(must("cat page"),
              AllOf(HasSubstr("window of 100 bytes"),
                    HasSubstr("<td>.two<td>.one<td class=\"n\">1<td>two calls one")));
}

TEST_F(Map, NamesTheImagesThatFillAGapInTheFlash) {
  write("main.s", R"(.thumb; .global main; .thumb_func; main: bl piggy_unpack_data
    .section .one, "ax"; .space 1024; .section .two, "ax"; .space 2048
    .section .last, "a"; .word 0; .data; .space 4096)");
  write("board.ld", R"(ENTRY(main)
    MEMORY { FLASH : ORIGIN = 0, LENGTH = 64K  RAM : ORIGIN = 0x20000000, LENGTH = 64K }
    SECTIONS {
      .text : { *(.text*) . = 0x800; } >FLASH
      OVERLAY : { .one { *(.one) } .two { *(.two) } } >RAM AT>FLASH
      .last 0x2400 : { *(.last) } >FLASH
      .data : AT(0x4000) { *(.data) } >RAM
      .bss : { *(.bss) } >RAM })");
  must("arm-none-eabi-as -mcpu=cortex-m3 main.s -o main.o");
  const std::string link = "piggy link main.o -T board.ld -Map=map --map-html=page -o a.elf";
  const std::string gaps = R"(grep -oP 'class="gap".*?</text>' page | sed -E 's/.*>(.+)<.*/\1/')";
  EXPECT_EQ(must(link + " && " + gaps),
            "4 KiB unused\n7.0 KiB unused\n"
            "3 KiB images of .one, .two\n4 KiB unused\nwindow of 2 KiB, one at a time\n");
  EXPECT_THAT(must("cat map"), ContainsRegex("FLASH +65,536 +20,480 +7,168\n"));
  EXPECT_THAT(must("cat page"), ContainsRegex("FLASH.*>20,480<.*>7,168<.*>45,056<"));

  must("sed -i 's/0x2400/0x5000/' board.ld");
  EXPECT_THAT(must(link + " --compress-data=lz4 && " + gaps),
              ContainsRegex("11 KiB unused\n[0-9][0-9] bytes image of .data\n4.0 KiB unused\n"));
  EXPECT_THAT(must("cat map"), ContainsRegex("\n.data.packed +0x00004000 +0x[0-9a-f]{2}\n"));
}

TEST_F(Map, TotalsEachLibraryAndObject) {
  write("parts.s", R"(.text; .space CODE; .section .rodata; .space 20; .data; .space 8; .bss
    .space 300; .section .init_array, "aw"; .word 0; .section .fast, "ax"; .space 16
    .section .noinit, "aw"; .space 12; .section .comment; .space 999)");
  write("board.ld", R"(
    MEMORY { FLASH : ORIGIN = 0, LENGTH = 64K  RAM : ORIGIN = 0x20000000, LENGTH = 64K }
    SECTIONS {
      .text : { LONG(0) *(.text .rodata) } >FLASH
      .init_array : { *(.init_array) } >FLASH
      .data : { *(.data .fast) } >RAM AT>FLASH
      .bss (NOLOAD) : { *(.bss .noinit) . += 1000; } >RAM })");
  must(R"(for each in main:400 small:4 '<large>':1200; do
      arm-none-eabi-as parts.s --defsym CODE=${each#*:} -o ${each%:*}.o; done
    arm-none-eabi-as /dev/null -o empty.o && arm-none-eabi-ar rc 'lib&.a' small.o empty.o '<large>.o'
    piggy link main.o --whole-archive 'lib&.a' -T board.ld -e 0 --map-html=page -o a.elf)");
  EXPECT_EQ(totals(),
            "lib&#38;.a 1236 40 24 624 1300 672\n"
            "main.o 416 20 12 312 448 336\n"
            "padding, and the script's own 4 0 0 1000 4 1000\n"
            "Total 1656 60 36 1936 1752 2008\n"
            "members of lib&#38;.a\n"
            "&#60;large&#62;.o 1216 20 12 312 1248 336\n"
            "small.o 20 20 12 312 52 336\n");
}

TEST_F(Map, TotalsAgreeWithGnuLdsMapAndSize) {
  write("main.c", "#include <stdio.h>\nint main(int n) { return printf(\"%d %f\", n, 1.0 / n); }");
  write("board.ld", R"(ENTRY(main) SECTIONS {
    .text 0 : { *(.text*) } .ARM.exidx : { *(.ARM.exidx*) } .rodata : { *(.rodata*) }
    .data 0x20000000 : AT(0x20000) { *(.data*) } .bss : { *(.bss*) end = .; } })");
  must("arm-none-eabi-gcc -mcpu=cortex-m3 -c main.c && " +
       link("--specs=nosys.specs -Wl,-Map=theirs") + " && " +
       link_with_piggy("--specs=nosys.specs -Wl,--map-html=page"));
  write("totals", totals());
  const std::string code_by_member = must(R"(sed -n '/^.text /,/^$/p' theirs |
    sed -nE 's/.* (0x\w+) \S+\((\S+)\)$/\2 \1/p' |
    { declare -A sum; while read -r name size; do ((sum[$name] += size)); done
      for name in "${!sum[@]}"; do ((sum[$name])) && echo "$name ${sum[$name]}"; done; } | sort)");
  EXPECT_GT(std::ranges::count(code_by_member, '\n'), 30);
  EXPECT_EQ(must("sed '1,/^Total/d' totals | awk '$2 > 0 && NF == 7 {print $1, $2}' | sort"),
            code_by_member);
  EXPECT_EQ(must("awk '/^Total/ {print $6, $7}' totals"),
            must("arm-none-eabi-size a.elf | awk 'NR == 2 {print $1 + $2, $2 + $3}'"));
}

TEST_F(Map, TotalsShareOutPackedImagesAndCountAWindowOnce) {
  write("main.s", R"(.thumb; .global main; .thumb_func; main: bl one
    .section .one, "ax"; .thumb_func; one: .space 3000; .section .two, "ax"; .space 2000)");
  write("other.s", R"(.section .one, "ax"; .space 1000)");
  write("board.ld", R"(ENTRY(main) SECTIONS {
    .text 0 : { *(.text*) } .bss 0x20000000 : { *(.bss*) }
    OVERLAY 0x20001000 : AT(0x4000) { .one { *(.one) } .two { *(.two) } } })");
  must(R"(for name in main other; do arm-none-eabi-as -mcpu=cortex-m3 $name.s -o $name.o; done
    piggy link main.o other.o -T board.ld --overlay-manager --compress-overlays=lz4 \
      --map-html=page -o a.elf)");
  const auto size_of = [&](const std::string& section) {
    return std::stoi(
        must("arm-none-eabi-size -A a.elf | awk '$1 == \"" + section + "\" {print $2}'"));
  };
  const int one = size_of(".one.packed"), stored = size_of(".text") + one + size_of(".two.packed");
  EXPECT_THAT(totals(),
              AllOf(HasSubstr(fmt::format("other.o 1000 0 0 0 {} 0 1000\n", one - one * 3 / 4)),
                    HasSubstr("overlay windows 0 0 0 0 0 4000 0\n"),
                    HasSubstr(fmt::format(" {} {} 6000\n", stored, size_of(".bss") + 4000))));
}

TEST_F(Map, TotalsFoldAwayTheSmallestOfManyFiles) {
  write("board.ld", "SECTIONS { .text 0 : { *(.text) } }");
  must(
      R"(echo '.space 4' | arm-none-eabi-as -o small.o && echo '.space 8' | arm-none-eabi-as -o last.o
    echo {1..2000}.o | xargs -n 200 sh -c 'tee "$@" <small.o >copy' sh
    piggy link {1..2000}.o last.o -T board.ld -e 0 --map-html=page -o a.elf)");
  const std::string lines = totals();
  EXPECT_THAT(lines, testing::StartsWith("last.o 8 0 0 0 8 0\n1.o 4 0 0 0 4 0\n"));
  EXPECT_THAT(lines, HasSubstr("\n49.o 4 0 0 0 4 0\nsmaller files: 1951 7804 0 0 0 7804 0\n"
                               "Total 8008 0 0 0 8008 0\nsmaller files: 1951\n50.o 4 0 0 0 4 0\n"));
  EXPECT_THAT(lines, testing::EndsWith("\n2000.o 4 0 0 0 4 0\n"));
}

}  // namespace
}  // namespace piggy::test
