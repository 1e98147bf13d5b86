// Linux started in the ways that the stub's options allow.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "boot/board.h"

namespace piggy::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Stub : public testing::Test, public BootFolder {
 protected:
  void make_zimage(const std::string& options) const {
    must("piggy zimage kernels/small/vmlinux -o zImage --codec lz4 " + options);
  }
  // The tree that QEMU would pass, with a command line.
  void make_tree() const {
    must(R"(qemu-system-arm -M virt,dumpdtb=padded.dtb -cpu cortex-a15 -m 512 -nodefaults \
              -display none && dtc -q -o board.dtb padded.dtb &&
            fdtput -t s board.dtb /chosen bootargs console=ttyAMA0)");
  }
  // The console, up to user space.
  std::string boot(const std::string& arguments) const {
    return must(fmt::format("qemu-boot --until {} {}", kUserSpace, arguments));
  }
};

// For this board QEMU passes ATAGs, with the memory, the initrd and the command line.
TEST_F(Stub, FoldsQemusAtagsIntoAnAppendedTree) {
  must(R"(set -e
    linux=kernels/linux-source-6.1
    cpp -nostdinc -undef -x assembler-with-cpp -I $linux/include \
      $linux/arch/arm/boot/dts/vexpress-v2p-ca9.dts | dtc -q -o board.dtb
    fdtput -t s board.dtb /chosen bootargs from=tree
    piggy zimage kernels/debian/armhf.Image --text-offset 0x208000 --codec lz4 -o bare \
      --appended-dtb --atags-cmdline extend
    cat bare board.dtb >zImage)");
  EXPECT_THAT(boot("--kernel zImage --initrd kernels/initrd.cpio --append console=ttyAMA0 "
                   "-- -M vexpress-a9 -cpu cortex-a9 -audiodev none,id=a"),
              AllOf(HasSubstr("Kernel command line: from=tree console=ttyAMA0"),
                    HasSubstr("K/524288K available")));
}

// QEMU's vexpress-a9 passes ATAGs with all of its RAM, and with this command line.
TEST_F(Stub, IgnoresAtagsWhenToldAndRepackKeepsThat) {
  must(R"(set -e
    linux=kernels/linux-source-6.1
    cpp -nostdinc -undef -x assembler-with-cpp -I $linux/include \
      $linux/arch/arm/boot/dts/vexpress-v2p-ca9.dts | dtc -q -o board.dtb
    fdtput -t s board.dtb /chosen bootargs 'from=tree earlycon=pl011,0x10009000'
    fdtput -t x board.dtb /memory@60000000 reg 60000000 8000000
    piggy zimage kernels/small/vmlinux --codec none -o old --dtb board.dtb --atags-cmdline ignore)");
  EXPECT_THAT(run("piggy repack old --codec lz4 -o zImage").err,
              HasSubstr("--atags-cmdline ignore"));
  EXPECT_THAT(must("qemu-boot --kernel zImage --append from=loader --until 'K available' "
                   "-- -M vexpress-a9 -cpu cortex-a9 -audiodev none,id=a"),
              AllOf(HasSubstr("Kernel command line: from=tree"), Not(HasSubstr("from=loader")),
                    HasSubstr("K/131072K available")));
}

// In its stub, the one instruction that finds the start of RAM for the ATAGs is taken out.
TEST_F(Stub, IgnoresAtagsIfTheKernelsOwnStubDid) {
  Bytes old = read("kernels/stock/small.lz4.zImage");
  const size_t found = ByteView(old).text().find("\x02\x09\x44\xe2");  // sub r0, r4, #0x8000
  ASSERT_NE(found, std::string::npos);
  overwrite(old, found, bytes_of(Le32(0xe1a00000)));
  write("old", old);
  EXPECT_THAT(run("piggy repack old --codec lz4 --new-stub -o zImage").err,
              AllOf(HasSubstr("--atags-cmdline ignore"), Not(HasSubstr("warning"))));
  EXPECT_THAT(must("piggy info zImage --json"), HasSubstr(R"("folds_atags": false)"));
}

TEST_F(Stub, BootsWithAPlaceholderForTheMemoryAndTheTrueSizeOnTheCommandLine) {
  make_tree();
  must(R"(fdtput -t x board.dtb /memory@40000000 reg 0 40000000 0 200000 &&
          fdtput -t s board.dtb /chosen bootargs 'console=ttyAMA0 mem=256M')");
  make_zimage("--dtb board.dtb --initrd kernels/initrd.cpio");
  EXPECT_THAT(boot("--kernel zImage"), HasSubstr("K/262144K available"));
}

