// share/profile.gdb.py, in batch sessions against QEMU.
#include "overlay/firmware.h"

namespace piggy::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

// in_a and in_b have one address and one size, so only the manager's state tells them apart.
constexpr std::string_view kSpinningProgram = R"(volatile int rounds = 2, stage;
IN(a) void in_a(void) { for (int i = rounds; i != 0; --i) stage = 1; }
IN(b) void in_b(void) { for (int i = rounds; i != 0; --i) stage = 2; }
RESIDENT void between(void) { in_b(); stage = 3; }
RESIDENT void done(void) { stage = 4; }
int main(void) {
  in_a();
  between();
  in_a();
  done();
  return 0;
}
)";

class GdbProfile : public Firmware {
 protected:
  GdbProfile() { compile(std::string(kSpinningProgram), "-O1"); }

  std::string session(const std::string& commands, const std::string& scripts = "") const {
    write("commands", commands);
    return debug(scripts + " -x $SOURCE/share/profile.gdb.py -x commands");
  }

  // Needs no board. Returns what GDB says.
  std::string alone(const std::string& command, int status = 0) const {
    const Outcome outcome =
        run("gdb-multiarch -batch -nx firmware.elf -x $SOURCE/share/profile.gdb.py -ex " +
            shell_quoted(command) + " 2>&1");
    EXPECT_EQ(outcome.status, status) << outcome.out;
    return outcome.out;
  }

  // The program's own functions, each time that the profile comes to one.
  std::string visits(const std::string& file = "profile") const {
    return must("awk '$NF !~ /^_/ {print $NF}' " + file + " | uniq | xargs");
  }
};

TEST_F(GdbProfile, StepsAsQemuTracesUntilTheProgramEnds) {
  write("overlays.ld", ".flat : { *(.ov.*) } >FLASH");
  link("-Wl,--strip-debug");
  EXPECT_THAT(session("break *main\ncontinue\noverlay-profile step profile\nquit\n"),
              HasSubstr("The program has ended.\nWrote profile."));
  boot(0, "-kernel firmware.elf -singlestep -d exec,nochain -D trace");
  const std::string traced = must(R"(sed -nE '/ main$/,$s,.*/(\w{8})/\w+/\w+],0x\1,p' trace)");
  EXPECT_THAT(traced, AllOf(HasSubstr(" in_b\n"), HasSubstr(" _exit\n")));
  EXPECT_EQ(must("cat profile"), traced);
}

TEST_F(GdbProfile, StepsThroughOverlaysWithoutDebugInformation) {
  link("-Wl,--overlay-manager,--strip-debug");
  EXPECT_THAT(session("break *main\ncontinue\noverlay-profile step first 3\n"
                      "break *done\noverlay-profile step 'the rest'\n"),
              AllOf(HasSubstr("Wrote first. Lines: 3,"), HasSubstr("Stopped by breakpoint 2.")));
  EXPECT_EQ(visits("first 'the rest'"), "main in_a main between in_b between main in_a main\n");
}

TEST_F(GdbProfile, StepsToABreakpointInAnOverlayThatIsFollowed) {
  link();
  EXPECT_THAT(session("tbreak *main\ncontinue\ntbreak in_b\noverlay-profile step profile\nbt\n",
                      "-x $SOURCE/share/overlays.gdb.py"),
              ContainsRegex("#0 [^\n]*in_b [^#]*#[^\n]* between "));
  EXPECT_THAT(visits(), testing::StartsWith("main in_a main between"));
}

TEST_F(GdbProfile, SamplesTheLoadedOverlay) {
  link();
  EXPECT_THAT(session("break *between\ncontinue\ndelete\nset rounds = -1\n"
                      "watch stage\ncontinue\ndelete\noverlay-profile sample profile 0.2\n"
                      "set $pc = done\nbreak *done + 2\noverlay-profile sample last 30 0.1\n"),
              AllOf(HasSubstr("Stopped by breakpoint 4."), Not(HasSubstr("SIGINT"))));
  EXPECT_EQ(visits(), "in_b\n");
  EXPECT_EQ(must("cat last"), "");
}

// At this rate, a request to interrupt is under way as the program ends.
TEST_F(GdbProfile, SamplesUntilTheProgramEnds) {
  link();
  EXPECT_THAT(session("overlay-profile sample profile 30 1000\nquit\n"),
              HasSubstr("The program has ended.\nWrote profile."));
}

TEST_F(GdbProfile, ConvertsRawSamples) {
  write("program.s", R"(.thumb; .section .early, "ax"
    .global main; .thumb_func; main: .space 4
    .thumb_func; inner: .space 4; .size inner, 4; .space 4; .size main, 12; .space 4
    .thumb_func; _Z7no_sizev: .space 8
    .section .ov.a, "ax"; .thumb_func; short: .space 8; .size short, 8
    .section .ov.b, "ax"; .thumb_func; long: .space 16; .size long, 16)");
  must(gcc() + " -c program.s && echo '.early 0x1000 : { *(.early) } >FLASH' >>overlays.ld");
  link("-Wl,--strip-debug");
  write("samples",
        "\xef\xbb\xbf"
        "0x1000\r\n 00001005 \r\n\r\n# a remark\r\n0X100A\r\n100c\r\n1016\r\n"
        "20000004\r\n2000000C\r\nFFFFFFFF");
  EXPECT_EQ(alone("overlay-profile convert samples profile"),
            "Wrote profile. Lines: 8, functions: 4, in no function: 2, "
            "in one of several overlays: 1.\n");
  EXPECT_EQ(must("cat profile"),
            "0x00001000 main\n0x00001004 inner\n0x0000100a main\n0x0000100c ?\n"
            "0x00001016 _Z7no_sizev\n0x20000004 ?\n0x2000000c long\n0xfffffffe ?\n");
}

TEST_F(GdbProfile, RefusesMistakesBeforeItWrites) {
  link();
  write("samples", "10\nPC: 12\n");
  EXPECT_EQ(alone("overlay-profile convert samples profile", 1),
            "samples:2: 'PC: 12' is not an address in hex\n");
  EXPECT_EQ(alone("overlay-profile convert samples", 1),
            "Usage: overlay-profile convert SAMPLES FILE\n");
  EXPECT_EQ(alone("overlay-profile sample profile 0", 1), "'0' is not a positive number\n");
  EXPECT_THAT(alone("overlay-profile step profile", 1), HasSubstr("connect to the board first"));
  EXPECT_FALSE(has("profile"));
}

}  // namespace
}  // namespace piggy::test
