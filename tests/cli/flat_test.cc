#include "cli/shell.h"

namespace piggy::test {
namespace {

using FlatCommand = Shell;

TEST_F(FlatCommand, MatchesObjcopyOnAKernel) {
  must(
      "piggy flat vmlinux -o ours && arm-linux-gnueabihf-objcopy -O binary -R .comment -S vmlinux "
      "theirs && cmp ours theirs");
  must(
      "piggy flat vmlinux -o - -R '.init.*' --remove __bug_table >ours && "
      "arm-linux-gnueabihf-objcopy -O binary -R '.init.*' -R __bug_table vmlinux theirs && "
      "cmp ours theirs");
}

TEST_F(FlatCommand, MatchesObjcopyInEveryLayoutWithOverlays) {
  write("a.s", R"(nop
    .section .one, "ax"; .word 1, 2
    .section .two, "ax"; .word 3
    .section .note, "a"; .word 0, 0, 0
    .section .tdata, "awT"; .word 5
    .data; .word 4
    .bss; .space 64)");
  write("a.ld", R"(SECTIONS {
    .text 0x1000 : { *(.text) } .note : { *(.note) } .note.gnu.build-id : { *(.note.gnu.*) }
    .bss : { *(.bss) }
    OVERLAY 0x9000 : AT(0x1200) { .one { *(.one) } .two { *(.two) } }
    .data 0xa000 : AT(0x1100) { *(.data) } .tdata : { *(.tdata) } })");
  must(R"(set -e
    for tools in arm-linux-gnueabihf aarch64-linux-gnu; do for order in -EL -EB; do
      $tools-as $order a.s -o a.o
      $tools-ld $order --build-id -T a.ld a.o -o a
      notes=; [[ $tools == arm-* ]] || notes='-R .note -R .note.gnu.build-id'
      $tools-objcopy -O binary -R .comment $notes -S a theirs
      piggy flat a -o ours
      cmp ours theirs
    done; done)");
}

TEST_F(FlatCommand, RefusesAnImageThatIsNearlyAllPadding) {
  write("a.s", "nop; nop\n.section .stray, \"a\"; .word 1\n");
  write("a.ld", "SECTIONS { .text 0x08000000 : { *(.text) } .stray 0x20000000 : { *(.stray) } }");
  must("arm-linux-gnueabihf-as a.s -o a.o && arm-linux-gnueabihf-ld -T a.ld a.o -o a");
  EXPECT_EQ(
      said(1, "piggy flat a -o bin"),
      "error: a: the flat image would be 384 MiB, nearly all of it padding\n"
      "  .text   loads at 0x08000000\n"
      "  .stray  loads at 0x20000000\n"
      "help: drop the stray part with --remove .stray, store it with the rest (AT> in the "
      "linker script), or write Intel HEX with --format ihex; --allow-padding keeps the gap\n");
  EXPECT_FALSE(has("bin"));
  EXPECT_EQ(must("piggy flat a -o bin --remove .stray"),
            "bin           8 bytes  loads at 0x08000000\n");
}

TEST_F(FlatCommand, LeavesEarlierOutputWhole) {
  must("echo earlier >out; head -c 2000000 vmlinux >cut; cp vmlinux copy");
  EXPECT_THAT(said(1, "piggy flat cut -o out"), HasSubstr("cut: the section table needs"));
  EXPECT_THAT(said(1, "piggy flat Image -o out"), HasSubstr("Image: this is not an ELF file"));
  EXPECT_THAT(said(1, "piggy flat absent -o out"), HasSubstr("absent: cannot read"));
  EXPECT_THAT(said(1, "trap '' XFSZ; ulimit -f 100; piggy flat vmlinux -o out"),
              HasSubstr("out: cannot write"));
  EXPECT_THAT(said(2, "piggy flat copy -o ./copy"), HasSubstr("both an input and an output"));
  EXPECT_EQ(must("cat out; cmp copy vmlinux && find . -name '*.tmp'"), "earlier\n");
}

}  // namespace
}  // namespace piggy::test
