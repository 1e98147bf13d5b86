// Linux's own build makes a zImage, with piggy-ld for both of its final links.
#include "boot/board.h"
#include "link/workshop.h"

namespace piggy::test {
namespace {

// Runs `recipe` within kbuild, in the copy of the tree.
std::string kbuild(const std::string& recipe) {
  return "env -u MAKEFLAGS -u MAKELEVEL make -s -C kernels/linux-source-6.1 O=$PWD/tree ARCH=arm "
         "CROSS_COMPILE=arm-linux-gnueabihf- step --eval=" +
         shell_quoted("step: ; " + recipe);
}

TEST(KernelLink, ReachesUserSpace) {
  const BootFolder folder;
  folder.must("cp -a kernels/small/. tree && rm tree/vmlinux tree/.tmp_vmlinux*");
  const Outcome link = folder.run(kbuild(
      R"sh($(srctree)/scripts/link-vmlinux.sh piggy-ld "$(KBUILD_LDFLAGS)" "$(LDFLAGS_vmlinux)")sh"));
  ASSERT_EQ(link.status, 0) << link.err;
  EXPECT_THAT("\n" + link.err, Not(HasSubstr("\nwarning:")));  // those of make start otherwise
  EXPECT_THAT(folder.must("readelf -SnW tree/vmlinux"),
              AllOf(HasSubstr(".vectors.bhb.loop8"), HasSubstr("Build ID")));

  folder.must(
      "cd tree/arch/arm/boot && mkdir -p compressed && piggy flat ../../../vmlinux -o Image && "
      "piggy compress Image --codec gzip --size-word -o compressed/piggy_data && "
      "piggy embed compressed/piggy_data -o compressed/piggy.o");
  folder.must(
      kbuild("$(MAKE) $(build)=$(boot)/compressed LD=piggy-ld -o $(boot)/compressed/piggy.o "
             "$(boot)/compressed/vmlinux"));
  EXPECT_THAT(folder.must("cat tree/arch/arm/boot/compressed/.vmlinux.cmd"),
              HasSubstr(":= piggy-ld "));
  folder.must(
      "test ! -e tree/arch/arm/boot/compressed/.piggy.o.cmd && "
      "piggy flat tree/arch/arm/boot/compressed/vmlinux -o zImage");
  EXPECT_TRUE(boots_directly(folder, "zImage", "kernels/initrd.cpio", kUserSpace));
}

TEST(KernelLink, IsTheOnlyLinkerOfABuildWithModules) {
  const BootFolder folder;
  folder.must("cp -a kernels/modular/. tree");
  const Outcome make = folder.run(
      "env -u MAKEFLAGS -u MAKELEVEL make -s -C kernels/linux-source-6.1 O=$PWD/tree ARCH=arm "
      "CROSS_COMPILE=arm-linux-gnueabihf- LD=$BUILD/libexec/piggy/ld zImage modules");
  ASSERT_EQ(make.status, 0) << make.err;
  EXPECT_THAT(make.err, testing::MatchesRegex("note: -soname=linux-vdso[^\n]*\n"));
  EXPECT_THAT(folder.must("cat tree/include/generated/compile.h"), HasSubstr("piggy"));

  folder.write("init", R"(#!/bin/busybox sh
      /bin/busybox insmod test_module.ko && /bin/busybox insmod configfs.ko &&
        /bin/busybox mount -t configfs none /bin && echo MODULES-OK)");
  folder.must(
      "cpio -id --quiet bin/busybox <kernels/initrd.cpio && chmod +x init && cp tree/lib/*.ko "
      "tree/fs/configfs/*.ko . && "
      "ls -d init bin bin/busybox *.ko | cpio --quiet -o -H newc >initrd.cpio");
  EXPECT_TRUE(boots_directly(folder, "tree/arch/arm/boot/zImage", "initrd.cpio", "MODULES-OK"));
}

TEST(KernelLink, GivesTheImageAndSymbolsOfGnuLd) {
  const BootFolder folder;
  for (const char* linker : {"piggy-ld", "arm-linux-gnueabihf-ld"}) {
    folder.must(fmt::format(
        "here=$PWD && cd kernels/small && {0} -X --pic-veneer --build-id=0x01020304 "
        "-T arch/arm/kernel/vmlinux.lds --whole-archive vmlinux.a init/version-timestamp.o "
        "--no-whole-archive --start-group arch/arm/lib/lib.a lib/lib.a --end-group "
        ".tmp_vmlinux.kallsyms2.o -o $here/elf && cd $here && "
        "arm-none-eabi-objcopy -O binary elf {0}.Image && arm-none-eabi-nm -n elf >{0}.symbols",
        linker));
  }
  folder.must("cmp ./*.Image && diff ./*.symbols");
}

}  // namespace
}  // namespace piggy::test