TEST_F(Stub, RunsFromFlashWithItsOwnTreeAndInitrd) {
  make_tree();
  make_zimage(
      "--zreladdr 0x40008000 --dtb board.dtb --initrd kernels/initrd.cpio "
      "--report pl011:0x9000000");
  EXPECT_THAT(boot("--flash zImage"), HasSubstr("piggy: moved the initrd from 0x00"));
}

TEST_F(Stub, FindsRamThatStartsOffA128MiBBoundary) {
  make_tree();
  must("fdtput -t x board.dtb /memory@40000000 reg 0 41e00000 0 10000000");
  make_zimage("--dtb board.dtb --initrd kernels/initrd.cpio");
  EXPECT_THAT(boot("--load 0x44000000 zImage --u-boot 'bootz 0x44000000 - $fdtcontroladdr'"),
              HasSubstr("K/262144K available"));
}

TEST_F(Stub, MovesAnInitrdAndATreeThatAreInTheKernelsWay) {
  make_zimage("--report pl011:0x9000000");
  EXPECT_THAT(boot(R"sh(--load 0x44000000 zImage --load 0x40200000 kernels/initrd.cpio \
                --u-boot 'setenv bootargs console=ttyAMA0' --u-boot 'setenv initrd_high 0xffffffff' \
                --u-boot 'setenv fdt_high 0x40200000' \
                --u-boot "bootz 0x44000000 0x40200000:$(printf %x $(stat -Lc %s kernels/initrd.cpio)) \
                          \$fdtcontroladdr")sh"),
              AllOf(HasSubstr("piggy: moved the initrd from 0x40200000"),
                    HasSubstr("piggy: moved the boot parameters from 0x40")));
}

TEST_F(Stub, ReportsTheCoreTheCachesAndTheTime) {
  make_zimage("--report PL011:0x9000000");
  const std::string start =
      "qemu-boot --kernel zImage --append console=ttyAMA0 --until Linux.version";
  EXPECT_THAT(must(start + " -- -M virtualization=on"),
              AllOf(HasSubstr("Uncompressing Linux... done"), ContainsRegex("Cortex-A15 .* in HYP"),
                    HasSubstr("inherited MMU off, D-cache off"),
                    HasSubstr("ran with MMU on, D-cache on, I-cache on"),
                    ContainsRegex("bytes in [0-9]+ ms, [0-9.]+ MB/s"), Not(HasSubstr("UNCACHED"))));
  // QEMU's Cortex-A7 ignores the SMP bit, as one does whose firmware forbids it.
  EXPECT_THAT(must(start + " -- -cpu cortex-a7"), HasSubstr("RAN UNCACHED"));
  make_zimage("");
  EXPECT_THAT(must(start), Not(HasSubstr("Uncompressing")));
}

TEST_F(Stub, PrintsACorruptPayloadOnAn8250) {
  make_zimage("--report 8250:0x1c28000,2");
  Bytes zimage = read("zImage");
  zimage[zimage.size() / 2] ^= 1;
  write("zImage", zimage);
  EXPECT_THAT(must("qemu-boot --kernel zImage --until halted -- -M cubieboard -cpu cortex-a8"),
              HasSubstr("piggy: error: the payload is corrupt"));
}

// The emulated core is slowed until unpacking outlasts the watchdog's one second.
TEST_F(Stub, TheExampleHookKeepsAWatchdogFromResettingTheBoard) {
  write("start.S", R"(
        ldr     r0, =0x020bc000         @ the watchdog
        ldr     r1, =0x0134
        strh    r1, [r0]
        ldr     pc, =0x84000000)");
  write("kernel.S", R"(
        ldr     r0, =0x02020040         @ the serial port
        mov     r1, #'!'
        str     r1, [r0]
        mov     r1, #10
        str     r1, [r0]
        b       .)");
  must(R"(set -e
    for source in start.S kernel.S "$SOURCE"/examples/hook/imx6ul.c; do
      clang --target=armv7a-none-eabi -marm -Os -fPIC -ffreestanding -c "$source" -o object
      llvm-objcopy -O binary -j .text object "$(basename "$source").bin"
    done
    cat kernel.S.bin kernels/small.Image kernels/small.Image >Image
    piggy zimage Image --text-offset 0x8000 --codec gzip -o plain
    piggy zimage Image --text-offset 0x8000 --codec gzip -o hooked --hook imx6ul.c.bin
    arm-none-eabi-gcc -mcpu=cortex-a7 -mthumb -g -fPIC -c "$SOURCE"/examples/hook/imx6ul.c
    piggy zimage Image --text-offset 0x8000 --codec gzip -o linked --hook imx6ul.o)");
  const auto start = [&](const std::string& zimage) {
    return run(
        fmt::format("qemu-boot --kernel start.S.bin --load 0x84000000 {} --until '!' -- "
                    "-M mcimx6ul-evk -cpu cortex-a7 -icount shift=6,sleep=off",
                    zimage));
  };
  EXPECT_THAT(start("plain").err, HasSubstr("the board stopped"));
  EXPECT_EQ(start("hooked").status, 0);
  EXPECT_EQ(start("linked").status, 0);
}

