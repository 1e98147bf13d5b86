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
  EXPECT_THAT(must("cat map"),
              AllOf(ContainsRegex("0x20001000 +100 +2 +60\n"),
                    ContainsRegex("\\.two +0x20001000 +60 +0x00004064 +60 +0 +entries: 1\n"),
                    ContainsRegex("two +\\.two +one +\\.one\n"),
                    ContainsRegex("RAM: each thread, for 64 nested calls +[0-9]+\n")));
  EXPECT_THAT(must("cat page"),
              AllOf(HasSubstr("window of 100 bytes"), HasSubstr("<td>two<td>.two<td>one<td>.one")));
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

}  // namespace
}  // namespace piggy::test
