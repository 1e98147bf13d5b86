#include "boot/board.h"

#include <fmt/core.h>

#include <filesystem>

#include "support/kernels.h"

namespace piggy::test {
namespace {

constexpr const char* kCommandLine = "console=ttyAMA0";

testing::AssertionResult succeeds(const Scratch& folder, const std::string& command) {
  const Outcome outcome = folder.run(command);
  if (outcome.status == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << command << "\n" << outcome.out << outcome.err;
}

}  // namespace

BootFolder::BootFolder() { std::filesystem::create_symlink(kernel_path(""), path("kernels")); }

void make_small_efi_kernels(const Scratch& folder) {
  folder.write("efi32.S", R"(
        mov     r0, #0x9000000
        adr     r1, 2f
        add     r1, r1, #0x40000
    1:  ldrb    r2, [r1], #1
        str     r2, [r0]
        cmp     r2, #10
        bne     1b
    2:  b       .
        .ascii  "linux,uefi-system-table"
        .org    2b + 0x40000
        .ascii  "UNPACKED\n")");
  folder.write("efi64.S", R"(
        .ascii  "MZ"
        .org    0x10
        .quad   0x100000
        .org    0x38
        .ascii  "ARM\x64"
        .word   0x40, 0x4550, 0x1aa64, 0, 0, 0, 160
        .word   0x20b, 0, 0, 0, 0x1000          // the entry
        .org    0x58 + 56
        .word   0x100000
        .org    0x58 + 160
        .word   0, 0, 0x41000, 0x1000, 0x41000, 0x1000, 0, 0, 0, 0x60000020
        .org    0x1000
        mov     x0, #0x9000000
        adr     x1, 2f
    1:  ldrb    w2, [x1], #1
        str     w2, [x0]
        cmp     w2, #10
        b.ne    1b
        ret
        .org    0x41000
    2:  .ascii  "UNPACKED\n"
        .org    0x42000)");
  folder.must(R"(set -e
      clang --target=armv5te-none-eabi -c efi32.S && llvm-objcopy -O binary efi32.o efi32
      clang --target=aarch64-none-elf -c efi64.S && llvm-objcopy -O binary efi64.o efi64)");
}

testing::AssertionResult boots_directly(const Scratch& folder, const std::string& kernel,
                                        const std::string& initrd, const std::string& until,
                                        const std::string& arch) {
  return succeeds(folder, fmt::format("qemu-boot --arch {} --kernel {} --initrd '{}' --append {} "
                                      "--until {}",
                                      arch, kernel, initrd, kCommandLine, shell_quoted(until)));
}

testing::AssertionResult u_boot_shows(const Scratch& folder, const std::vector<Load>& loads,
                                      const std::vector<std::string>& commands,
                                      const std::string& until, const std::string& arch) {
  std::string line = fmt::format("qemu-boot --arch {} --until {}", arch, shell_quoted(until));
  for (const Load& load : loads) line += fmt::format(" --load {:#x} {}", load.address, load.file);
  for (const std::string& command : commands) line += " --u-boot " + shell_quoted(command);
  return succeeds(folder, line);
}

testing::AssertionResult reaches_user_space(const BootFolder& folder, const std::string& command,
                                            const std::string& kernel, const std::string& arch) {
  constexpr uint32_t kKernelAt = 0x44000000;
  constexpr uint32_t kInitrdAt = 0x48000000;
  const std::string initrd = "kernels/initrd.cpio";
  const std::string start = fmt::format("{} {:#x} {:#x}:{:#x} $fdtcontroladdr", command, kKernelAt,
                                        kInitrdAt, std::filesystem::file_size(folder.path(initrd)));
  return u_boot_shows(folder, {{kKernelAt, kernel}, {kInitrdAt, initrd}},
                      {fmt::format("setenv bootargs {}", kCommandLine), start}, kUserSpace, arch);
}

testing::AssertionResult keeps_the_rules(const Scratch& folder, const std::string& zimage,
                                         const std::string& image, const std::string& options) {
  return succeeds(folder, fmt::format("bootmeter {} {} {}", zimage, image, options));
}

}  // namespace piggy::test
