// --overlay-split, and the profiles that guide it.
#include <fmt/core.h>

#include "overlay/firmware.h"

namespace piggy::test {
namespace {

using testing::ContainsRegex;
using testing::StartsWith;

// Twelve functions of 600 bytes, of which two take turns in a loop.
constexpr std::string_view kSteps = R"(
    volatile int x;
    #define STEP(n) RESIDENT void step##n(void) { __asm__ volatile("b 1f\n.space 580\n1:"); x += n; }
    STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7) STEP(8) STEP(9) STEP(10) STEP(11) STEP(12)
    void (*volatile steps[])(void) = {step1, step2, step3, step4, step5, step6, step7, step8, step9,
                                      step10, step11, step12};
    RESIDENT int run(void) {
      for (int i = 0; i < 12; ++i) steps[i]();
      for (int i = 0; i < 200; ++i) steps[2](), steps[8]();
      return x % 100;
    })";
constexpr int kResult = 78;

class OverlaySplit : public Firmware {
 protected:
  OverlaySplit() { use_paged("program.o(.text*)"); }

  void compile_steps(const std::string& more = "int main(void) { return run(); }",
                     const std::string& flags = "") {
    compile(std::string(kSteps) + more, "-O2 -ffunction-sections " + flags);
  }
  void record_profile() const {
    link("");
    boot(kResult, "-d exec,nochain -D profile -kernel firmware.elf");
  }
  std::string split(const std::string& more = "", int status = 0) const {
    return link("-Wl,--overlay-split=.paged:3K,-Map=map" + more, status);
  }
  std::string section_of(const std::string& function) const {
    return must(fmt::format(
        "arm-none-eabi-objdump -t firmware.elf | awk '$NF == \"{}\" {{ printf $4 }}'", function));
  }
  int loads() const {
    boot(kResult, "-d exec,nochain -D trace -kernel firmware.elf");
    return std::stoi(must("awk '{ print $NF }' trace | uniq | grep -c piggy_overlay_sync"));
  }
};

TEST_F(OverlaySplit, TakesCodeThatIsOptimisedAndFolded) {
  use_paged("*(.text.step* .text.twin* .text.run)");
  compile_steps(R"(
      #define TWIN(n) __attribute__((noipa)) void twin##n(void) { step1(); x -= 1; }
      TWIN(1) TWIN(2)
      int main(void) { twin1(); twin2(); return run(); })",
                "-flto");
  EXPECT_THAT(split(",--icf=all -flto -ffunction-sections"), HasSubstr("--icf folded"));
  boot(kResult);
  EXPECT_LE(ram_of_paged(), 3 * 1024);
}

TEST_F(OverlaySplit, NewlibRunsInHalfItsRamWithOrWithoutACopyAtStart) {
  libc_ = "";
  for (const auto& [core, is_copied] : {std::pair("m3", true), {"m4f", false}, {"a_arm", true}}) {
    SCOPED_TRACE(core);
    use_core(core);
    compile("library.c");
    use_paged("*(.text* .rodata*)", is_copied);
    link("-Wl,--gc-sections");
    const uint32_t half = ram_of_paged() / 2;
    EXPECT_EQ(link(fmt::format("-Wl,--gc-sections,--overlay-split=.paged:{}", half)), "");
    EXPECT_LE(ram_of_paged(), half);
    EXPECT_GT(ram_of_paged(), half * 8 / 10);
    EXPECT_EQ(boot(), boot_flat());
  }
}

