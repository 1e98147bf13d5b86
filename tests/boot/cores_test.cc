// Debian's own kernels behind piggy's stub, on each core that can run them.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "boot/board.h"

namespace piggy::test {
namespace {

using testing::HasSubstr;

struct Flavour {
  std::string name;
  std::string cpu;
  uint32_t text_offset;
  std::vector<std::string> boards;
  std::string machine;  // one of QEMU's on which it prints its first lines
  std::string console;
};

class DebianKernel : public testing::TestWithParam<Flavour> {
 protected:
  std::string image() const { return fmt::format("kernels/debian/{}.Image", GetParam().name); }

  BootFolder folder;
};

TEST_P(DebianKernel, KeepsTheRulesOnEachCoreAtSeveralAddresses) {
  const uint32_t text_offset = GetParam().text_offset;
  EXPECT_THAT(folder.must(fmt::format("piggy zimage {} -o zImage --codec lz4 --text-offset {:#x} "
                                      "--json",
                                      image(), text_offset)),
              HasSubstr('"' + GetParam().cpu + '"'));
  for (const std::string& board : GetParam().boards) {
    // Far away, across the kernel's start, and in its middle.
    for (const uint32_t load : {0x4000000U, text_offset - 0x6000, text_offset + 0x400008}) {
      EXPECT_TRUE(keeps_the_rules(folder, "zImage", image(),
                                  fmt::format("--board {} --load-offset {:#x}", board, load)));
    }
  }
}

TEST_P(DebianKernel, UnpacksWithEachCodecOnItsOldestCore) {
  folder.must(fmt::format("head -c 1200000 {} >Image", image()));
  for (const char* codec : {"gzip", "lzo", "lzma", "xz", "zstd", "armz", "none"}) {
    folder.must(fmt::format("piggy zimage Image -o zImage --codec {} --cpu {} --text-offset {:#x}",
                            codec, GetParam().cpu, GetParam().text_offset));
    EXPECT_TRUE(keeps_the_rules(folder, "zImage", "Image", "--board " + GetParam().boards[0]))
        << codec;
  }
}

TEST_P(DebianKernel, ReachesLinuxWithTheDefaultCodec) {
  const Flavour& flavour = GetParam();
  EXPECT_THAT(
      folder.must(fmt::format("piggy zimage kernels/debian/{}.vmlinuz -o zImage", flavour.name)),
      HasSubstr("armz"));
  EXPECT_TRUE(keeps_the_rules(folder, "zImage", image(), "--board " + flavour.boards[0]));
  folder.write(
      "board.dts",
      R"(/dts-v1/; / { #address-cells = <1>; #size-cells = <1>; compatible = "test"; chosen {}; };)");
  folder.must(
      fmt::format("dtc -q board.dts -o board.dtb && qemu-boot --kernel zImage --append earlycon={} "
                  "--until 'Linux version' -- {} -dtb board.dtb",
                  flavour.console, flavour.machine));
}

INSTANTIATE_TEST_SUITE_P(
    Flavour, DebianKernel,
    testing::Values(
        Flavour{"armel",
                "armv5",
                0x8000,
                {"arm926", "arm1176", "a7", "a9", "a15", "a15-hyp"},
                "-M musicpal -cpu arm926 -m 32",
                "uart8250,mmio32,0x8000c840"},
        Flavour{"rpi",
                "armv6",
                0x8000,
                {"arm1176", "a7", "a9", "a15", "a15-hyp"},
                "-M versatilepb -cpu arm1176 -m 256",
                "pl011,0x101f1000"},
        Flavour{"armhf", "armv7", 0x208000, {"a7", "a9", "a15", "a15-hyp"}, "", "pl011,0x9000000"}),
    [](const auto& info) { return info.param.name; });

TEST(Thumb2Kernel, ReachesUserSpace) {
  const BootFolder folder;
  for (const char* codec : {"xz", "zstd"}) {
    EXPECT_THAT(
        folder.must(fmt::format("piggy zimage kernels/thumb.vmlinux -o zImage --codec {}", codec)),
        HasSubstr("with the thumb filter"));
    EXPECT_TRUE(reaches_user_space(folder, "bootz", "zImage"));
  }
}

TEST(Thumb2Kernel, ReachesUserSpaceWithTheDefaultCodec) {
  const BootFolder folder;
  folder.must("piggy zimage kernels/thumb.vmlinux -o zImage && piggy unpack zImage -o parts");
  EXPECT_THAT(folder.must("piggy info zImage"), HasSubstr("version 1, Thumb code"));
  EXPECT_TRUE(keeps_the_rules(folder, "zImage", "parts/Image"));
  EXPECT_TRUE(reaches_user_space(folder, "bootz", "zImage"));
}

constexpr const char* kCloudKernel = "kernels/debian/arm64.vmlinuz";

// xz leaves about a quarter and gzip over a third. The benchmark's part `arm64` holds xz to the
// quarter; here the bound lies between the two, as the kernel changes with each of Debian's
// updates.
TEST(Arm64, DebiansKernelReachesUserSpaceFromThreeTenthsOfItsSize) {
  const BootFolder folder;
  folder.must(fmt::format("piggy build {} -o out --codec xz --load 0x40200000", kCloudKernel));
  EXPECT_EQ(folder.run(fmt::format("cmp out/Image {}", kCloudKernel)).status, 0);
  EXPECT_LE(folder.read("out/zImage").size(), folder.read("out/Image").size() * 3 / 10);
  EXPECT_THAT(folder.must("piggy info out/zImage"), HasSubstr("arm64 filter"));
  EXPECT_TRUE(reaches_user_space(folder, "booti", "out/zImage", "arm64"));
}

TEST(Arm64, DebiansKernelReachesUserSpaceWithTheDefaultCodec) {
  const BootFolder folder;
  folder.must(fmt::format("piggy zimage {} -o zImage", kCloudKernel));
  EXPECT_THAT(folder.must("piggy info zImage"), HasSubstr("version 1, arm64 code"));
  EXPECT_TRUE(keeps_the_rules(folder, "zImage", kCloudKernel, "--board a53"));
  EXPECT_TRUE(reaches_user_space(folder, "booti", "zImage", "arm64"));
}

TEST(Arm64, StartsFromAUImageAndAtEl2) {
  const BootFolder folder;
  folder.must(fmt::format("piggy build {} -o out --codec lz4 --load 0x40200000", kCloudKernel));
  EXPECT_TRUE(reaches_user_space(folder, "bootm", "out/uImage", "arm64"));
  EXPECT_EQ(folder
                .run("qemu-boot --arch arm64 --kernel out/zImage --append console=ttyAMA0 "
                     "--until 'started at EL2' -- -M virtualization=on")
                .status,
            0);
}

TEST(Arm64, KeepsTheRulesWithEachCodecAndTheFilter) {
  const BootFolder folder;
  Bytes piece = folder.read(kCloudKernel);
  piece.resize(1'500'000);
  piece[0] = 0;  // the EFI header would show that it is cut
  folder.write("Image", piece);
  for (const char* codec : {"gzip", "lzo", "lzma", "xz", "lz4", "zstd"}) {
    EXPECT_THAT(folder.must(fmt::format("piggy zimage Image -o zImage --filter --codec {}", codec)),
                HasSubstr("with the arm64 filter"));
    EXPECT_TRUE(keeps_the_rules(folder, "zImage", "Image", "--board a53")) << codec;
    EXPECT_TRUE(keeps_the_rules(folder, "zImage", "Image", "--board a53-el2")) << codec;
  }
  EXPECT_TRUE(keeps_the_rules(folder, "zImage", "Image", "--params-offset 0x4100000"));
}

}  // namespace
}  // namespace piggy::test
