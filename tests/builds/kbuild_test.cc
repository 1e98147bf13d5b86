// share/kbuild.mk, under the kernel's own makefiles.
#include <gmock/gmock.h>

#include "support/kernels.h"
#include "support/scratch.h"

namespace piggy::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// ctest may itself run under make.
const std::string kMake = "env -u MAKEFLAGS -u MAKELEVEL make ";
// The variable of the manual, and the program under test, wherever that was built.
const std::string kPiggy = R"(MAKEFILES="$SOURCE/share/kbuild.mk" PIGGY=piggy )";

class Kbuild : public testing::Test, public Scratch {
 protected:
  Kbuild() { must("ln -s " + shell_quoted(kernel_path("")) + " kernels"); }
};

TEST_F(Kbuild, MakesAZImageThatBootsWithAnAppendedTreeAndThenItsOwnAgain) {
  must(R"(set -e
    cp -a kernels/small out && ln -s out/arch/arm/boot boot
    cmake --install "$BUILD" --prefix "$PWD/usr")");
  const std::string make = kMake + R"(-C kernels/linux-source-6.1 O="$PWD/out" ARCH=arm \
    CROSS_COMPILE=arm-linux-gnueabihf- LOADADDR=0x42000000 uImage )";
  must(make + "&& cp boot/zImage stock");

  EXPECT_THAT(must(make + R"(MAKEFILES="$PWD/usr/share/piggy/kbuild.mk")"), HasSubstr("PIGGY"));
  must(R"(set -e
    piggy zimage out/vmlinux --kconfig out/.config -o expected
    cmp expected boot/zImage
    tail -c +65 boot/uImage | cmp expected
    arm-linux-gnueabihf-objcopy -O binary -R .note -R .comment -S boot/compressed/vmlinux linux.bin
    cmp expected linux.bin

    qemu-system-arm -M virt,dumpdtb=padded.dtb -cpu cortex-a15 -m 512 -nodefaults -display none
    dtc -q -o board.dtb padded.dtb
    fdtput -t s board.dtb /chosen bootargs 'console=ttyAMA0 tree=appended'
    cat boot/zImage board.dtb >shipped)");
  EXPECT_THAT(must("qemu-boot --kernel shipped --append 'console=ttyAMA0 tree=loaded' "
                   "--until 'Kernel command line.*tree=.*ed'"),
              HasSubstr("tree=appended"));

  must(make + "&& cmp stock boot/zImage && tail -c +65 boot/uImage | cmp stock");
}

// A stored block holds up to 65535 bytes.
TEST_F(Kbuild, FramesAFileOfAnyLengthAsGzip) {
  for (const int length : {0, 1, 65534, 65535, 65536, 2 * 65535}) {
    const Outcome outcome = run("head -c " + std::to_string(length) + R"( kernels/small.Image >plain
      cp plain gz && "$SOURCE/share/kbuild/frame-as-gzip.sh" gz && gunzip <gz | cmp plain)");
    EXPECT_EQ(outcome.status, 0) << length << outcome.err;
  }
}

// Only kbuild's last step runs, on the start of Debian's kernel, so that nothing is compiled.
class KbuildArm64 : public Kbuild {
 protected:
  KbuildArm64() {
    must("mkdir -p arch/arm64/boot && ln -s arch/arm64/boot boot && echo CONFIG_ARM64=y >.config");
    // Without its "MZ", it is a kernel that has no EFI entry and does not say how long it is.
    link_kernel("{ printf AA; head -c 300000 kernels/debian/arm64.vmlinuz | tail -c +3; }");
  }

  void link_kernel(const std::string& source) const {
    must(source + " >kernel && aarch64-linux-gnu-ld -n -b binary -Tdata=0 -e 0 kernel -o vmlinux");
  }

  // The kernel's own zboot program counts as made.
  static std::string make(const std::string& target, const std::string& variables) {
    return kMake + R"(-rR -f kernels/linux-source-6.1/scripts/Makefile.build quiet=quiet_ \
      srctree=kernels/linux-source-6.1 objtree=. obj=arch/arm64/boot KGZIP=gzip \
      OBJCOPY=aarch64-linux-gnu-objcopy -o arch/arm64/boot/vmlinuz.efi.elf arch/arm64/boot/)" +
           target + " " + variables;
  }
};

TEST_F(KbuildArm64, MakesAnImageGzThatGunzipsToAKernelThatBoots) {
  link_kernel("cat kernels/debian/arm64.vmlinuz");
  must(make("Image.gz", kPiggy + "PIGGY_FLAGS='--codec lzo'"));
  EXPECT_EQ(read("boot/Image"), read("kernel"));
  EXPECT_THAT(must("gunzip <boot/Image.gz >plain && piggy info plain"), HasSubstr("lzo"));
  EXPECT_THAT(
      must("qemu-boot --arch arm64 --load 0x48000000 boot/Image.gz --until 'Kernel command' "
           "--u-boot 'setenv bootargs earlycon; setenv kernel_comp_addr_r 0x50000000' "
           "--u-boot 'setenv kernel_comp_size 0x2000000' "
           "--u-boot 'booti 0x48000000 - $fdtcontroladdr'"),
      HasSubstr("Linux version " + release_of("debian/arm64.vmlinuz")));
}

