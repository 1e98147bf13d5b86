// Other people's images, repacked and then booted.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "boot/board.h"

namespace piggy::test {
namespace {

TEST(Repacked, TheKernelsOwnZImagesReachUserSpace) {
  const BootFolder folder;
  for (const char* codec : {"gzip", "lzo", "lzma", "xz", "lz4"}) {
    folder.must(
        fmt::format("piggy repack kernels/stock/small.{}.zImage -o zImage --new-stub", codec));
    EXPECT_TRUE(reaches_user_space(folder, "bootz", "zImage")) << codec;
  }
}

TEST(Repacked, DebiansKernelsForArmv5AndArmv6AreHandedOverByTheRules) {
  const BootFolder folder;
  for (const auto& [name, board] : {std::pair{"armel", "arm926"}, {"rpi", "arm1176"}}) {
    folder.must(fmt::format("piggy repack kernels/debian/{}.vmlinuz -o zImage --codec lz4", name));
    EXPECT_TRUE(keeps_the_rules(folder, "zImage", fmt::format("kernels/debian/{}.Image", name),
                                fmt::format("--board {}", board)));
  }
}

TEST(Repacked, DebiansKernelsForArmv7AndArm64ReachUserSpace) {
  const BootFolder folder;
  folder.must("piggy repack kernels/debian/armhf.vmlinuz -o zImage --codec lz4");
  EXPECT_TRUE(reaches_user_space(folder, "bootz", "zImage"));
  folder.must("piggy repack kernels/debian/arm64.vmlinuz -o zImage --codec lz4");
  EXPECT_TRUE(reaches_user_space(folder, "booti", "zImage", "arm64"));
}

TEST(Repacked, AZImageBehindAMachineNumberReachesUserSpace) {
  const BootFolder folder;
  // With a third instruction, the zImage lies at no multiple of 8.
  for (const char* more : {"", R"(\x00\x00\xa0\xe1)"}) {
    folder.must(fmt::format(
        R"(printf '\x08\x1c\xa0\xe3\x5b\x10\x81\xe3{}' | cat - kernels/stock/small.gzip.zImage >z
           mkimage -A arm -O linux -T kernel -C none -a 0x42000000 -e 0x42000000 -d z old
           piggy repack old -o new --codec lz4)",
        more));
    EXPECT_TRUE(reaches_user_space(folder, "bootm", "new")) << more;
  }
}

// The old kernel could not boot here, so only the new one can pass.
TEST(Repacked, AUImageAndAFitStartTheirNewKernel) {
  const BootFolder folder;
  folder.must("head -c 4096 kernels/small.Image | gzip >old.gz");
  for (const char* container : {"", "-f auto", "-f auto -E"}) {
    folder.must(fmt::format(
        "mkimage {} -A arm -O linux -T kernel -C gzip -a 0x40008000 -e 0x40008000 -d old.gz old",
        container));
    for (const char* options : {"", "--codec lz4"}) {
      folder.must(
          fmt::format("piggy repack old -o new --kernel kernels/small/vmlinux {}", options));
      const std::string start =
          fmt::format("bootm 0x44000000{} - $fdtcontroladdr", *container != 0 ? "#conf-1" : "");
      EXPECT_TRUE(u_boot_shows(folder, {{0x44000000, "new"}},
                               {"setenv bootargs console=ttyAMA0", start}, "Linux version 6"))
          << container << " " << options;
    }
  }
}

}  // namespace
}  // namespace piggy::test
