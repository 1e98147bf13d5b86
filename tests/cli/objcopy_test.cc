#include <fmt/core.h>

#include <random>

#include "cli/shell.h"

namespace piggy::test {
namespace {

class Objcopy : public Shell {
 protected:
  // S-records hold the output's name, so both tools write the same one.
  void expect_same(const std::string& arguments, const std::string& tools = "arm-linux-gnueabihf") {
    const Outcome outcome = run(
        fmt::format("{}-objcopy {} out && mv out theirs && piggy-objcopy {} out && cmp out theirs",
                    tools, arguments, arguments));
    EXPECT_EQ(outcome.status, 0) << arguments << "\n" << outcome.out << outcome.err;
    EXPECT_THAT(outcome.err, Not(HasSubstr("piggy hands")));
  }
};

TEST_F(Objcopy, MatchesGnuOnAKernel) {
  expect_same("-O binary -R .comment -S vmlinux");
  expect_same("--output-target=ihex --remove-section '.init*' -R '!.init.data' vmlinux");
  expect_same("vmlinux -Osrec -j .text --only-section='.ro*' --gap-fill=0xff");
  expect_same("-I elf32-littlearm -O binary -j .none vmlinux");
}

TEST_F(Objcopy, MatchesGnuOnRandomLayouts) {
  std::mt19937 random(7);
  const auto pick = [&](std::initializer_list<uint32_t> values) {
    return values.begin()[random() % values.size()];
  };
  for (int round = 0; round < 25; ++round) {
    std::string source;
    std::string script = "SECTIONS {\n";
    uint32_t address = pick({0, 0xff00, 0xf0000, 0xffff0, 0xfffe00, 0x08000000, 0xfff00000});
    const uint32_t entry = pick({0, 1, 0x12345, address + 1});
    for (int index = 0; index < 4; ++index) {
      const uint32_t size = pick({0, 1, 16, 17, 300, 70001});
      source += fmt::format(".section .s{}, \"a\", %{}\n", index,
                            index != 0 && random() % 5 == 0 ? "nobits\n.space 8" : "progbits");
      if (source.ends_with("progbits\n"))
        source += fmt::format(".incbin \"piece\", 0, {}\n", size + 1);
      script += fmt::format(".s{0} {1:#x} : AT({2:#x}) {{ *(.s{0}) }}\n", index,
                            0x20000000 + (3 - index) * 0x20000, address);
      address += size + 8 + pick({0, 1, 0x2001, 0x10000});
    }
    write("a.s", source + ".section .s0\n.space 1\n");
    write("a.ld", script + "}");
    must(
        fmt::format("arm-linux-gnueabihf-as a.s -o a.o && "
                    "arm-linux-gnueabihf-ld -e {:#x} -T a.ld a.o -o a",
                    entry));
    for (const char* format : {"binary", "ihex", "srec"}) {
      expect_same(fmt::format("-O {} a", format));
      expect_same(
          fmt::format("-O {} --gap-fill 0xa5 --pad-to {} -R .s1 a", format, address + 9000));
      expect_same(fmt::format("-O {} --pad-to {:#x} -j '.s[02]' a", format, address));
    }
    ASSERT_FALSE(HasFailure()) << source << script;
  }
}

TEST_F(Objcopy, MatchesGnuOnRawInput) {
  must("cp piece 'a b-1.bin'");
  for (const char* format : {"binary", "ihex", "srec"}) {
    expect_same(fmt::format("-I binary -O {} --pad-to 0x20000 --gap-fill 255 piece", format));
  }
  expect_same("-I binary -O elf32-littlearm -B arm './a b-1.bin'");
  expect_same("-I binary -O elf64-littleaarch64 -B aarch64 piece", "aarch64-linux-gnu");
}

TEST_F(Objcopy, RefusesTheRestByNameAndLeavesTheOutputWhole) {
  write("out", "earlier");
  const std::pair<std::string, std::string> cases[] = {
      {"--add-section .a=piece -O binary vmlinux", "--add-section is not supported"},
      {"-Sw -O binary vmlinux", "-w is not supported"},
      {"-S vmlinux", "copying ELF to ELF"},
      {"-O verilog vmlinux", "-O verilog is not supported"},
      {"-I ihex -O binary piece", "-I ihex is not supported"},
      {"-O binary piece", "piece: "},
      {"-O binary -R .text -j '.t*' vmlinux", ".text is named both"},
      {"-O binary --pad-to 1M vmlinux", "\"1M\" is not a number"},
      {"-O ihex --pad-to 0x7fffffffffff vmlinux", "over the limit of 4 GiB"}};
  for (const auto& [arguments, message] : cases) {
    EXPECT_THAT(said(1, "PIGGY_OTHER_OBJCOPY=none piggy-objcopy " + arguments + " out"),
                HasSubstr(message));
  }
  EXPECT_EQ(must("cat out"), "earlier");
}

TEST_F(Objcopy, WarnsOfPaddingAndComplies) {
  must(R"(printf 'nop\n.data\n.word 1\n' | arm-linux-gnueabihf-as -o a.o &&
          arm-linux-gnueabihf-ld -e 0 -Ttext 0x08000000 -Tdata 0x0a000000 a.o -o a)");
  EXPECT_THAT(said(0, "piggy-objcopy -O binary a out"), HasSubstr("nearly all of it padding"));
  EXPECT_EQ(read("out").size(), 0x2000004U);
  must(
      "piggy flat a -o ours --format IHEX && arm-linux-gnueabihf-objcopy -O ihex a theirs && "
      "cmp ours theirs");
}

using EmbedCommand = Shell;

TEST_F(EmbedCommand, MakesAnObjectThatAProgramReads) {
  write("print.s", R"(.global _start
    _start: mov r0, #1; ldr r1, =input_data; ldr r2, =input_data_end; sub r2, r1; mov r7, #4; svc 0
            mov r0, #0; mov r7, #1; svc 0)");
  must(R"(set -e
    piggy embed piece -o piggy.o
    arm-linux-gnueabihf-as print.s -o print.o
    arm-linux-gnueabihf-ld --fatal-warnings -z noexecstack print.o piggy.o -o print
    qemu-arm print >printed
    cmp printed piece)");
  EXPECT_THAT(must("piggy embed piece -o a.o --arch arm64 --section .font --symbol font --align 4K "
                   "&& aarch64-linux-gnu-objdump -ht a.o"),
              testing::AllOf(testing::ContainsRegex("\\.font +000186a1 .* 2\\*\\*12"),
                             testing::ContainsRegex("186a1 g +\\.font.* font_end")));
  EXPECT_THAT(said(2, "piggy embed piece -o a.o --align 3"), HasSubstr("power of two"));
}

}  // namespace
}  // namespace piggy::test