TEST_F(OverlaySplit, AProfileKeepsWhatTakesTurnsApart) {
  compile_steps();
  record_profile();
  EXPECT_EQ(split(",--overlay-profile=profile"), "");
  EXPECT_LE(loads(), 14);

  // Any two that share an address without a profile are parted by one in which they take turns.
  const std::string by_address =
      "arm-none-eabi-nm firmware.elf | awk '/ step[0-9]/ { at[$1] = at[$1] \" \" $3 } END { for (a "
      "in at) print at[a] }' | sort";
  split();
  must(by_address + " | awk 'NF > 1 { print $1, $2; exit }' >pair");
  must(
      "read a b <pair && test -n \"$b\" && for i in $(seq 300); do printf "
      "\"run\\n$a\\nrun\\n$b\\n\"; done >other");
  split(",--overlay-profile=other");
  EXPECT_EQ(must("read a b <pair; " + by_address + " | awk \"/ $a( |$)/ && / $b( |$)/\""), "");
}

TEST_F(OverlaySplit, TheMapRanksEvictionsAndPredictsTheirLoads) {
  compile_steps();
  record_profile();
  write("overlays.ld",
        "OVERLAY : { .low { *(.text.step[1-4]) } .high { *(.text.step[5-9]) } "
        ".rest { *(.text.step1?) } } >RAM AT>FLASH");
  link("-Wl,--overlay-manager,--overlay-profile=profile,-Map=map");
  EXPECT_EQ(loads(), 403);
  const std::string map = must("cat map");
  EXPECT_THAT(map, ContainsRegex("Evicted +By +Loads +Instructions +Calls\n"
                                 "  .high +.low +199 +1[0-9]{2},[0-9]{3} +0\n"
                                 "  .low +.high +200 "));
  EXPECT_THAT(map,
              ContainsRegex("Instructions a load +Loads[^\n]*\n  .low [^\n]* [45][0-9]{2} +201 "));
}

TEST_F(OverlaySplit, AProfileMayBeOldOrSavedInAnotherWay) {
  compile_steps();
  record_profile();
  split(",--overlay-profile=profile");
  must("mv firmware.elf clean.elf");
  must(
      R"({ printf '\357\273\277'; awk '{ print $NF " \r" } NR % 50 == 0 { print "gone\n" }' profile |
           sed 's/^step3 /step3.isra.0 /'; printf 'at 0x100\tlost'; } >old)");
  EXPECT_THAT(
      split(",--overlay-profile=old"),
      testing::MatchesRegex(
          "note: old: skipped 2 unknown names, such as gone, on [0-9]+ of [0-9,]+ lines\n"));
  must("cmp firmware.elf clean.elf");

  must("echo 0x1234 >numbers; gzip -k profile");
  EXPECT_THAT(split(",--overlay-profile=numbers"),
              StartsWith("warning: numbers names no function"));
  EXPECT_THAT(split(",--overlay-profile=profile.gz", 1), HasSubstr("profile.gz is not plain text"));
  EXPECT_THAT(split(",--overlay-profile=none", 1), HasSubstr("cannot find the profile none"));
  EXPECT_THAT(split(",--overlay-profile=old,--overlay-script=old", 1), HasSubstr("old"));
  must("grep -q gone old");
}

TEST_F(OverlaySplit, IsTheSameEveryTimeAndCanBeFrozen) {
  compile_steps();
  for (const bool is_copied : {true, false}) {
    use_paged("*(.text*)", is_copied);
    split(",--gc-sections,--threads=1");
    must("mv firmware.elf first.elf");
    split(",--gc-sections,--overlay-script=frozen.ld");
    must("cmp firmware.elf first.elf");
    const std::string sizes = "arm-none-eabi-size -A firmware.elf | grep '^.paged[ .][ 0-9]'";
    const std::string before = must(sizes);
    must("sed -i 's/^.paged :.*/INCLUDE frozen.ld/' overlays.ld");
    EXPECT_EQ(link("-Wl,--gc-sections,$(grep -o -- '--overlay-manager[^,]* in' frozen.ld | sed 's/ "
                   "in//; s/ /,/')"),
              "");
    EXPECT_EQ(must(sizes), before);
    boot(kResult);
  }
}

