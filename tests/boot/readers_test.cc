// What `piggy compress` writes, read by the real kernel and the real U-Boot.
#include <fmt/core.h>

#include "boot/board.h"

namespace piggy::test {
namespace {

// One boot serves every codec, since an initramfs may be several archives in a row. Each holds 3 MB
// of kernel, so that it has many blocks; those of lz4 and xz are longer, so theirs hold more. lz4
// has no end mark and must come last.
TEST(Kernel, UnpacksAnInitramfsOfEachCodec) {
  const BootFolder folder;
  folder.write("init", R"(#!/bin/busybox sh
/bin/busybox md5sum -c /sums && echo ALL-SIX-MATCH
/bin/busybox poweroff -f
)");
  folder.must(R"(
    set -e
    archive() { printf '%s\n' "$@" | cpio --quiet -o -H newc; }
    chmod +x init
    codecs="gzip lzo lzma xz zstd lz4"
    for codec in $codecs; do cp kernels/small.Image $codec; done
    for codec in xz lz4; do truncate -s 17M $codec; head -c 99999 kernels/small.Image >>$codec; done
    md5sum $codecs >sums
    { cat kernels/initrd.cpio; archive init sums; } >initrd
    for codec in $codecs; do
      archive $codec >$codec.cpio
      piggy compress $codec.cpio --codec $codec --for kernel -o packed
      cat packed >>initrd
    done)");
  EXPECT_TRUE(boots_directly(folder, "kernels/debian/armhf.vmlinuz", "initrd", "^ALL-SIX-MATCH"));
}

TEST(UBoot, BootsAGzipImageOnArm) {
  const BootFolder folder;
  folder.must(
      "piggy compress kernels/small.Image --codec gzip --for u-boot -o Image.gz && "
      "mkimage -A arm -O linux -T kernel -C gzip -a 0x40008000 -e 0x40008000 -d Image.gz uImage");
  EXPECT_TRUE(reaches_user_space(folder, "bootm", "uImage"));
}

// These are the codecs that Debian's U-Boot for QEMU has.
class UBootOnArm64 : public testing::TestWithParam<std::string> {};

TEST_P(UBootOnArm64, UnpacksAnImage) {
  const BootFolder folder;
  folder.must(fmt::format(
      "cp kernels/small.Image Image && truncate -s 9M Image && head -c 99999 Image >end && "
      "cat end >>Image && piggy compress Image --codec {0} --for u-boot -o packed && "
      "mkimage -A arm64 -O linux -T kernel -C {0} -a 0x42000000 -e 0x42000000 -d packed uImage",
      GetParam()));
  const size_t size = folder.read("Image").size();
  EXPECT_TRUE(u_boot_shows(
      folder, {{0x44000000, "uImage"}, {0x48000000, "Image"}},
      {"bootm start 0x44000000", "bootm loados", fmt::format("cmp.b 42000000 48000000 {:x}", size)},
      fmt::format("Total of {} byte.s. were the same", size), "arm64"));
}

INSTANTIATE_TEST_SUITE_P(Codec, UBootOnArm64, testing::Values("gzip", "lzma", "lz4"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace piggy::test
