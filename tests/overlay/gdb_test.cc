// share/overlays.gdb.py, in batch sessions against QEMU.
#include "overlay/firmware.h"

namespace piggy::test {
namespace {

using testing::MatchesRegex;

// in_a and in_b start at one address, are in one file, and have frames of different sizes.
constexpr std::string_view kProgram = R"(volatile int one = 1;
IN(b) int in_b(int b_argument) {
  volatile int room[20];
  room[b_argument] = 7;
  return room[b_argument] + one;
}
RESIDENT int between(int n) { return in_b(n + 1) + 1; }
int (*volatile pointer)(int) = between;
IN(a) int in_a(int a_argument) {
  volatile int a_local = a_argument + 40;
  int first = in_b(a_argument);
  int second = pointer(a_argument);
  return first + second + a_local;
}
int main(void) {
  int sum = in_a(one);
  sum += in_a(one + 10);
  return sum;
}
)";

class GdbSession : public Firmware {
 protected:
  // Each frame as "function line", and what else starts with one of a few words.
  std::string frames_of(const std::string& commands) const {
    write("commands", commands);
    return debug("-x $SOURCE/share/overlays.gdb.py -x commands",
                 R"(| sed -nE 's/^#[0-9]+ +(0x\w+ in )?(\S+) .*:([0-9]+)$/\2 \3/p; )"
                 R"(/^(#|\$|\.ov|Value|Python|Backtrace|Warning|Cannot|Error)/p')");
  }
};

// The file is kProgram for Cortex-M3 at -O0, with the manager that kept its own return stack.
TEST_F(GdbSession, FollowsAProgramThatHasASideStack) {
  must("cp $SOURCE/tests/data/side-stack.elf firmware.elf");
  EXPECT_THAT(frames_of("break program.c:4\ncontinue\nbt\nfinish\nprint a_local\n"
                        "continue\nbt\ninfo overlays\n"
                        "delete\nbreak *piggy_overlay_sync\ncontinue\nbt\n"),
              MatchesRegex("in_b 4\nin_a 11\nmain 16\n"
                           "Value returned is .1 = 8\nin_a 11\n.2 = 41\n"
                           "in_b 4\nbetween 7\nin_a 12\nmain 16\n"
                           ".ov.a [^\n]* - +2 loads\n.ov.b [^\n]* loaded +2 loads\n"
                           "(#[^\n]*\n)+between 7\nin_a 12\nmain 16\n"));
}

TEST_F(GdbSession, UnwindsAndFinishesAnOverlayThatIsWipedAfterUse) {
  compile(std::string(kProgram), "-O0");
  link("-Wl,--overlay-manager,--overlay-wipe=.ov.b");
  EXPECT_EQ(frames_of("break program.c:4\ncontinue\nbt\nfinish\nprint a_local\n"),
            "in_b 4\nin_a 11\nmain 16\nValue returned is $1 = 8\nin_a 11\n$2 = 41\n");
}

class OverlayDebugging
    : public GdbSession,
      public testing::WithParamInterface<std::tuple<const char*, const char*, const char*>> {
 protected:
  std::string session(const std::string& commands) {
    const auto [core, optimisation, options] = GetParam();
    use_core(core);
    compile(std::string(kProgram), optimisation);
    link(std::string("-Wl,--overlay-manager,--overlay-counters") + options);
    return frames_of(commands);
  }
};

TEST_P(OverlayDebugging, StopsInTheRightOverlayAndSeesTheEvictedCaller) {
  EXPECT_THAT(session("break program.c:4\ncontinue\nbt\nprint b_argument\n"
                      "continue\nbt\nprint b_argument\ninfo overlays\n"
                      "frame function in_a\nprint a_local\n"),
              MatchesRegex("in_b 4\nin_a 11\nmain 16\n.1 = 1\n"
                           "in_b 4\nbetween 7\nin_a 12\nmain 16\n.2 = 2\n"
                           ".ov.a [^\n]* - +2 loads\n.ov.b [^\n]* loaded +2 loads\n"
                           "in_a 12\n.3 = 41\n"));
}

TEST_P(OverlayDebugging, KeepsBreakpointsInTwoOverlaysAtOneAddressApart) {
  EXPECT_EQ(session("break *in_a\nbreak *in_b\ncontinue\nbt 1\ncontinue\nbt 1\ncontinue\nbt 1\n"
                    "continue\nbt 1\nprint $r0\n"),
            "in_a 9\nin_b 2\nin_b 2\nin_a 9\n$1 = 11\n");
}

TEST_P(OverlayDebugging, StepsOverACallThatEvicts) {
  EXPECT_EQ(session("break program.c:11 if a_local == 51\ncontinue\nnext\nbt\nprint a_local\n"),
            "in_a 12\nmain 17\n$1 = 51\n");
}

TEST_P(OverlayDebugging, FinishesThroughTheManager) {
  EXPECT_EQ(session("break program.c:4\ncontinue\nfinish\nprint a_local\n"),
            "Value returned is $1 = 8\nin_a 11\n$2 = 41\n");
}

TEST_P(OverlayDebugging, UnwindsFromWithinALoad) {
  const std::string frames = session(
      "break *piggy_overlay_sync\ncontinue\ncontinue\nbt\n"
      "continue\nbt\n");
  EXPECT_THAT(frames, MatchesRegex("(#[^\n]*\n)+in_a 11\nmain 16\n(#[^\n]*\n)+in_a 11\nmain 16\n"));
}

TEST_P(OverlayDebugging, StepsOutOfAnOverlayAndOverACallThroughAPointer) {
  EXPECT_THAT(session("tbreak program.c:4\ncontinue\n"
                      "while !$_caller_is(\"in_a\", 0)\nnext\nend\n"
                      "tbreak program.c:12\ncontinue\nnext\nbt\nprint a_local\n"),
              MatchesRegex("in_a 11\nin_a 13\nmain 16\n.1 = 41\n"));
}

// No call on the way to a function that never returns has a stub.
TEST_P(OverlayDebugging, FindsCallersThatAreEvictedForGood) {
  use_core(std::get<0>(GetParam()));
  compile(R"(volatile int one = 1;
    IN(c) _Noreturn void in_c(void) { for (;;) ++one; }
    IN(b) _Noreturn void in_b(void) { in_c(); }
    RESIDENT void check(void) { if (one) in_b(); }
    IN(a) int in_a(void) { check(); return one; }
    int main(void) { return in_a() + 1; }
  )",
          "-O1");
  link();
  EXPECT_EQ(frames_of("break in_c\ncontinue\nbt\n"), "in_c 2\nin_b 3\ncheck 4\nin_a 5\nmain 6\n");
}

INSTANTIATE_TEST_SUITE_P(Builds, OverlayDebugging,
                         testing::Values(std::tuple("m3", "-O0", ""),
                                         std::tuple("m0", "-Og", ",--compress-overlays=lz4"),
                                         std::tuple("a_arm", "-O1", "")),
                         [](const auto& each) { return std::get<0>(each.param); });

}  // namespace
}  // namespace piggy::test
