// What the architecture and the cores' errata ask of the built stubs. QEMU has none of the errata,
// so for those the machine code is read.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "boot/board.h"
#include "stub/inputs.h"

namespace piggy::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class BuiltStub : public testing::Test, public BootFolder {
 protected:
  // Two small kernels. That for arm64 prints "!" on QEMU's virt board.
  BuiltStub() {
    write("arm64.S", R"(
        b       1f
        .org    0x10
        .quad   0x100000
        .org    0x38
        .ascii  "ARM\x64"
        .word   0
    1:  mov     x0, #0x9000000
        mov     w1, #'!'
        str     w1, [x0]
        mov     w1, #10
        str     w1, [x0]
        b       .
        .space  100000)");
    assemble_arm64("arm64");
    must("head -c 100000 kernels/small.Image >arm32");
    make_small_efi_kernels(*this);
  }

  void assemble_arm64(const std::string& name) const {
    must(fmt::format("clang --target=aarch64-none-elf -c {0}.S && llvm-objcopy -O binary {0}.o {0}",
                     name));
  }

  void make_zimage(const std::string& cpu, const std::string& options) const {
    const std::string kernel = cpu == "arm64" ? cpu : "arm32 --text-offset 0x8000 --bss-size 4K";
    must(fmt::format("piggy zimage {} --cpu {} -o zImage {}", kernel, cpu, options));
  }

  // Both stubs: an instruction a line, without addresses and comments.
  std::string code_of(const std::string& cpu, const std::string& codec) const {
    make_zimage(cpu, "--stub-elf stub.elf --codec " + codec);
    must(fmt::format("piggy zimage {} --cpu {} --codec {} -o zImage --efi --stub-elf efi.elf",
                     cpu == "arm64" ? "efi64" : "efi32 --text-offset 0x8000", cpu, codec));
    return must(fmt::format("{} -d --no-show-raw-insn stub.elf efi.elf | cut -s -f2,3",
                            cpu == "arm64" ? "llvm-objdump" : "arm-none-eabi-objdump"));
  }
};

constexpr const char* kCodecs[] = {"none", "gzip", "lzo", "lzma", "xz", "lz4", "zstd", "armz"};

TEST_F(BuiltStub, HasNoBlxWithAnImmediateForAnArm1176) {
  for (const char* cpu : {"armv5", "armv6"}) {
    for (const char* codec : kCodecs) {
      const std::string code = code_of(cpu, codec);
      EXPECT_TRUE(testing::Value(code, ContainsRegex("\nbl\t[0-9a-f]+ <")));
      EXPECT_FALSE(testing::Value(code, ContainsRegex("\nblx\t[0-9a-f]+ <")))
          << cpu << " " << codec;
    }
  }
}

TEST_F(BuiltStub, InvalidatesAnArm11sInstructionCacheAsErratum411920Asks) {
  EXPECT_TRUE(testing::Value(code_of("armv6", "lz4"),
                             ContainsRegex("orr\tr2, r1, #256\nmsr\tCPSR_x, r2\n"
                                           "(mcr\t15, 0, r[0-9], cr7, cr5, \\{0\\}\n){4}"
                                           "msr\tCPSR_x, r1\n(nop\t?\n){11}")));
}

TEST_F(BuiltStub, SynchronisesRightBeforeItSwitchesTheMmuOfAFalkor) {
  const std::string code = must(
      "piggy zimage arm64 -o zImage --stub-elf stub.elf >&2 && llvm-objdump "
      "--no-show-raw-insn --disassemble-symbols=piggy_flush_and_switch stub.elf | cut -s -f2,3");
  EXPECT_THAT(code, HasSubstr("isb\nmsr\tSCTLR_EL1"));
  EXPECT_THAT(code, HasSubstr("isb\nmsr\tSCTLR_EL2"));
}

// Errata 843419 and 835769, which the core of a Raspberry Pi 3 has.
TEST_F(BuiltStub, HasNoAdrpAndNoWideMultiplyAddAfterAMemoryAccessForACortexA53) {
  for (const char* codec : kCodecs) {
    const std::string code = code_of("arm64", codec);
    EXPECT_TRUE(testing::Value(code, HasSubstr("\nldr\t")));
    EXPECT_FALSE(
        testing::Value(code, ContainsRegex("\nadrp|\n(ld|st|prf)[^\n]*\n[su]?m(add|sub)l?\tx")))
        << codec;
  }
}

TEST_F(BuiltStub, RunsOnPagesBesideMemoryThatMustNotBeMapped) {
  struct Case {
    std::string board;
    uint32_t ram, kernel_offset;
  };
  for (const auto& [board, ram, offset] :
       {Case{"arm926", 0, 0}, Case{"arm1176", 0, 0}, Case{"a9", 0x60000000, 0},
        Case{"a15-hyp", 0x40000000, 0}, Case{"a53", 0x40000000, 0x4000000},
        Case{"a53-el2", 0x40000000, 0x4000000}}) {
    const uint32_t secret = offset + 0xf0000;
    write("board.dtb", compile_tree(fmt::format(
                           R"(/ {{ #address-cells = <1>; #size-cells = <1>;
                                memory {{ device_type = "memory"; reg = <{} 0x10000000>; }};
                                reserved-memory {{ #address-cells = <1>; #size-cells = <1>;
                                  secret {{ reg = <{} 0x1000>; no-map; }}; }}; }};)",
                           ram, ram + secret)));
    const bool is_arm64 = offset != 0;
    make_zimage(is_arm64 ? "arm64" : "armv5", "--codec lz4 --dtb board.dtb");
    EXPECT_TRUE(keeps_the_rules(
        *this, "zImage", is_arm64 ? "arm64" : "arm32",
        fmt::format("--board {} --params-offset 0x4300000 --uncached-offset {}", board, secret)));
  }
  EXPECT_FALSE(keeps_the_rules(*this, "zImage", "arm64",
                               "--params-offset 0x4300000 --uncached-offset 0x4000000"));
}

TEST_F(BuiltStub, StartsAtAnEl2ThatIsAHostOrBigEndian) {
  make_zimage("arm64", "--codec lz4");
  for (const auto& [name, bit] : {std::pair{"hcr_el2", 34}, {"sctlr_el2", 25}}) {
    write("loader.S", fmt::format("mrs x1, {0}; orr x1, x1, #1 << {1}; msr {0}, x1; isb\n"
                                  "mov x1, #0x44000000; br x1",
                                  name, bit));
    assemble_arm64("loader");
    EXPECT_EQ(run("qemu-boot --arch arm64 --kernel loader --load 0x44000000 zImage --until '!' "
                  "-- -M virtualization=on -cpu max")
                  .status,
              0)
        << name;
  }
}

}  // namespace
}  // namespace piggy::test