TEST_F(Stub, RefusesAnObjectThatCannotBeAHook) {
  const std::pair<std::string, std::string> cases[] = {
      {"int calls; void hook(void) { ++calls; }", "this one has .bss"},
      {"void hook(int n, const char** out) { *out = \"text\"; }", "compile it with -fPIC"},
      {"void feed(void); void hook(void) { feed(); }", "feed"},
      {"void other(void) {}", "with a function `hook`"},
      {"__asm__(\".global hook; hook: bx lr\");", ".type hook"}};
  for (const auto& [source, message] : cases) {
    write("hook.c", source);
    EXPECT_THAT(run("arm-none-eabi-gcc -O2 -c hook.c && "
                    "piggy zimage kernels/small/vmlinux -o zImage --hook hook.o")
                    .err,
                AllOf(HasSubstr("error: hook.o: "), HasSubstr(message)));
  }
}

// The first stack lies inside the file, with code below it, so it must have room to spare.
TEST_F(Stub, ElfLetsADebuggerSeeThatTheFirstStackIsLargeEnough) {
  struct Case {
    std::string input, qemu;
    uint32_t load_address, stack_size;
  };
  for (const Case& each :
       {Case{"small/vmlinux", "arm -cpu cortex-a7", 0x40010000, 0xa00},
        Case{"debian/arm64.vmlinuz", "aarch64 -cpu cortex-a53", 0x40200000, 0x1000}}) {
    must(fmt::format(R"(rm -f stack
      piggy zimage kernels/{} -o zImage --codec none --stub-elf stub.elf &&
      gdb-multiarch -batch -nx -ex 'set confirm off' -ex 'symbol-file stub.elf -o {:#x}' \
        -ex 'target remote | exec qemu-system-{} -M virt -m 512 -nodefaults -display none \
             -kernel zImage -initrd kernels/initrd.cpio -S -gdb stdio' \
        -ex 'break piggy_call_on_stack' -ex continue \
        -ex 'dump memory stack &piggy_first_stack (char*)&piggy_first_stack+{}' -ex kill
      test -s stack)",
                     each.input, each.load_address, each.qemu, each.stack_size));
    const Bytes stack = read("stack");
    const size_t untouched = ByteView(stack).text().find_first_not_of('\0');
    EXPECT_LT(untouched, stack.size()) << each.input;
    EXPECT_GE(untouched, 256U) << each.input;
  }
}

TEST_F(Stub, RefusesOptionsThatWouldHangTheBoard) {
  write("board.dts", "/dts-v1/;\n/ { };\n");
  write("hook.S", "\xef\xbb\xbf// caf\xc3\xa9\r\n\tbx lr\r\n");
  must("dtc -o whole.dtb board.dts && head -c 50 whole.dtb >cut.dtb && touch empty");
  const std::pair<std::string, std::string> cases[] = {
      {"--dtb board.dts", "board.dts: this is the source of a device tree"},
      {"--dtb cut.dtb", "cut.dtb: the DTB needs"},
      {"--initrd empty", "empty: the file is empty"},
      {"--hook hook.S", "hook.S: this is source text"},
      {"--zreladdr 0x80000000", "such as 0x80008000"},
      {"--atags-cmdline extend", "add --dtb or --appended-dtb"},
      {"--report ttyS0", "write pl011:ADDRESS"},
      {"--report pl011:09000000", "0x09000000"},
      {"--report 8250:0x1c28001,2", "not aligned"},
      {"--report pl011:0x109000000", "cannot reach"}};
  for (const auto& [options, message] : cases) {
    const Outcome outcome = run("piggy zimage kernels/small/vmlinux -o zImage " + options);
    EXPECT_NE(outcome.status, 0) << options;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_NE(run("test -e zImage").status, 0);
}

}  // namespace
}  // namespace piggy::test
