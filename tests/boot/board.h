// Booting the files of a scratch folder in QEMU, through tools/qemu-boot and tools/bootmeter.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "support/scratch.h"

namespace piggy::test {

// The line that the reference initrd prints.
constexpr const char* kUserSpace = "USERSPACE-OK";

// A scratch folder in which `kernels` links to the reference kernels.
class BootFolder : public Scratch {
 public:
  BootFolder();
};

// Writes efi32 and efi64, which look like kernels with CONFIG_EFI. Each prints UNPACKED, from its
// far end, on QEMU's virt board; the second then returns.
void make_small_efi_kernels(const Scratch& folder);

struct Load {
  uint32_t address;
  std::string file;
};

// Each of these succeeds as soon as a line of the console matches the regular expression `until`.
// A failure carries all that the console showed.
testing::AssertionResult boots_directly(const Scratch& folder, const std::string& kernel,
                                        const std::string& initrd, const std::string& until,
                                        const std::string& arch = "arm");
testing::AssertionResult u_boot_shows(const Scratch& folder, const std::vector<Load>& loads,
                                      const std::vector<std::string>& commands,
                                      const std::string& until, const std::string& arch = "arm");

// Starts `kernel` with U-Boot's `command` (bootm, bootz or booti) and the reference initrd.
testing::AssertionResult reaches_user_space(const BootFolder& folder, const std::string& command,
                                            const std::string& kernel,
                                            const std::string& arch = "arm");

// Whether bootmeter sees `zimage` unpack to `image` and break no rule of the boot protocol.
testing::AssertionResult keeps_the_rules(const Scratch& folder, const std::string& zimage,
                                         const std::string& image, const std::string& options = "");

}  // namespace piggy::test
