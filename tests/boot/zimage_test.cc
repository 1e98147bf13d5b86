// A real kernel behind piggy's stub, for each codec: U-Boot starts it, and bootmeter judges it.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "boot/board.h"
#include "support/kernels.h"

namespace piggy::test {
namespace {

using testing::HasSubstr;

constexpr const char* kImage = "kernels/small.Image";

class SmallKernel : public testing::TestWithParam<std::string> {
 protected:
  void make_zimage(const std::string& options = "") const {
    folder.must(fmt::format("piggy zimage kernels/small/vmlinux -o zImage --codec {} {}",
                            GetParam(), options));
  }
  testing::AssertionResult passes(const std::string& options = "") const {
    return keeps_the_rules(folder, "zImage", kImage, options);
  }

  BootFolder folder;
};

TEST_P(SmallKernel, ReachesUserSpaceThroughUBoot) {
  folder.must("piggy build kernels/small/vmlinux -o out --load 0x40008000 --codec " + GetParam());
  EXPECT_EQ(folder.run(fmt::format("cmp out/Image {}", kImage)).status, 0);
  EXPECT_TRUE(reaches_user_space(folder, "bootm", "out/uImage"));
  EXPECT_TRUE(reaches_user_space(folder, "bootz", "out/zImage"));
}

TEST_P(SmallKernel, KeepsTheRulesOnEachCoreAndOnTopOfItsDestination) {
  make_zimage();
  EXPECT_TRUE(passes("--board a15"));
  EXPECT_TRUE(passes("--board a15-hyp"));
  EXPECT_TRUE(passes("--board a7"));
  EXPECT_TRUE(passes("--board a9"));
  EXPECT_TRUE(passes("--board a15 --load-offset 0x8000"));
  EXPECT_TRUE(passes("--board a15-hyp --load-offset 0x200000"));
}

TEST_P(SmallKernel, KeepsTheRulesWithTheFilterSwitched) {
  make_zimage(GetParam() == "xz" || GetParam() == "zstd" ? "--no-filter" : "--filter");
  EXPECT_TRUE(passes());
}

TEST_P(SmallKernel, KeepsTheRulesWithoutTheCheck) {
  make_zimage("--no-check");
  EXPECT_TRUE(passes());
}

TEST_P(SmallKernel, HaltsOnACorruptPayload) {
  make_zimage();
  const Bytes whole = folder.read("zImage");
  for (const size_t offset : {whole.size() / 10, whole.size() / 2 + 1, whole.size() - 2002}) {
    Bytes damaged = whole;
    damaged[offset] ^= 0x10;
    folder.write("damaged", damaged);
    const Outcome outcome = folder.run(fmt::format("bootmeter damaged {}", kImage));
    EXPECT_THAT(outcome.out, HasSubstr("the kernel is reached (the core halted at 0x440"))
        << "with a bit flipped at " << offset;
  }
}

INSTANTIATE_TEST_SUITE_P(Codec, SmallKernel,
                         testing::Values("gzip", "lzo", "lzma", "xz", "lz4", "zstd", "armz"),
                         [](const auto& info) { return info.param; });

TEST(Demo, BootsTheExample) {
  const Scratch folder;
  EXPECT_THAT(folder.must(R"("$SOURCE"/examples/hello-kernel/demo out)"),
              HasSubstr("The kernel runs at 0x40008000, with its device tree"));
}

TEST(Demo, BootsTheUsersKernel) {
  const BootFolder folder;
  EXPECT_THAT(
      folder.must(R"("$SOURCE"/examples/hello-kernel/demo out kernels/small/vmlinux --codec lz4)"),
      HasSubstr("Linux version " + release_of("small.Image")));
}

TEST(Demo, BootsAnArm64KernelOnSuchABoard) {
  const BootFolder folder;
  EXPECT_THAT(folder.must(R"("$SOURCE"/examples/hello-kernel/demo out kernels/debian/arm64.vmlinuz \
                               --codec lz4)"),
              HasSubstr("Linux version " + release_of("debian/arm64.vmlinuz")));
}

}  // namespace
}  // namespace piggy::test