TEST_F(OverlaySplit, WhatMayNotBeInAnOverlayStays) {
  compile_steps(R"(
      #include <setjmp.h>
      jmp_buf buffer;
      RESIDENT void helper(void) { step5(); ++x; }
      void interrupt(void) { helper(); x -= 6; }
      void piggy_overlay_sync(void* start, unsigned size) { int old = x; step7(); x = old; }
      int main(void) {
        if (setjmp(buffer)) return run();
        *(volatile int*)0xe000ed04 = 1 << 28;
        longjmp(buffer, 1);
      })");
  use_paged("*(.text*)");
  EXPECT_EQ(split(",--gc-sections"), "");
  for (const char* name : {"interrupt", "helper", "step5", "step7", "setjmp"}) {
    EXPECT_EQ(section_of(name), ".paged") << name;
  }
  boot(kResult);

  // Where the manager loads the section, a hook cannot be in it.
  use_paged("*(.text*)", false);
  EXPECT_EQ(split(",--gc-sections"), "");
  EXPECT_EQ(section_of("step7"), ".start");
  EXPECT_EQ(section_of("step5"), ".paged");
  boot(kResult);

  use_paged("*(.text*)");
  EXPECT_THAT(
      link("-Wl,--gc-sections,--overlay-split=.paged:1K", 1),
      testing::AllOf(
          StartsWith("error: .paged cannot be split into 1,024 bytes: "),
          ContainsRegex("  [0-9]+  program.o:..text.step5.: the handler interrupt reaches it\n"),
          HasSubstr("(.text.step7): the hook piggy_overlay_sync reaches it\n"),
          HasSubstr("setjmp cannot be called through a veneer\n"),
          HasSubstr(": the largest of the rest, which needs a window\n")));
}

TEST_F(OverlaySplit, AHandlersCallThroughAPointerIsFoundInTheProfileOrWarnedOf) {
  compile_steps(R"(
      void interrupt(void) { steps[10](); x -= 11; }
      int main(void) { *(volatile int*)0xe000ed04 = 1 << 28; return run(); })");
  record_profile();
  EXPECT_THAT(
      split(",--overlay-profile=profile"),
      StartsWith("warning: interrupt calls through a pointer where no overlay can be loaded"));
  EXPECT_EQ(section_of("step11"), ".paged");
  boot(kResult);
  split(",--overlay-handler=step11");
  boot(kResult);

  compile_steps(R"(
      void interrupt(void) { step11(); x -= 11; }
      int main(void) { *(volatile int*)0xe000ed04 = 1 << 28; return run(); })",
                "-mlong-calls");
  EXPECT_EQ(split(), "");
  boot(kResult);
}

// On a board, RAM does not start as zeros, and so neither does the manager's state.
TEST_F(OverlaySplit, WhatRunsBeforeBssIsZeroedStays) {
  compile_steps();
  must(
      R"(sed 's/^  for (volatile char\* to = bss_start.*/  __builtin_memset(bss_start, 0, bss_end - bss_start);/' \
          $SOURCE/tests/overlay/programs/board.c >board.c && head -c 16384 /dev/zero | tr '\0' '\1' >ones && )" +
      gcc() + " -O1 -c board.c");
  for (const bool is_copied : {true, false}) {
    use_paged("*(.text*)", is_copied);
    split(",--gc-sections");
    EXPECT_EQ(section_of("memset"), is_copied ? ".paged" : ".start");
    size_of_flat_image();
    boot(kResult, "-kernel firmware.bin -device loader,file=ones,addr=0x20000000");
  }
}

TEST_F(OverlaySplit, ExceptionsUnwindThroughWhatStays) {
  libc_ = "";
  compile_steps(R"(
      RESIDENT void fail() { step1(); throw 5; }
      void (*volatile failing)() = fail;
      RESIDENT void between() { failing(); step2(); }
      int main() { try { between(); } catch (int) { x = 0; return run(); } })",
                "-xc++");
  for (const bool is_copied : {true, false}) {
    use_paged("program.o(.text*)", is_copied);
    EXPECT_EQ(split(" -lsupc++"), "");
    boot(kResult);
  }
}

