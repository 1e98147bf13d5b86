// What the stub tells when a board is in the field: on any port, by any clock, and to the hook.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <regex>

#include "boot/board.h"

namespace piggy::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kImx = "-M mcimx6ul-evk -cpu cortex-a7";
constexpr const char* kVexpress = "-M vexpress-a9 -cpu cortex-a9 -audiodev none,id=a";
// Each instruction takes 8 ns, by every clock of the board.
constexpr const char* kSteadyTime = " -icount shift=3,sleep=off";

class Field : public testing::Test, public BootFolder {
 protected:
  void make_zimage(const std::string& options) const {
    must("piggy zimage kernels/small.Image --text-offset 0x8000 -o zImage --codec lz4 " + options);
  }
  void damage() const {
    Bytes zimage = read("zImage");
    zimage[zimage.size() / 2] ^= 1;
    write("zImage", zimage);
  }
  std::string console(const std::string& until, const std::string& board) const {
    return must(fmt::format("qemu-boot --kernel zImage --until '{}' -- {}", until, board));
  }
  int milliseconds(const std::string& board) const {
    const std::string text = console("MB/s|no timer", board + kSteadyTime);
    std::smatch match;
    EXPECT_TRUE(std::regex_search(text, match, std::regex("bytes in ([0-9]+) ms"))) << text;
    return match.empty() ? 0 : std::stoi(match[1]);
  }
  // It prints a letter for each event, a digit for a cause, and ends the line after a failure.
  void make_telling_hook(const std::string& port) const {
    write("hook.c", fmt::format(R"(
      void hook(int event, void* scratch, int cause) {{
        volatile int* data = (int*){};
        *data = 'A' + event;
        if (event == 2) *data = '0' + cause, *data = '\n';
      }})",
                                port));
    must("arm-none-eabi-gcc -mcpu=arm926ej-s -Os -fPIC -c hook.c");
  }
};

TEST_F(Field, ReportsOnThePortOfAnImx) {
  make_zimage("--report imx:0x2020000");
  EXPECT_THAT(console("MB/s", kImx), HasSubstr("piggy: Cortex-A7"));
}

TEST_F(Field, ReportsOnAPortThatIsDescribedAndRepackKeepsIt) {
  // An Exynos says when it has room, and a PL011 when it has none.
  const std::pair<std::string, std::string> ports[] = {
      {"mmio32:0x13800020,0x13800010,ready=1", "-M smdkc210 -cpu cortex-a9 -smp 2"},
      {"mmio16:0x9000000,0x9000018,busy=5", "-M virt"},
      {"mmio8:0x1c28000,0x1c28014,ready=5", "-M cubieboard -cpu cortex-a8"}};
  for (const auto& [port, board] : ports) {
    make_zimage("--report " + port);
    EXPECT_THAT(run("mv zImage old && piggy repack old --codec lzo -o zImage").err,
                HasSubstr(port));
    EXPECT_THAT(console("ran with", board), HasSubstr("Uncompressing Linux... done")) << port;
  }
}

TEST_F(Field, BootsWhenThePortNeverHasRoom) {
  make_zimage("--report mmio32:0x9000000,0x9000018,ready=5");
  EXPECT_THAT(console("Linux version", "-append console=ttyAMA0"), Not(HasSubstr("Uncompressing")));
}

TEST_F(Field, EveryClockGivesTheSameTime) {
  make_zimage("--report pl011:0x9000000");
  const int by_generic_timer = milliseconds("-M virt");
  ASSERT_GT(by_generic_timer, 50);

  make_zimage("--report pl011:0x10009000 --timer 0x1000005c,24MHz");
  EXPECT_NEAR(milliseconds(kVexpress), by_generic_timer, 2);

  // A loader that has not set the generic timer's rate. QEMU counts a cycle for each nanosecond.
  write("start.S", R"(
        mov     r0, #0
        mcr     p15, 0, r0, c14, c0, 0
        mov     r2, #0
        ldr     pc, =0x44000000)");
  must("clang --target=armv7a-none-eabi -c start.S && llvm-objcopy -O binary start.o start");
  const auto by_cycles = [&](const std::string& options) {
    make_zimage("--report pl011:0x9000000 " + options);
    must("mv zImage loaded && cp start zImage");
    return milliseconds("-device loader,force-raw=on,addr=0x44000000,file=loaded");
  };
  EXPECT_NEAR(by_cycles(""), by_generic_timer, 2);
  EXPECT_NEAR(by_cycles("--mhz 500"), 2 * by_generic_timer, 4);
}

TEST_F(Field, ACoreWithNoClockSaysHowToGiveItOne) {
  const std::string versatile = "-M versatilepb -cpu arm926 -m 256 -audiodev none,id=a";
  make_zimage("--cpu armv5 --report pl011:0x101f1000");
  EXPECT_THAT(console("timer|MB/s", versatile), HasSubstr("name one with --timer"));
  make_zimage("--cpu armv5 --report pl011:0x101f1000 --timer 0x1000005c,24MHz");
  EXPECT_GT(milliseconds(versatile), 50);
}

