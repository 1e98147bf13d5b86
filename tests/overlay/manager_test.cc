// The manager on the device: by name, its hooks and faults, interrupts and caches.
#include <fmt/core.h>

#include "overlay/firmware.h"

namespace piggy::test {
namespace {

using testing::EndsWith;

class OverlayManager : public Firmware {
 protected:
  std::string hooks(const std::string& name, const std::string& options = "") {
    compile("hooks.c", "-O2 -DCASE=" + name);
    link("-Wl,--overlay-manager" + options);
    return boot();
  }
};

TEST_F(OverlayManager, LoadsPinsAndWipesByNameWithOrWithoutAutomaticCalls) {
  for (const char* core : {"m0", "m3", "r_arm"}) {
    use_core(core);
    compile("by_name.c");
    for (const char* options : {"", "-Wl,--overlay-manager"}) {
      EXPECT_EQ(link(options), "");
      EXPECT_EQ(boot(), "done\n") << core << " " << options;
    }
  }
}

TEST_F(OverlayManager, DoesNotCopyWhatIsThere) {
  EXPECT_EQ(hooks("counting"), "315 after 1 load\n316 after 2 and 2\n");
}

TEST_F(OverlayManager, ReadsImagesThatAreNotMappedThroughTheHook) {
  // The hook takes 0x90000000 off, so the test puts the images where that leads.
  must("echo 'MEMORY { SPI : ORIGIN = 0x90100000, LENGTH = 64K }' >>memory.ld");
  use_windows({{"a", "b"}, {"d"}}, "SPI");
  compile("hooks.c", "-O2 -DCASE=reading");
  for (const std::string more : {"", ",--compress-overlays=lz4"}) {
    link("-Wl,--overlay-manager" + more);
    must(
        "arm-none-eabi-objcopy -O binary -j '.ov.*' firmware.elf spi.bin && "
        "arm-none-eabi-objcopy -O binary -R '.ov.*' firmware.elf flash.bin");
    EXPECT_EQ(boot(0, "-kernel flash.bin -device loader,file=spi.bin,addr=0x100000"),
              "107, read by the hook, 0 outside the lock\n");
  }
}

TEST_F(OverlayManager, ReportsAFailedReadAndADamagedImage) {
  EXPECT_EQ(hooks("failed_read"), "load 5\nfault 5 in b\n");
  EXPECT_EQ(hooks("failed_read", ",--compress-overlays=deflate"), "load 5\nfault 5 in b\n");
  EXPECT_EQ(hooks("damage", ",--overlay-checksum"), "load 6, loaded 0\nfault 6 in b\n");
}

TEST_F(OverlayManager, FaultsRatherThanEvictAPinnedOverlay) {
  EXPECT_EQ(hooks("pinning"), "fault 1 in b\n");
}

TEST_F(OverlayManager, BringsBackAnOverlayThatLoadsItsRivalByName) {
  EXPECT_EQ(hooks("load_rival"), "0 0\n");
}

TEST_F(OverlayManager, WipesAnOverlayOnceItsOutermostCallReturns) {
  for (const char* core : {"m0", "m3", "a_arm"}) {
    use_core(core);
    EXPECT_EQ(hooks("once", ",--overlay-wipe=.ov.a"), "38, bits left 0\n7\nfault 4 in a\n") << core;
  }
}

TEST_F(OverlayManager, TheMacrosForLongjmpWork) {
  for (const char* core : {"m0", "m4f", "r_arm"}) {
    use_core(core);
    EXPECT_EQ(hooks("jumping"), "35651 107\n") << core;
  }
}

// in_a runs with the interrupt in its midst. The handler calls through a pointer, unseen by the
// linker.
constexpr std::string_view kInterrupting = R"(
    #include <piggy/overlay.h>
    #include <stdio.h>
    #include <stdlib.h>
    static volatile int count;
    IN(d) void in_d(void) { ++count; }
    void (*volatile callback)(void) = in_d;
    #if __ARM_ARCH_PROFILE == 'M'
    void interrupt(void) { callback(); }
    RESIDENT void raise(void) { *(volatile int*)0xe000ed04 = 1 << 28; __asm__ volatile("dsb\nisb"); }
    #else
    __attribute__((naked)) void raise(void) {
      __asm__("mov r0, sp\ncps 0x12\nsub r0, #256\nmov sp, r0\nldr r0, =callback\nldr r0, [r0]\nblx r0\n"
              "cps 0x13\nbx lr");
    }
    #endif
    IN(a) int in_a(void) { raise(); raise(); return count + 10; }
    void piggy_overlay_fault(int error, const struct piggy_overlay* overlay) {
      printf("fault %d\n", error);
      if (RETURNS) return;
      exit(0);
    }
    int main(void) { setbuf(stdout, 0); printf("%d\n", in_a()); return 0; })";

TEST_F(OverlayManager, AHandlerMayLoadOnlyAnOverlayThatIsThenPinned) {
  for (const char* core : {"m0", "m3", "r_thumb"}) {
    use_core(core);
    compile(std::string(kInterrupting), "-O2 -DRETURNS=0");
    link();
    EXPECT_EQ(boot(), "fault 3\n") << core;
    link("-Wl,--overlay-manager,--overlay-pin=.ov.d");
    EXPECT_EQ(boot(), "12\n") << core;
  }
}

TEST_F(OverlayManager, TrapsIfTheFaultHookReturns) {
  compile(std::string(kInterrupting), "-O2 -DRETURNS=1");
  link();
  EXPECT_EQ(boot(3), "fault 3\ntrap\n");
}

TEST_F(OverlayManager, RunsAHandlerThatIsInAPinnedOverlay) {
  compile(R"(
      static volatile int count;
      IN(d) void interrupt(void) { count += 5; }
      IN(a) int in_a(void) { *(volatile int*)0xe000ed04 = 1 << 28; __asm__("dsb\nisb"); return count; }
      int main(void) { return in_a() + in_a(); })");
  EXPECT_EQ(link("-Wl,--overlay-manager,--overlay-pin,ovd"), "");
  boot(15);
}

// With -icount, the ticks fall on the same instructions in every run.
TEST_F(OverlayManager, AHandlerMayComeThroughTheManagerAtAnyInstruction) {
  for (const char* core : {"m0", "m3"}) {
    use_core(core);
    compile(R"(
        #include <stdio.h>
        #define TIMER ((volatile unsigned*)0xe000e010)
        static volatile unsigned ticks;
        IN(d) void count(void) { TIMER[1] = 150 + ++ticks % 97; }
        void (*volatile pointer)(void) = count;
        IN(d) void interrupt(void) { pointer(); __asm__(""); }
        int in_b(int n);
        IN(a) int in_a(int n) { return n < 2 ? n : in_b(n - 1) + in_b(n - 2); }
        IN(b) int in_b(int n) { return n < 2 ? n : in_a(n - 1) + in_a(n - 2); }
        int main(void) {
          pointer();
          TIMER[0] = 7;
          int sum = 0;
          for (int i = 0; i < 3000; ++i) sum += in_a(i % 7);
          TIMER[0] = 0;
          printf("%d %s\n", sum, ticks > 2000 ? "often" : "seldom");
          return 0;
        })");
    link("-Wl,--overlay-manager,--overlay-pin=.ov.d");
    EXPECT_EQ(boot(0, "-icount 4 -kernel firmware.elf"), "8564 often\n") << core;
  }
}

// QEMU has no caches, so GDB steps through the real code, and lists what it would have done to
// them. It says that the Cortex-M7's are on, which QEMU does not let a program make so.
constexpr std::string_view kRecorder = R"(
import re
def name(operand): return operand[1:] if operand[0] == "#" else "$" + operand.replace("ip", "r12")
def value(operand): return int(gdb.parse_and_eval(name(operand))) % 2**32
gdb.execute("break *piggy_overlay_sync")
gdb.execute("continue")
back = value("lr") & ~1
while value("pc") != back:
    text = gdb.selected_frame().architecture().disassemble(value("pc"))[0]["asm"]
    access = re.match(r"(ldr|str)\S*\s+(\w+), \[(r\d+|ip|lr)(?:, (\S+))?\]", text)
    address = access and (value(access[3]) + value(access[4] or "#0")) % 2**32
    if text.startswith(("dsb", "isb")):
        print("op", text[:3])
    elif found := re.match(r"mcr\s+15, 0, (\w+), cr7, (\w+), \{(\d)\}", text):
        print(f"op {found[2]}.{found[3]}={value(found[1]):x}")
    elif access and access[1] == "str" and address >> 12 == 0xe000e:
        print(f"op {address:x}={value(access[2]):x}")
    gdb.execute("stepi", to_string=True)
    if access and access[1] == "ldr" and address == 0xe000ed14:
        gdb.execute(f"set {name(access[2])} |= 3 << 16")
)";

TEST_F(OverlayManager, MaintainsTheCaches) {
  const auto operations = [&](std::string_view core) {
    use_core(core);
    compile(
        "IN(a) int in_a(void) { __asm__(\".rept 40\\nnop.n\\n.endr\"); return 0; }\n"
        "int main(void) { return in_a() + 1; }");
    link();
    write("record.py", kRecorder);
    return debug("-x record.py", "| sed -n 's/^op //p' | xargs");
  };
  EXPECT_EQ(operations("m7"),
            "dsb e000ef64=20000000 e000ef64=20000020 e000ef64=20000040 dsb e000ef50=0 e000ef78=0 "
            "dsb isb\n");
  EXPECT_EQ(operations("a_thumb"),
            "dsb cr11.1=4000000 cr11.1=4000040 dsb cr5.0=0 cr5.6=0 dsb isb\n");
  EXPECT_THAT(operations("r_thumb"), EndsWith("dsb cr5.0=0 cr5.6=0 dsb isb\n"));
  EXPECT_EQ(operations("m3"), "dsb isb\n");
}

}  // namespace
}  // namespace piggy::test
