// Schedulers, and interrupts during loads. With -icount, ticks fall on the same instructions in
// every run.
#include <fmt/core.h>

#include "overlay/firmware.h"

namespace piggy::test {
namespace {

using OverlayThreads = Firmware;

constexpr const char* kTimed = "-icount 5 -kernel firmware.elf";

TEST_F(OverlayThreads, TheFreeRtosHeaderCoversEveryTask) {
  for (const auto& [core, options] :
       {std::pair("m0", ""), {"m3", ""}, {"m3", ",--compress-overlays=lz4,--gc-sections"}}) {
    use_core(core);
    compile("tasks.c", "-O2 -DTELLS");
    EXPECT_EQ(link(std::string("-Wl,--overlay-manager") + options), "");
    EXPECT_EQ(boot(0, "-icount 7 -kernel firmware.elf"),
              "350 steps, 62 primes, ticks during loads\n")
        << core << options;
  }
}

TEST_F(OverlayThreads, TasksMayMakeCallsThatAreLookedUpAndMayBeSplit) {
  for (const char* core : {"m0", "m3"}) {
    use_core(core);
    compile("tasks.c", "-O2 -DTELLS -DFAR -fno-toplevel-reorder");
    link();
    EXPECT_THAT(must("arm-none-eabi-nm firmware.elf"), HasSubstr("translate_noting"));
    EXPECT_THAT(boot(0, kTimed), testing::StartsWith("350 steps, 62 primes")) << core;
  }
  compile("tasks.c", "-O2 -DTELLS -ffunction-sections");
  for (const bool is_copied : {true, false}) {
    use_paged("program.o(.text* .ov.*)", is_copied);
    EXPECT_EQ(link("-Wl,--overlay-split=.paged:2000"), "");
    EXPECT_THAT(boot(0, kTimed), testing::StartsWith("350 steps, 62 primes"));
  }
}

TEST_F(OverlayThreads, ASchedulerThatTellsNothingGetsAWarning) {
  compile("tasks.c");
  EXPECT_EQ(link(),
            "warning: vTaskSwitchContext switches threads, but the overlay manager is not told, so "
            "a thread may resume in an overlay that another has evicted\n"
            "help: add #include <piggy/freertos.h> to FreeRTOSConfig.h\n");
  // One that piggy knows only by what it does.
  must("arm-none-eabi-objcopy --redefine-sym vTaskSwitchContext=choose program.o");
  EXPECT_THAT(link(), HasSubstr("warning: interrupt switches threads"));
  EXPECT_THAT(
      must("cd $SOURCE/examples && sed '/  piggy_overlay_switch/d' overlay-threads/scheduler.c | "
           "arm-none-eabi-gcc -B$BUILD/libexec/piggy -O2 -mcpu=cortex-m3 -nostartfiles "
           "-Ioverlay-classic -Ioverlay-threads overlay-threads/main.c overlay-classic/board.c -xc "
           "- "
           "-T overlay-classic/classic.ld -Wl,--overlay-manager -o $OLDPWD/firmware.elf 2>&1"),
      HasSubstr("warning: sys_tick switches threads"));
}

TEST_F(OverlayThreads, TheHeaderWithoutItsKernelIsAnError) {
  compile("#include <piggy/freertos.h>\nint main(void) { return 0; }");
  EXPECT_THAT(link("-Wl,--overlay-manager", 1),
              HasSubstr("piggy/freertos.h is included, but nothing defines vTaskSwitchContext"));
}

TEST_F(OverlayThreads, ASwitchDoesNotBringBackAnOverlayThatTheThreadHasLeft) {
  use_windows({{"a", "b"}});
  for (const char* core : {"m0", "m3", "r_arm"}) {
    use_core(core);
    compile(R"(
        #include <piggy/overlay.h>
        PIGGY_DECLARE_OVERLAY(ova);
        static struct piggy_overlay_context other;
        static volatile int one = 1;
        IN(a) int in_a(void) { return one; }
        IN(b) int in_b(void) { return one * 2; }
        int main(void) {
          int sum = in_a();
          piggy_overlay_switch(&other);
          sum += in_b();
          piggy_overlay_switch(0);
          return sum + 10 * piggy_overlay_load_count(PIGGY_OVERLAY(ova));
        })");
    link();
    boot(13);
  }
}

// Only in the midst of a load is neither overlay there.
TEST_F(OverlayThreads, InterruptsStayEnabledDuringALoadUnlessAHandlerMayLoad) {
  use_windows({{"a", "b"}, {"d"}});
  compile(R"(
      #include <piggy/overlay.h>
      #define TIMER ((volatile unsigned*)0xe000e010)
      PIGGY_DECLARE_OVERLAY(ova);
      PIGGY_DECLARE_OVERLAY(ovb);
      static volatile int in_a_load;
      void interrupt(void) {
        in_a_load |= !piggy_overlay_is_loaded(PIGGY_OVERLAY(ova)) &&
                     !piggy_overlay_is_loaded(PIGGY_OVERLAY(ovb));
      }
      IN(a) void in_a(void) { __asm__ volatile("b 1f\n.space 1000\n1:"); }
      IN(b) void in_b(void) { __asm__ volatile("b 1f\n.space 1000\n1:"); }
      IN(d) void in_d(void) { in_a(); }
      int main(void) {
        in_d();
        TIMER[1] = 150;
        TIMER[0] = 7;
        for (int i = 0; i < 20; ++i) in_a(), in_b();
        return in_a_load;
      })");
  link();
  boot(1, kTimed);
  link("-Wl,--overlay-manager,--overlay-pin=.ov.d");
  boot(0, kTimed);
}

}  // namespace
}  // namespace piggy::test