TEST_F(Field, ACounterMayRunDown) {
  const std::string versatile = "-M versatilepb -cpu arm926 -m 256 -audiodev none,id=a";
  make_zimage("--cpu armv5 --report pl011:0x101f1000 --timer 0x1000005c,24MHz");
  const int by_rising_counter = milliseconds(versatile);
  ASSERT_GT(by_rising_counter, 50);

  write("start.S", R"(
        ldr     r0, =0x101e2000         @ an SP804
        mov     r1, #0x82               @ on, with 32 bits
        str     r1, [r0, #8]
        ldr     pc, =0x4000000)");
  make_zimage("--cpu armv5 --report pl011:0x101f1000 --timer 0x101e2004,1MHz");
  must(
      "mv zImage loaded && clang --target=armv5te-none-eabi -c start.S && "
      "llvm-objcopy -O binary start.o zImage");
  EXPECT_NEAR(milliseconds(versatile + " -device loader,force-raw=on,addr=0x4000000,file=loaded"),
              by_rising_counter, 2);
}

TEST_F(Field, AHookHearsOfAFailureOnlyIfItAsked) {
  make_telling_hook("0x9000000");
  make_zimage("--hook hook.o --hook-failures");
  damage();
  EXPECT_THAT(console("C", "-M virt"), testing::MatchesRegex("AB+C5\n"));

  make_zimage("--hook hook.o");
  damage();
  const Outcome outcome = run("qemu-boot --kernel zImage --until C --timeout 3");
  EXPECT_THAT(outcome.out, testing::MatchesRegex("AB+"));
}

TEST_F(Field, AHookHearsOfAFailureBeforeThereIsAPlan) {
  make_telling_hook("0x101f1000");
  make_zimage("--hook hook.o --hook-failures");
  EXPECT_EQ(console("C", "-M versatilepb -cpu arm926 -m 256 -audiodev none,id=a"), "C1\n");
}

// The stub's own code and text lie below that stack.
TEST_F(Field, AHookHasAKibibyteOfStackBeforeThereIsAPlan) {
  write("hook.c", R"(
    void hook(void) {
      char here;
      volatile int* data = (int*)0x101f1000;
      for (int shift = 28; shift >= 0; shift -= 4) *data = "0123456789abcdef"[(int)&here >> shift & 15];
      *data = '\n';
    })");
  must("arm-none-eabi-gcc -mcpu=arm926ej-s -Os -fPIC -c hook.c");
  make_zimage("--hook hook.o --hook-failures --stub-elf stub.elf");
  constexpr uint64_t kLoadAddress = 0x10000;
  const uint64_t bottom =
      kLoadAddress + std::stoull(must("llvm-nm stub.elf | grep piggy_first_stack"), nullptr, 16);
  const std::string pointer =
      console("^0", "-M versatilepb -cpu arm926 -m 256 -audiodev none,id=a");
  EXPECT_GE(std::stoull(pointer, nullptr, 16), bottom + 1024);
}

TEST_F(Field, RepackKeepsTheNewEventForTheOldHookAlone) {
  make_telling_hook("0x9000000");
  make_zimage("--hook hook.o --hook-failures");
  EXPECT_THAT(run("piggy repack zImage -o kept --codec lzo").err, HasSubstr("--hook-failures"));
  EXPECT_THAT(must("piggy info kept --json"), HasSubstr(R"("hook_failures": true)"));
  must("piggy repack zImage -o other --codec lzo --hook hook.o");
  EXPECT_THAT(must("piggy info other --json"), HasSubstr(R"("hook_failures": false)"));
}

TEST_F(Field, TheExampleHookResetsTheBoardAfterAFailure) {
  must(R"(arm-none-eabi-gcc -mcpu=cortex-a7 -Os -fPIC -c "$SOURCE"/examples/hook/imx6ul.c)");
  make_zimage("--hook imx6ul.o --hook-failures --report imx:0x2020000");
  damage();
  const Outcome outcome = run(fmt::format("qemu-boot --kernel zImage --until never -- {}", kImx));
  EXPECT_THAT(outcome.out, HasSubstr("the payload is corrupt"));
  EXPECT_THAT(outcome.err, HasSubstr("the board stopped"));
}

TEST_F(Field, RefusesAPortOrAClockThatCannotBe) {
  const std::pair<std::string, std::string> cases[] = {
      {"--report mmio32:0x1000,0x1004", "ready=BIT"},
      {"--report mmio8:0x1000,0x1004,ready=32", "not its mask"},
      {"--report mmio32:0x44e09000,0x14,ready=5", "whole addresses"},
      {"--report mmio32:0x1000,0x1002,busy=5", "mmio8 and mmio16"},
      {"--timer 0x1000005c,24MHz", "add --report"},
      {"--report imx:0x2020000 --timer 0x1000005c,24", "such as 0x1000005c,24MHz"},
      {"--report imx:0x2020000 --timer 0x1000005e,24MHz", "32-bit register"},
      {"--hook-failures", "add --hook"}};
  for (const auto& [options, message] : cases) {
    const Outcome outcome =
        run("piggy zimage kernels/small.Image --text-offset 0x8000 -o zImage " + options);
    EXPECT_EQ(outcome.status, 2) << options;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace piggy::test
