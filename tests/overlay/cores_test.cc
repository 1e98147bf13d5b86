// What the manager must heed of the core: its floating-point unit and its branch protection.
#include <fmt/core.h>

#include <map>
#include <sstream>

#include "overlay/firmware.h"

namespace piggy::test {
namespace {

class OverlayFloats : public Firmware {
 protected:
  // programs/floats.c ends with the number of the step that fails, or 99 for a fault.
  void passes(const std::string& core, const std::string& flags) {
    SCOPED_TRACE(core + " " + flags);
    use_core(core);
    EXPECT_EQ(must(fmt::format("{} -O2 -B$BUILD/libexec/piggy -nostdlib -Wl,--overlay-manager {} "
                               "-T $SOURCE/tests/overlay/programs/board.ld "
                               "$SOURCE/tests/overlay/programs/floats.c -o firmware.elf 2>&1",
                               gcc(), flags)),
              "");
    boot();
  }
  std::string savers() const {
    return must("arm-none-eabi-nm firmware.elf | sed -n 's/.*__piggy_overlay_save_//p' | xargs");
  }
};

TEST_F(OverlayFloats, AreLeftAloneIfNoHookThatReturnsUsesThem) {
  for (const char* core : {"m4f", "a_arm", "r_thumb"}) {
    passes(core, "");
    EXPECT_EQ(savers(), "\n");
    passes(core, "-DHOOKS -DUNPRIVILEGED=0");
    EXPECT_EQ(savers(), "\n");
  }
}

TEST_F(OverlayFloats, AreSavedOnlyWhileTheUnitIsOn) {
  for (const auto& [core, saver] : {std::pair("m4f", "d16 if_on\n"),
                                    {"m55_integer", "d16 if_on mve\n"},
                                    {"a_arm", "d16 d32 if_on\n"},
                                    {"r_thumb", "d16 if_on\n"}}) {
    passes(core, "-DHOOKS -DSPOILS=spoil_registers");
    EXPECT_EQ(savers(), saver);
    passes(core, "-DHOOKS -DSPOILS=spoiler -DUNPRIVILEGED=1");
  }
}

TEST_F(OverlayFloats, SurviveAHookThatTheScriptNames) {
  passes("m4f", "-DHOOKS -DSPOILS=spoil_registers -DSYNC=own -Wl,--defsym=piggy_overlay_sync=own");
}

// The scheduler hands a thread its registers when it first touches them, here within the hook.
TEST_F(OverlayFloats, SurviveASchedulerThatSwitchesThemLazily) {
  use_core("r_thumb");
  compile(R"(
      #include <piggy/overlay.h>
      __attribute__((naked, target("arm"))) void turn_on(void) {
        __asm__("mov sp, #0x40000000\nvmsr fpexc, sp\nsubs pc, lr, #2");
      }
      void piggy_overlay_sync(void* start, size_t size) { __asm__("vmov s0, %0" : : "r"(0) : "s0"); }
      IN(a) int whole(float x) { return x; }
      __attribute__((naked)) int preempted(float x) { __asm__("movs r0, #0\nvmsr fpexc, r0\nb whole"); }
      int main(void) {
        piggy_overlay_switch(0);
        *(volatile unsigned*)4 = 0xea000000 | ((unsigned)turn_on - 12) / 4;  // the undefined vector
        return preempted(42.5f);
      })",
          "-O2 -fno-delete-null-pointer-checks");
  link();
  boot(42);
}

// QEMU takes BTI for a NOP, so the rule is applied to its list of the instructions that have run.
class OverlayBranchProtection : public Firmware {
 protected:
  static bool needs_landing_pad(uint32_t code) {
    const bool is_blx = (code & 0xffffff87) == 0x4780;
    const bool is_bx = (code & 0xffffff87) == 0x4700 && code != 0x4770;  // but for bx lr
    const bool loads_pc = (code & 0xff70f000) == 0xf850f000 || (code & 0xfe508000) == 0xe8108000;
    const bool pops = code >> 16 == 0xe8bd || code == 0xf85dfb04;
    return is_blx || is_bx || (loads_pc && !pops);
  }

  // The functions that an indirect branch has entered, and whether always at a BTI or a PACBTI.
  std::map<std::string, bool> landings() const {
    std::map<std::string, bool> landings;
    std::map<uint32_t, uint32_t> code_at;
    bool must_land = false;
    std::istringstream lines(must("cat trace"));
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("0x")) {  // 0x00000040:  f3af 800f  nop.w
        std::string digits = line.substr(13, 9);
        std::erase(digits, ' ');
        code_at[std::stoul(line, nullptr, 16)] = std::stoul(digits, nullptr, 16);
      } else if (line.starts_with("Trace")) {  // Trace 0: 0x7f00 [00800408/00000040/...] main
        const uint32_t code = code_at.at(std::stoul(line.substr(line.find('/') + 1), nullptr, 16));
        if (must_land) {
          landings.try_emplace(line.substr(line.find("] ") + 2), true).first->second &=
              code == 0xf3af800f || code == 0xf3af800d;
        }
        must_land = needs_landing_pad(code);
      }
    }
    return landings;
  }
};

TEST_F(OverlayBranchProtection, EveryIndirectBranchHasALandingPad) {
  use_core("m55_integer");
  compile("protected.c");
  must(
      "clang --target=thumbv8.1m.main-none-eabi -mfloat-abi=hard -fshort-enums -ffreestanding -O2 "
      "-mbranch-protection=standard -I$SOURCE/include "
      "-c $SOURCE/tests/overlay/programs/protected.c -o program.o");
  link("-Wl,--overlay-manager,--overlay-wipe=.ov.d,--compress-overlays=lz4,--overlay-checksum");
  boot(28, "-singlestep -d in_asm,exec,nochain -D trace -kernel firmware.elf");
  using testing::Pair;
  EXPECT_THAT(landings(),
              testing::AllOf(testing::Each(Pair(testing::_, true)),
                             testing::IsSupersetOf({Pair("__once_overlay_veneer", true),
                                                    Pair("__in_a_overlay_call", true),
                                                    Pair("__piggy_overlay_unpack_lz4", true),
                                                    Pair("piggy_overlay_load", true)})));
}

}  // namespace
}  // namespace piggy::test
