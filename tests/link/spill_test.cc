// --enable-non-contiguous-regions, where piggy does more than the differential tests can compare.
#include "link/workshop.h"

namespace piggy::test {
namespace {

class Spill : public Workshop {
 protected:
  void use_banks(int first_length, const std::string& outputs) const {
    write("s.ld", fmt::format("MEMORY {{ ONE : ORIGIN = 0x10000, LENGTH = {}  TWO : ORIGIN = "
                              "0x8000000, LENGTH = 4K }}\n"
                              "ENTRY(_start) SECTIONS {{ {} }}",
                              first_length, outputs));
  }
  static constexpr const char* kArguments = "-T s.ld a.o --enable-non-contiguous-regions";
};

TEST_F(Spill, MakesRoomForTheVeneersThatItCauses) {
  assemble("a", fmt::format(R"(function _start; mov r0, #0; bl a; bl b; bl c {}
      .irp name, a, b, c; .section .text.\name, "ax"; function \name; add r0, #1; bx lr; .zero 8; .endr)",
                            kExit));
  for (int length = 48; length <= 72; length += 4) {
    use_banks(length, ".one : { *(.text*) } >ONE .two : { *(.text.*) } >TWO");
    EXPECT_EQ(link(kArguments), "") << length;
    EXPECT_EQ(exit_status(), 3);
  }
  use_banks(44, ".one : { *(.text*) } >ONE .two : { *(.text.*) } >TWO");
  EXPECT_THAT(refusal(kArguments), HasSubstr("region ONE overflowed"));
}

TEST_F(Spill, MakesRoomForAStackAndWarnsOfVariablesThatNothingClears) {
  assemble("a", R"(function _start; .weak more; .word more
      .irp name, a, b, c; .section .bss.\name; \name: .zero 16; .endr)");
  const auto outputs = [](const char* mark) {
    return fmt::format(
        ".bss : {{ *(.bss.*) }} >ONE .stack : {{ . += 32; }} >ONE .text : {{ *(.text) }} >TWO "
        ".more : {{ {} *(.bss.*) }} >TWO",
        mark);
  };
  use_banks(64, outputs("more = .;"));
  EXPECT_EQ(link(kArguments), "");
  EXPECT_THAT(symbols(), AllOf(HasSubstr("00010010 b b"), HasSubstr("08000004 b c")));
  EXPECT_THAT(link(std::string(kArguments) + " --enable-non-contiguous-regions-warnings"),
              HasSubstr("spilled into .more\n  a.o:(.bss.c)\n"));
  use_banks(64, outputs(""));
  EXPECT_THAT(link(kArguments), HasSubstr("may not start as zeros\n  a.o:(.bss.c)\n"));
  EXPECT_THAT(refusal("-T s.ld a.o"), HasSubstr("region ONE overflowed by 16 bytes"));
}

}  // namespace
}  // namespace piggy::test
