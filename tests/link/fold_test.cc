// --icf. The differential tests fold random call graphs.
#include "link/firmware.h"

namespace piggy::test {
namespace {

TEST_F(Firmware, RunsCAndCxxWithItsCodeFolded) {
  build(kM3, "c_program.c cxx_program.cc shapes.cc");
  for (const char* mode : {"safe", "all"}) {
    expect_output(fmt::format("c_program.o -Wl,--icf={}", mode), kFromC);
    expect_output(fmt::format("cxx_program.o shapes.o -Wl,--gc-sections,--icf={}", mode), kFromCxx);
  }
}

TEST_F(Firmware, FunctionsThatCatchDifferentTypesDoNotFold) {
  write("catch.cc", R"(#include <cstdio>
      __attribute__((noipa)) void fail() { throw 1L; }
      template <class T, int> __attribute__((noipa)) int catches() try { fail(); return 0; } catch (T) { return 1; }
      int main() {
        std::printf("%d", catches<long, 0>() + catches<long, 1>());
        try { catches<char, 0>(); } catch (...) { std::puts(" passed"); }
      })");
  build(kM3, "catch.cc");
  expect_output("catch.o -Wl,--icf=all", "2 passed\n");
  EXPECT_EQ(must("arm-none-eabi-nm out | awk '/catches/ { print $1 }' | sort -u | wc -l"), "2\n");
}

class Fold : public Caller {
 protected:
  bool are_one(const std::string& a, const std::string& b) const {
    return must(fmt::format("arm-none-eabi-nm out | awk '$3 == \"{}\" || $3 == \"{}\" {{ print $1 "
                            "}}' | uniq -c | xargs | cut -c1",
                            a, b)) == "2\n";
  }
};

TEST_F(Fold, SafeKeepsApartJustWhatTheProgramCanTellApart) {
  write("f.c", R"(#define SAME(name) __attribute__((noinline)) int name(int x) { return x * 3 + 1; }
      SAME(called) SAME(also_called) SAME(compared) static SAME(also_compared)
      const int one[] = {1, 2}, other[] = {1, 2};
      int (*volatile pointers[])(int) = {compared, also_compared};
      const int* volatile tables[] = {one, other};
      volatile int zero;
      int f(void) {
        return called(zero) + also_called(zero) + 10 * (pointers[0] == pointers[1]) + 100 * (tables[0] == tables[1]);
      })");
  for (const char* compiler : {"arm-none-eabi-gcc -fno-ipa-icf", "clang --target=arm-none-eabi"}) {
    must(
        fmt::format("{} -mcpu=cortex-a9 -Os -ffunction-sections -fdata-sections -c f.c", compiler));
    EXPECT_EQ(result_of("f.o --icf=safe"), 2) << compiler;
    EXPECT_TRUE(are_one("called", "also_called"));
    EXPECT_EQ(result_of("f.o --icf=all"), 12) << compiler;
    EXPECT_EQ(result_of("f.o --icf=all --keep-unique=also_compared --keep-unique=called"), 2);
    EXPECT_FALSE(are_one("compared", "called"));
  }
}

TEST_F(Fold, SaysWhatItSaves) {
  assemble(
      "f",
      R"(.irp name, f, g, h; .section .text.\name, "ax"; function \name; mov r0, #7; bx lr; .endr)");
  EXPECT_EQ(link("start.o f.o --icf=safe"),
            "note: --icf folded 2 sections, which saves 16 bytes\n");
  EXPECT_THAT(must("piggy-ld start.o f.o --icf=all --print-icf-sections"),
              HasSubstr("folding f.o:(.text.h) into f.o:(.text.f), 8 bytes\n"));
  EXPECT_EQ(link("start.o f.o --icf=none"), "");
  EXPECT_THAT(link("start.o f.o --icf=all --keep-unique=typo"),
              HasSubstr("no section has a symbol typo"));
}

TEST_F(Fold, FollowsMergedStringsAndTablesOfJumps) {
  const char* source =
      R"(const char* NAME(int x) { switch (x) { case 0: return "a"; case 1: return "bb"; case 2: ++*(volatile int*)8; case 3: return "ccc"; case 4: *(volatile int*)4 = 1; } return "z"; })";
  compile("a", source, "-O2 -fno-tree-switch-conversion -DNAME=f");
  compile("b", std::string(R"(const char* first(void) { return "moves the others"; })") + source,
          "-O2 -fno-tree-switch-conversion -DNAME=g");
  link("start.o a.o b.o --icf=safe");
  EXPECT_TRUE(are_one("f", "g"));
}

TEST_F(Fold, StaysWithinWhatTheScriptMarksOut) {
  assemble(
      "f",
      R"(.irp name, f, same, marked, in_ram, kept; .section .text.\name, "ax"; function \name; bx lr; .endr)");
  write("s.ld", R"(SECTIONS { .ram 0x20000 : { *(.text.in_ram) }
      .text 0x10000 : { *(.text.marked) end_of_marked = .; KEEP(*(.text.kept)) *(.text*) } })");
  link("start.o f.o -T s.ld --icf=all");
  EXPECT_TRUE(are_one("f", "same"));
  for (const char* name : {"marked", "in_ram", "kept"}) EXPECT_FALSE(are_one("f", name)) << name;
}

}  // namespace
}  // namespace piggy::test
