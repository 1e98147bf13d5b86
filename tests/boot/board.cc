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