TEST_F(OverlaySplit, TheScriptMayPlaceAndCopyTheSectionInOtherWays) {
  compile_steps();
  // With addresses that are worked out from the section's.
  write("overlays.ld", R"(
      .paged 0x20080000 : AT(0x20000) { paged_start = .; program.o(.text*) . = ALIGN(256); paged_end = .; }
      paged_image = LOADADDR(.paged);
      .more ADDR(.paged) + SIZEOF(.paged) : AT(LOADADDR(.paged) + SIZEOF(.paged)) { LONG(1) })");
  EXPECT_EQ(split(), "");
  EXPECT_LE(ram_of_paged(), 3072 + 4);
  boot(kResult);
  // One loop copies it and the section after it.
  write("overlays.ld", R"(
      .paged : { paged_start = .; program.o(.text*) . = ALIGN(4); } >RAM AT>FLASH
      .more : { program.o(.data*) paged_end = .; } >RAM AT>FLASH
      paged_image = LOADADDR(.paged);)");
  EXPECT_EQ(split(), "");
  boot(kResult);
  // In a region that is too small for it whole, and right before another.
  write("memory.ld",
        R"(MEMORY { FLASH : ORIGIN = 0, LENGTH = 256K  CODE : ORIGIN = 0x20000000, LENGTH = 3K
                                 RAM : ORIGIN = 0x20000c00, LENGTH = 64K })");
  write("overlays.ld", ".paged : { program.o(.text*) } >CODE AT>FLASH");
  EXPECT_EQ(split(), "");
  boot(kResult);
  use_core("m3");
  // All of it fits.
  for (const bool is_copied : {true, false}) {
    use_paged("program.o(.text*)", is_copied);
    EXPECT_EQ(link("-Wl,--overlay-split=.paged:1M"), "");
    EXPECT_EQ(section_of("step1"), ".paged");
    boot(kResult);
  }
}

TEST_F(OverlaySplit, AScriptWithoutEntryStartsAtTheResetVector) {
  compile_steps();
  use_paged("*(.text*)", false);
  must("grep -v ENTRY $SOURCE/tests/overlay/programs/board.ld >board.ld && " + gcc() +
       " -B$BUILD/libexec/piggy --specs=nosys.specs -nostartfiles -T board.ld board.o program.o "
       "-Wl,--gc-sections,--overlay-split=.paged:3K -o firmware.elf");
  boot(kResult);
}

TEST_F(OverlaySplit, MistakesAreExplained) {
  compile_steps();
  const auto refusal = [&](const std::string& options) { return link("-Wl," + options, 1); };
  EXPECT_THAT(refusal("--overlay-split=.paged"), HasSubstr("write --overlay-split=.paged:48K"));
  EXPECT_THAT(refusal("--overlay-split=.paged:lots"), HasSubstr("\"lots\" is not a size"));
  EXPECT_THAT(
      refusal("--overlay-split=.page:4K"),
      HasSubstr(
          "no output section .page has anything in it\nhelp: code is in .start, .paged or .text"));
  EXPECT_THAT(refusal("--overlay-split=.text:4K"),
              HasSubstr(".text has no load address of its own"));
  EXPECT_THAT(refusal("--overlay-profile=profile"), HasSubstr("needs --overlay-manager"));
  EXPECT_THAT(refusal("--overlay-script=out.ld"), HasSubstr("needs --overlay-split"));

  compile(std::string(kSteps) +
          "__attribute__((section(\".text.big\"))) int main(void) { __asm__(\"b.w 1f\\n.space "
          "7000\\n1:\"); return run(); }");
  EXPECT_THAT(link("-Wl,--overlay-split=.paged:8K"),
              HasSubstr("note: program.o has 13 functions in one section, which cannot be "
                        "split\nhelp: compile with -ffunction-sections"));
}

}  // namespace
}  // namespace piggy::test
