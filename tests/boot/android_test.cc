// Android boot images from mkbootimg, repacked, read back by unpack_bootimg, and booted.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "boot/board.h"

namespace piggy::test {
namespace {

// The old ramdisk has no init, and the old kernel is cut, so only the new ones can pass.
TEST(RepackedAndroid, TheNewKernelAndRamdiskReachUserSpace) {
  const BootFolder folder;
  folder.must(R"(
    { head -c 100000 kernels/small.Image; echo 'Linux version 1.0 (old)'; } | gzip >old.gz
    echo '/dts-v1/; / { };' | dtc -q -o board.dtb
    mkbootimg --header_version 2 --kernel old.gz --ramdisk old.gz --dtb board.dtb -o boot.img &&
    piggy repack boot.img -o new.img --kernel kernels/small/vmlinux --codec lz4 \
      --initrd kernels/initrd.cpio &&
    unpack_bootimg --boot_img new.img --out out && cmp out/dtb board.dtb)");
  EXPECT_TRUE(boots_directly(folder, "out/kernel", "out/ramdisk", kUserSpace));
}

TEST(RepackedAndroid, AGenericImageWithANewCodecReachesUserSpace) {
  const BootFolder folder;
  folder.must(R"(
    mkbootimg --header_version 3 --kernel kernels/stock/small.gzip.zImage \
      --ramdisk kernels/initrd.cpio -o boot.img &&
    piggy repack boot.img -o new.img --codec lz4 && unpack_bootimg --boot_img new.img --out out &&
    piggy info out/kernel | grep "piggy's stub")");
  EXPECT_TRUE(boots_directly(folder, "out/kernel", "out/ramdisk", kUserSpace));
}

}  // namespace
}  // namespace piggy::test