TEST_F(KbuildArm64, PacksTheImageItselfOnlyWhenAsked) {
  must(make("Image.gz", kPiggy + "PIGGY_PACK_IMAGE=y"));
  must(
      "piggy zimage vmlinux -o expected && cmp expected boot/Image && "
      "gunzip <boot/Image.gz | cmp expected");
  must(make("Image.gz", "") + "&& cmp kernel boot/Image && gunzip <boot/Image.gz | cmp kernel");
}

TEST_F(KbuildArm64, MakesAVmlinuzEfiThatFirmwareStarts) {
  link_kernel("cat kernels/debian/arm64.vmlinuz");
  const Outcome outcome =
      run(make("vmlinuz.efi", kPiggy + "PIGGY_FLAGS='--codec lzo' CONFIG_EFI_SBAT_FILE=sbat.csv"));
  EXPECT_THAT(outcome.err, HasSubstr("lacks the data of CONFIG_EFI_SBAT_FILE"));
  EXPECT_THAT(must("piggy info boot/vmlinuz.efi"), HasSubstr("piggy's stub"));
  EXPECT_THAT(must("qemu-boot --arch arm64 --uefi boot/vmlinuz.efi --append earlycon "
                   "--until 'Kernel command'"),
              HasSubstr("by EDK II"));
}

TEST_F(KbuildArm64, MakesNoVmlinuzEfiThatFirmwareCannotStart) {
  EXPECT_THAT(run(make("vmlinuz.efi", kPiggy)).err, HasSubstr("would have no EFI entry"));
  EXPECT_FALSE(has("boot/vmlinuz.efi"));
}

TEST_F(KbuildArm64, RunsPiggyAgainOnlyWhenSomethingHasChanged) {
  const auto again = [&](const std::string& flags) {
    return must(make("Image.gz", kPiggy + "PIGGY_FLAGS=" + shell_quoted(flags)));
  };
  const std::string flags = "--initrd 'a, b#.cpio' --stub-elf stub.elf";
  write("a, b#.cpio", "one");
  EXPECT_THAT(again(""), HasSubstr("PIGGY"));
  EXPECT_THAT(again(flags), HasSubstr("PIGGY"));
  EXPECT_THAT(again(flags), Not(HasSubstr("PIGGY")));
  write("a, b#.cpio", "two");
  EXPECT_THAT(again(flags), HasSubstr("PIGGY"));
  write(".config", "CONFIG_ARM64=y\nCONFIG_EFI=y\n");
  EXPECT_THAT(again(flags), HasSubstr("PIGGY"));
}

TEST_F(KbuildArm64, FindsThePiggyThatItWasInstalledWithUnderAnyName) {
  write("prefix", "it's;(a&b)");
  must(R"sh(mkdir -p "$(<prefix)"/{bin,share} && cp -r "$SOURCE/share" "$(<prefix)/share/piggy" &&
            cp "$BUILD/piggy" "$(<prefix)/bin")sh");
  must("PATH=/usr/bin:/bin " +
       make("Image.gz", R"sh(MAKEFILES="$PWD/$(<prefix)/share/piggy/kbuild.mk")sh"));
  must("piggy zimage vmlinux -o expected && gunzip <boot/Image.gz | cmp expected");
}

TEST_F(KbuildArm64, StopsAtAMistakeAndKeepsTheImage) {
  must(make("Image.gz", kPiggy));
  const Bytes before = read("boot/Image.gz");
  const auto refusal = [&](const std::string& variables) {
    const Outcome outcome = run(make("Image.gz", variables));
    return outcome.status == 0 ? "" : outcome.err;
  };
  EXPECT_THAT(refusal(kPiggy + "PIGGY_FLAGS='--codec rar'"), HasSubstr("rar"));
  EXPECT_THAT(refusal(kPiggy + "PIGGY=absent"), AllOf(HasSubstr("absent"), HasSubstr("not found")));
  EXPECT_THAT(refusal(kPiggy + "PIGGY_PACK_IMAGE=1"), HasSubstr("PIGGY_PACK_IMAGE is y or n"));
  must(R"(ln -s "$SOURCE/share" share)");
  EXPECT_THAT(refusal("MAKEFILES=share/kbuild.mk"), HasSubstr("needs an absolute path"));
  EXPECT_EQ(read("boot/Image.gz"), before);
}

}  // namespace
}  // namespace piggy::test
