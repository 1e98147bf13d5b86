// Programs must print the same with overlays as without.
#include <fmt/core.h>

#include <algorithm>

#include "elf/reader.h"
#include "overlay/firmware.h"

namespace piggy::test {
namespace {

class OverlayCalls : public Firmware,
                     public testing::WithParamInterface<std::tuple<std::string, std::string>> {};

TEST_P(OverlayCalls, EveryShapeWorks) {
  use_core(std::get<0>(GetParam()));
  compile("calls.c", "-" + std::get<1>(GetParam()));
  EXPECT_EQ(link(), "");
  const std::string printed = boot();
  EXPECT_EQ(printed, boot_flat());
  EXPECT_THAT(printed, HasSubstr("equal pointers 1\n"));
  EXPECT_THAT(printed, HasSubstr("switch "));
}

INSTANTIATE_TEST_SUITE_P(Cores, OverlayCalls,
                         testing::Combine(testing::ValuesIn(core_names()),
                                          testing::Values("O0", "O2", "Os")),
                         [](const auto& each) {
                           return std::get<0>(each.param) + "_" + std::get<1>(each.param);
                         });

using OverlayPrograms = Firmware;

TEST_F(OverlayPrograms, FloatingPointRegistersSurviveAHookThatUsesThem) {
  for (const char* core : {"m4f", "a_arm"}) {
    use_core(core);
    compile("calls.c", "-O2 -DHOOK_USES_FLOATS");
    link();
    EXPECT_EQ(boot(), boot_flat()) << core;
  }
}

TEST_F(OverlayPrograms, OtherWaysToMakeAnAddressLeadToTheVeneerToo) {
  for (const auto& [core, flags] : {std::pair("m3", "-O2 -mlong-calls"),
                                    {"m3", "-O2 -mpure-code"},
                                    {"m0", "-Os -mpure-code"},
                                    {"m3", "-O2 -fpic"},
                                    {"a_arm", "-O2 -fpic"},
                                    {"a_arm", "-O0 -fpie"}}) {
    use_core(core);
    compile("calls.c", flags);
    link("-Wl,--overlay-manager,--gc-sections,--emit-relocs");
    EXPECT_EQ(boot(), boot_flat()) << core << " " << flags;
  }
}

TEST_F(OverlayPrograms, SurviveLinkTimeOptimisationFoldingAndErrataFixes) {
  compile("calls.c");
  const std::string expected = boot_flat();
  for (const auto& [compiling, linking] :
       {std::pair("-O2 -flto -DHOOK_USES_FLOATS", "-flto -Wl,--compress-overlays"),
        {"-O2 -ffunction-sections", "-Wl,--icf=safe,--compress-overlays"},
        {"-O2", "-Wl,--fix-stm32l4xx-629360=all,--compress-overlays"}}) {
    use_core("m4f");
    compile("calls.c", compiling);
    link(fmt::format("-Wl,--overlay-manager,--gc-sections,--fatal-warnings {}", linking));
    EXPECT_EQ(boot(), expected) << linking;
    EXPECT_THAT(must("arm-none-eabi-objdump -t firmware.elf"), HasSubstr("F .ov.b")) << linking;
  }
}

TEST_F(OverlayPrograms, AWindowMayBeWrittenInAnyWay) {
  compile("calls.c");
  const std::string expected = boot_flat();
  // Members that forbid cross references, at odd load addresses.
  write("overlays.ld",
        "OVERLAY : NOCROSSREFS { .a { *(.ov.a) BYTE(1) } .b { *(.ov.b) BYTE(1) }"
        ".c { *(.ov.c .ov.d .ov.e) . = ALIGN(8); } } >RAM AT>FLASH");
  EXPECT_EQ(link(), "");
  EXPECT_EQ(boot(), expected);
  // Plain sections, of which .c overlaps only the ends of the others.
  write("overlays.ld",
        ".a 0x20080000 : AT(0x30000) { *(.ov.a) } .b ADDR(.a) : AT(0x31000) { *(.ov.b) }"
        ".c ADDR(.a) + 0x80 : AT(0x32000) { *(.ov.c .ov.d .ov.e) }");
  link();
  EXPECT_EQ(boot(), expected);
}

// It refers to a static ARM function by its section and an offset.
TEST_F(OverlayPrograms, ClangsObjectsWork) {
  use_core("r_arm");
  compile("calls.c");
  must(
      "clang --target=armv7r-none-eabi -marm -mfloat-abi=soft -fshort-enums -mno-movt -O2 "
      "-isystem /usr/include/newlib -c $SOURCE/tests/overlay/programs/calls.c -o program.o");
  link();
  EXPECT_EQ(boot(), boot_flat());
}

// At -Oz it moves the common end of these functions, with their pop, into one of its own.
TEST_F(OverlayPrograms, ClangsOutlinedFunctionsWork) {
  compile(R"(
      volatile int x, y;
      IN(b) int in_b(int n) { return n + x; }
      #define END x = x * y + 3; y = y * x + 5; x += in_b(x); y ^= x; return x + y
      RESIDENT int in_a1(void) { x = in_b(1); END; }
      RESIDENT int in_a2(void) { y = in_b(2); END; }
      RESIDENT int in_a3(void) { y = in_b(x) + 1; END; }
      int main(void) { __builtin_printf("%d\n", in_a1() + in_a2() + in_a3()); return 0; })");
  must(
      "clang --target=thumbv7m-none-eabi -fshort-enums -Oz -ffunction-sections -c program.c && "
      "arm-none-eabi-objdump -dr program.o | grep -P 'JUMP24\\tOUTLINED'");
  const auto put_in_b = [&](const std::string& sections) {
    write("overlays.ld",
          "OVERLAY : { .a { *(.text.in_a*) } .b { *(" + sections + ") } } >RAM AT>FLASH");
  };
  put_in_b(".ov.b");
  link();
  EXPECT_EQ(boot(), boot_flat());
  put_in_b(".ov.b .text.OUTLINED*");
  EXPECT_THAT(link("-Wl,--overlay-manager", 1), HasSubstr("compile program.o with -mno-outline"));
}

TEST_F(OverlayPrograms, AScriptsNameForAFunctionLeadsToTheSameVeneer) {
  compile(R"(
      IN(a) int in_a(int x) { return x + 1; }
      int alias(int);
      int (*volatile pointer)(int) = alias;
      int main(void) { return alias(1) + (pointer == in_a); })");
  link("-Wl,--overlay-manager,--defsym=alias=in_a");
  boot(3);
}

TEST_F(OverlayPrograms, NewlibRunsFromAWindowOfAThirdOfItsSize) {
  libc_ = "";
  compile("library.c");
  // Constants stay resident: these functions hand each other pointers to them.
  write("overlays.ld", R"(
      OVERLAY : {
        .printf { *libc.a:*-vfprintf.o(.text*) }
        .sprintf { *libc.a:*-svfprintf.o(.text*) }
        .dtoa { *libc.a:*dtoa.o(.text*) *libc.a:*mprec.o(.text*) }
        .strtod { *libc.a:*strtod.o(.text*) *libc.a:*gdtoa-*.o(.text*) }
        .stdio { *libc.a:*vfiprintf.o(.text*) *libc.a:*fflush.o(.text*) *libc.a:*fvwrite.o(.text*) }
        .trig { *libm.a:*rem_pio2.o(.text*) *libm.a:*k_*.o(.text*) *libm.a:*s_sin.o(.text*) }
        .power { *libm.a:*pow.o(.text*) *libm.a:*exp.o(.text*) *libm.a:*log.o(.text*) }
        .gamma { *libm.a:*gamma*.o(.text*) *libm.a:*erf.o(.text*) }
        .math { *libm.a:(.text*) }
      } >RAM AT>FLASH)");
  link("-Wl,--overlay-manager,--compress-overlays");
  const std::string printed = boot();
  EXPECT_THAT(printed, HasSubstr("2.117000016613e+00"));
  EXPECT_EQ(printed, boot_flat());

  const Bytes file = read("firmware.elf");
  uint64_t window = 0, total = 0;
  for (const elf::Section& section : elf::read_elf(file).sections) {
    if (section.address != 0x20000000) continue;
    window = std::max(window, section.size);
    total += section.size;
  }
  EXPECT_GT(total, 20000);
  EXPECT_LE(window * 3, total);
  RecordProperty("window", window);
  RecordProperty("library", total);
}

std::string example(const Scratch& scratch, const std::string& name, const std::string& more = "") {
  const Outcome outcome = scratch.run(fmt::format(
      "timeout 100 make -s -C $SOURCE/examples/overlay-{} run PIGGY=$BUILD/libexec/piggy "
      "OUT=$PWD {} 2>&1",
      name, more));
  EXPECT_EQ(outcome.status, 0);
  return outcome.out;
}

TEST_F(OverlayPrograms, TheExamplesRun) {
  const std::string four = "test 1\ntest 2\ntest 3\ntest 4\n";
  EXPECT_EQ(example(*this, "classic"), four + four);
  EXPECT_EQ(example(*this, "automatic"), four);
}

// With -icount, each period puts the switches at other instructions, the same in every run.
TEST_F(OverlayPrograms, ThreadsMayBePreemptedAnywhere) {
  const std::string right = "77031 takes 350 steps; there are 168 primes below 1000\n";
  EXPECT_EQ(example(*this, "threads"), right);
  for (const char* core : {"m3", "m7"}) {
    for (const int period : {307, 331, 389, 421}) {
      must(
          fmt::format("cd $SOURCE/examples && arm-none-eabi-gcc -B$BUILD/libexec/piggy -O2 "
                      "-mcpu=cortex-{} -nostartfiles -DCYCLES_PER_TICK={} -Ioverlay-classic "
                      "overlay-threads/*.c overlay-classic/board.c -T overlay-classic/classic.ld "
                      "-Wl,--overlay-manager -o $OLDPWD/firmware.elf",
                      core, period));
      use_core(core);
      EXPECT_EQ(boot(0, "-icount 5 -kernel firmware.elf"), right) << core << " " << period;
    }
  }
}

}  // namespace
}  // namespace piggy::test
