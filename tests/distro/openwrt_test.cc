// share/openwrt.mk, with a stand-in for the few names of OpenWrt's that it relies on.
#include <fmt/core.h>

#include "cli/shell.h"

namespace piggy::test {
namespace {

constexpr std::string_view kImageMakefile = R"(
KDIR = $(TOPDIR)/kdir
LINUX_DIR = $(KDIR)/linux
PLATFORM_DIR = $(TOPDIR)/board
KERNEL_PATCHVER = 6.1
LINUX_KARCH = arm
TARGET_DEVICES = router other
DEVICE_NAME = router
KERNEL_LOADADDR = 0x48008000
FROM = zImage

blank := $() $()
define build_cmd
$(call Build/$(firstword $1),$(wordlist 2,99,$1))

endef
split_args = $(foreach step,$(subst |, ,$(subst $(blank),~,$1)),$(call $2,$(subst ~, ,$(step))))
concat_cmd = $(call split_args,$1,build_cmd)

Build/kernel-bin = cp $< $@
Build/append-dtb = cat $(TOPDIR)/board.dtb >>$@
Build/gzip = gzip -1n $@ && mv $@.gz $@
Build/lzma = lzma -0 $@ && mv $@.lzma $@
Build/uImage = mkimage -A arm -C $1 -a $(KERNEL_LOADADDR) -d $@ $@.new && mv $@.new $@
Build/boot-partition = mkdir -p $@ && cp $(KDIR)/$(FROM) $@

$(TOPDIR)/disk: $(TOPDIR)/kernel
	$(call concat_cmd,boot-partition)
$(TOPDIR)/kernel: $(KDIR)/$(FROM) image_prepare
	$(call concat_cmd,$(KERNEL))
image_prepare:
)";

class OpenWrt : public Shell {
 protected:
  OpenWrt() {
    must(fmt::format(R"(set -e
      mkdir -p board/{{image,patches-6.1}} kdir/linux
      cp {} kdir/zImage
      cp {} kdir/linux/.config
      cp Image kdir/Image
      cp vmlinux kdir/vmlinux.debug)",
                     shell_quoted(kernel_path("stock/small.gzip.zImage")),
                     shell_quoted(kernel_path("small/.config"))));
    write("board/image/Makefile", kImageMakefile);
  }

  static std::string stock(const std::string& recipe) {
    return "TOPDIR=$PWD make -C board/image KERNEL='" + recipe + "' ";
  }
  static std::string with_piggy(const std::string& recipe) {
    return stock(recipe) + "MAKEFILES=$SOURCE/share/openwrt.mk PIGGY_FLAGS='--codec lz4' ";
  }

  std::string boot(const std::string& until) const {
    return must(
        "qemu-boot --load 0x50000000 kernel --u-boot 'setenv bootargs console=ttyAMA0' "
        "--u-boot 'bootm 0x50000000 - $fdtcontroladdr' --until '" +
        until + "'");
  }
};

TEST_F(OpenWrt, PutsTheStubBeforeTheAppendedTreeAndIsUndone) {
  must(R"(qemu-system-arm -M virt,dumpdtb=virt.dtb -cpu cortex-a15 -m 512 -nodefaults -display none
          dtc -q -o board.dtb virt.dtb && fdtput -ts board.dtb / model 'Appended board')");
  const std::string recipe = "kernel-bin | append-dtb | uImage none";
  must(with_piggy(recipe));
  EXPECT_THAT(must("piggy info kernel"), HasSubstr("piggy's stub"));
  EXPECT_THAT(must("piggy info disk/zImage"), HasSubstr("lz4 stream"));
  EXPECT_THAT(boot("Machine model"), HasSubstr("Appended board"));

  must(stock(recipe));
  must("cat kdir/zImage board.dtb | cmp -i 0:64 - kernel && cmp kdir/zImage disk/zImage");
}

