// -pie, for programs that relocate themselves.
#include "link/workshop.h"

namespace piggy::test {
namespace {

class Moving : public Workshop {
 protected:
  Moving() {
    write("s.ld", R"(ENTRY(reset) SECTIONS {
        .text 0x40200000 : { image_start = .; *(.text*) *(.rodata*) }
        .data : { *(.data*) } .got : { *(.got*) } image_end = .;
        .rel.dyn : { table_start = .; *(.rel*) table_end = .; }
        /DISCARD/ : { *(.dynsym .dynstr .dynamic .hash) } })");
  }

  Outcome build(const std::string& flags) const {
    return run(
        "arm-none-eabi-gcc -mcpu=cortex-a15 -O2 -nostdlib -B$BUILD/libexec/piggy -T s.ld "
        "-Wl,-pie,--no-hand-over $SOURCE/tests/link/firmware/mover.c -o out " +
        flags);
  }
};

TEST_F(Moving, AProgramGoesOnWhereItHasCopiedItself) {
  for (const char* flags :
       {"-marm -mword-relocations", "-mthumb -fPIE", "-mthumb -fPIC",
        "-mthumb -mword-relocations -flto -ffunction-sections -Wl,--gc-sections,--icf=all"}) {
    const Outcome outcome = build(flags);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(must("timeout 20 qemu-system-arm -M virt -nic none -display none -semihosting "
                   "-kernel out 2>&1"),
              "moved\nthrough a pointer\nweak stays 0\n")
        << flags;
  }
}

TEST_F(Moving, AnAddressInInstructionsIsRefused) {
  EXPECT_THAT(build("-marm").err,
              AllOf(HasSubstr("would not move with the program"), HasSubstr("-mword-relocations")));
}

TEST_F(Moving, ANumberThatWouldMoveIsNoted) {
  assemble("a", "function reset; .word uart, image_end");
  EXPECT_THAT(link("-pie -T s.ld a.o --defsym uart=0x9000000"),
              AllOf(HasSubstr("  uart = 0x9000000\n"), Not(HasSubstr("image_end"))));
  EXPECT_THAT(refusal("-pie a.o --overlay-manager"), HasSubstr("cannot go with -pie"));
}

// As the start-up code of a static PIE does, it finds the table through .dynamic.
TEST_F(Moving, TheDynamicSectionDescribesTheTable) {
  compile("a", R"(extern __attribute__((visibility("hidden"))) unsigned _DYNAMIC[], __ehdr_start[];
      static int answer = 42; int* volatile pointer = &answer;
      void _start(void) {
        unsigned base = (unsigned)__ehdr_start, *table = 0, size = 0;
        for (unsigned* entry = _DYNAMIC; entry[0] != 0; entry += 2) {
          if (entry[0] == 17) table = (unsigned*)(base + entry[1]);
          if (entry[0] == 18) size = entry[1];
        }
        for (; size > 0; size -= 8, table += 2) *(unsigned*)(base + table[0]) += base;
        register int status __asm__("r0") = base != 0 ? *pointer : 0;
        __asm__ volatile("mov r7, #1; svc 0" : : "r"(status));
      })",
          "-fPIE");
  EXPECT_EQ(link("-pie a.o"), "");
  EXPECT_EQ(exit_status(), 42);
  EXPECT_THAT(must("arm-none-eabi-readelf -aW out 2>&1"),
              AllOf(HasSubstr("DYN (Position-Independent"), HasSubstr(" DYNAMIC "),
                    Not(HasSubstr("Warning"))));
}

}  // namespace
}  // namespace piggy::test
