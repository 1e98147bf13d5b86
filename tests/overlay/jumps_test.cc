// Programs that nest deep, unwind their own stacks, or call code that the linker cannot see.
#include <fmt/core.h>

#include "overlay/firmware.h"

namespace piggy::test {
namespace {

class OverlayJumps : public Firmware {
 protected:
  void survives() {
    const std::string printed = boot();
    EXPECT_THAT(printed, HasSubstr("longjmp 47850\nbuiltin 50850\nown 53850\nresident 113700\n"));
    EXPECT_EQ(printed, boot_flat());
  }
  bool looks_calls_up() const {
    return must("arm-none-eabi-nm firmware.elf").find("overlay_translate") != std::string::npos;
  }
};

TEST_F(OverlayJumps, NeedNoMacroOnAnyCore) {
  for (const auto& [core, flags] : {std::pair("m0", "-Os"),
                                    {"m0", "-O2 -mpure-code"},
                                    {"m3", "-O0"},
                                    {"m3", "-O2 -mlong-calls"},
                                    {"m4f", "-O2 -fpic"},
                                    {"a_arm", "-O2"},
                                    {"r_arm", "-O0 -fpic"},
                                    {"r_thumb", "-Os"}}) {
    SCOPED_TRACE(fmt::format("{} {}", core, flags));
    use_core(core);
    compile("jumps.c", flags);
    EXPECT_EQ(link(), "");
    EXPECT_FALSE(looks_calls_up());
    survives();
  }
}

// Its __builtin_setjmp works out the address to come back to, with no relocation.
TEST_F(OverlayJumps, NeedNoMacroWithClang) {
  for (const auto& [core, target] :
       {std::pair("m0", "thumbv6m"), {"m3", "thumbv7m"}, {"r_arm", "armv7r"}}) {
    SCOPED_TRACE(core);
    use_core(core);
    compile("jumps.c");
    must(
        fmt::format("clang --target={}-none-eabi -mfloat-abi=soft -fshort-enums -O2 -isystem "
                    "/usr/include/newlib -c $SOURCE/tests/overlay/programs/jumps.c -o program.o",
                    target));
    link();
    survives();
  }
}

TEST_F(OverlayJumps, ACallThroughAPointerThatCannotBeDivertedIsLookedUp) {
  for (const auto& [core, options] : {std::pair("m0", ""),
                                      {"m3", ""},
                                      {"m3", ",--overlay-depth=4"},
                                      {"a_thumb", ",--compress-overlays=lz4"}}) {
    SCOPED_TRACE(core);
    use_core(core);
    compile("jumps.c", "-O2 -DFAR -fno-toplevel-reorder");
    EXPECT_EQ(link(std::string("-Wl,--overlay-manager") + options), "");
    EXPECT_TRUE(looks_calls_up());
    survives();
  }
}

// The linker knows nothing of `rom` but its address: it is data, and is called through a pointer.
TEST_F(OverlayJumps, CodeOutsideTheLinkMayCallBackIntoARival) {
  use_windows({{"a", "b"}});
  compile(R"(
      typedef int (*function)(int);
      // push {r4, lr}; blx r1; adds r0, #100; pop {r4, pc}
      static const unsigned short rom[] = {0xb510, 0x4788, 0x3064, 0xbd10};
      int (*volatile apply)(int, function);
      IN(b) int in_b(int x) { return x * 7; }
      IN(a) int in_a(int x) { return apply(x, in_b) + 1; }
      int main(void) { apply = (void*)((char*)rom + 1); return in_a(3); })");
  EXPECT_EQ(link(), "");
  boot(122);
}

TEST_F(OverlayJumps, OnlyACallThatCanEvictItsCallerGetsAStub) {
  use_windows({{"a", "b"}, {"d"}});
  compile(R"(
      #include <stdlib.h>
      volatile int x;
      IN(b) int in_b(void) { return x; }
      IN(d) int alone(void) { return in_b() + 1; }
      IN(a) int beside(void) { return x + 1; }
      RESIDENT int leaf(void) { return x + 2; }
      RESIDENT __attribute__((noreturn)) void fail(void) { exit(in_b()); }
      IN(a) int quiet(void) { if (x) fail(); return beside() + leaf(); }
      IN(a) int loud(void) { return alone() + 1; }
      int main(void) { return quiet() + loud(); })");
  EXPECT_EQ(link(), "");
  EXPECT_EQ(must("arm-none-eabi-nm firmware.elf | grep -o '__[a-z]*_overlay_call[0-9]*$'"),
            "__loud_overlay_call\n");
  boot(5);
}

TEST_F(OverlayJumps, WhatFollowsACallMayBeAnInstructionWrittenAsANumber) {
  use_windows({{"a", "b"}});
  compile(R"(
      IN(b) int in_b(void) { __asm__(".rept 9\nmovs r1, #0\n.endr" : : : "r1"); return 4; }
      IN(a) __attribute__((naked)) int in_a(void) {
        __asm__("push {r4, lr}\nbl in_b\n.short 0x3003\npop {r4, pc}");  // adds r0, #3
      }
      int main(void) { return in_a(); })");
  link();
  boot(7);
}

TEST_F(OverlayJumps, AnOverlayThatAJumpHasLeftIsWipedAfterItsNextCall) {
  use_windows({{"a", "b"}});
  compile(R"(
      #include <piggy/overlay.h>
      #include <setjmp.h>
      PIGGY_DECLARE_OVERLAY(ova);
      PIGGY_DECLARE_OVERLAY(ovb);
      static jmp_buf buffer;
      IN(b) int in_b(int x) { if (x) longjmp(buffer, 1); return 20; }
      IN(a) int in_a(int x) { return in_b(x); }
      int main(void) {
        const int result = in_a(!setjmp(buffer));
        return result + piggy_overlay_load(PIGGY_OVERLAY(ova)) + piggy_overlay_load(PIGGY_OVERLAY(ovb));
      })");
  link("-Wl,--overlay-manager,--overlay-wipe=.ov.a,--overlay-wipe=.ov.b");
  boot(28);  // PIGGY_OVERLAY_WIPED is 4
}

TEST_F(OverlayJumps, AnAddressThatIsTakenFromThePcGetsAWarning) {
  compile(R"(
      void* volatile kept;
      IN(b) void in_b(void) { kept = 0; }
      IN(a) void in_a(void) { void* here; __asm__("adr %0, 1f\n.balign 4\n1: nop" : "=l"(here)); kept = here; }
      int main(void) { in_a(); in_b(); return 0; })");
  EXPECT_THAT(link(), HasSubstr("warning: in_a takes an address in overlay .ov.a from the PC"));
}

}  // namespace
}  // namespace piggy::test