TEST_F(OpenWrt, TakesThePlaceOfTheLoadersCompression) {
  must(with_piggy("kernel-bin | lzma | uImage lzma") + "FROM=Image");
  EXPECT_THAT(must("piggy info kernel"),
              testing::AllOf(HasSubstr("compression none"), HasSubstr("0x48008000"),
                             Not(HasSubstr("lzma"))));
  EXPECT_THAT(boot("Linux version"), HasSubstr(release_of("small.Image")));

  // Here another recipe says that the kernel is gzip.
  must(with_piggy("kernel-bin | gzip") + "FROM=Image && gunzip <kernel | cmp - disk/Image");
  EXPECT_THAT(must("piggy info disk/Image"), HasSubstr("piggy's stub"));
}

TEST_F(OpenWrt, ChangesOnlyTheChosenDevicesAndRecipesThatNameTheStep) {
  must(with_piggy("kernel-bin") + "PIGGY_DEVICES=other");
  must("cmp kdir/zImage kernel && cmp kdir/zImage disk/zImage");
  must(with_piggy("kernel-bin | piggy --no-check") + "PIGGY_DEVICES=other");
  must("piggy zimage kdir/zImage -o wanted --codec lz4 --no-check --kconfig kdir/linux/.config");
  must("cmp wanted kernel && cmp wanted disk/zImage");
}

TEST_F(OpenWrt, StopsWhereTheImageWouldBeWrongOrStock) {
  must("touch kdir/vmlinux.elf");
  for (const auto& [command, message] : std::vector<std::pair<std::string, std::string>>{
           {with_piggy("kernel-bin | lzma") + "FROM=Image", "recipe \"kernel-bin | lzma\""},
           {with_piggy("kernel-bin") + "FROM=vmlinux.elf", "for vmlinux.elf"},
           {with_piggy("append-dtb"), "has no place"},
           {with_piggy("kernel-bin") + "PIGGY_DEVICES=ruoter", "names ruoter"},
           {with_piggy("kernel-bin") + "LINUX_KARCH=mips", "is mips, not ARM"},
           {with_piggy("kernel-bin") + "IB=1", "Image Builder"},
           {with_piggy("kernel-bin") + "TARGET_DEVICES=", "without recipes"},
           {"cp $SOURCE/share/openwrt.mk . && make MAKEFILES=openwrt.mk", "an absolute path"}}) {
    EXPECT_THAT(said(2, command), HasSubstr(message));
    EXPECT_FALSE(has("kernel"));
  }
  write("board/patches-6.1/1-watchdog.patch", "+++ b/arch/arm/boot/compressed/head.S\n");
  EXPECT_THAT(said(2, with_piggy("kernel-bin")), HasSubstr("patched by 1-watchdog.patch"));
  must(with_piggy("kernel-bin") + "PIGGY_DROP_PATCHES=y");
}

TEST_F(OpenWrt, ReachesTheImagesFromTheTopAndNoPackagesSources) {
  must("mkdir -p include package/source && touch include/image.mk");
  write("Makefile", "export TOPDIR := $(CURDIR)\nall: ; $(MAKE) -C package && $(MAKE) -C board\n");
  write("board/Makefile", "all: ; $(MAKE) -C image KERNEL=kernel-bin\n");
  write("package/Makefile", "all: ; echo $(MAKEFILE_LIST) && $(MAKE) -C source\n");
  write("package/source/Makefile",
        "MAKEFILES := $(strip $(MAKEFILES) its own)\nall: ; echo $(MAKEFILES) $(CFLAGS)\n");
  for (const std::string make : {"make MAKEFILES=$file", "MAKEFILES=$file make"}) {
    EXPECT_THAT(must("file=$SOURCE/share/openwrt.mk; rm -f kernel; " + make +
                     " -s PIGGY_FLAGS='--codec lz4' CFLAGS='-g -O'"),
                testing::StartsWith("Makefile\nits own -g -O\n"));
    EXPECT_THAT(must("piggy info kernel"), HasSubstr("lz4 stream"));
  }
}

}  // namespace
}  // namespace piggy::test
