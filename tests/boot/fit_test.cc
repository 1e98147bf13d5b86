// FITs under Debian's U-Boot, which takes its keys from the device tree that QEMU gives it.
#include <fmt/core.h>

#include "boot/board.h"
#include "support/fit_folder.h"

namespace piggy::test {
namespace {

class FitBoard : public testing::Test, public BootFolder {
 protected:
  // board.dtb is for the kernel, and u-boot.dtb is a copy for U-Boot.
  void prepare(const std::string& arch) {
    arch_ = arch;
    add_boards_and_key(*this);
    must(
        fmt::format("qemu-system-{} -M virt,dumpdtb=raw.dtb -m 512 -nodefaults -display none -bios "
                    "/dev/null && "
                    "dtc -q -I dtb -O dtb -o board.dtb raw.dtb && cp board.dtb u-boot.dtb",
                    arch == "arm" ? "arm -cpu cortex-a15" : "aarch64 -cpu cortex-a53"));
  }

  // The console, up to a line that matches `until`.
  std::string console(const std::string& configuration, const std::string& until) const {
    const Outcome outcome = run(fmt::format(
        "qemu-boot --arch {} --load 0x48000000 fit --u-boot 'setenv bootargs console=ttyAMA0' "
        "--u-boot 'bootm 0x48000000{}' --until {} -- -dtb u-boot.dtb",
        arch_, configuration, shell_quoted(until)));
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    return outcome.out;
  }

  void change_byte_after(std::string_view landmark) const {
    Bytes fit = read("fit");
    fit.at(ByteView(fit).find(landmark).value_or(fit.size()) + landmark.size()) ^= 1;
    write("fit", fit);
  }

 private:
  std::string arch_;
};

constexpr const char* kSignatureHolds = "sha256,rsa2048:dev+ OK";

TEST_F(FitBoard, ArmBootsASignedFitAndRejectsAChangedOne) {
  prepare("arm");
  must(
      "piggy zimage kernels/small/vmlinux --codec lz4 -o zImage && "
      "piggy fit --kernel zImage --dtb a.dtb --dtb board.dtb --initrd kernels/initrd.cpio "
      "--key keys/dev.key --add-key-to u-boot.dtb -o fit && cp fit good");
  EXPECT_NE(console("#conf-2", kUserSpace).find(kSignatureHolds), std::string::npos);

  change_byte_after("\x18\x28\x6f\x01");
  console("#conf-2", "Bad hash value for 'hash-1' hash node in 'kernel-1'");
  must("cp good fit");
  change_byte_after("Linux-");
  console("#conf-2", "Failed to verify required signature 'key-dev'");
}

TEST_F(FitBoard, Arm64BootsASignedFitWithExternalData) {
  prepare("arm64");
  must(
      "piggy fit --kernel kernels/debian/arm64.vmlinuz --codec lz4 --load 0x40200000 "
      "--dtb board.dtb --key keys/dev.key --add-key-to u-boot.dtb --external 4K -o fit");
  EXPECT_NE(console("#conf-1", "Linux version").find(kSignatureHolds), std::string::npos);
}

TEST_F(FitBoard, BootsWhatBuildMakes) {
  prepare("arm");
  must(
      "piggy build kernels/small/vmlinux -o out --codec lz4 --load 0x42000000 --fit-dtb board.dtb "
      "--fit-initrd kernels/initrd.cpio && cp out/fitImage fit");
  console("", kUserSpace);
}

// This U-Boot leaves the device tree and the initrd where they lie in the FIT.
TEST_F(FitBoard, BootsWhateverTheSizesOfTheImages) {
  prepare("arm");
  for (const std::string options : {"", "--external 4"}) {
    for (const int more : {4, 8}) {
      must(fmt::format(
          "cp kernels/initrd.cpio initrd && truncate -s %4096 initrd && truncate -s +{} initrd && "
          "piggy fit --kernel kernels/small.Image --load 0x40008000 --initrd initrd "
          "--dtb board.dtb {} -o fit",
          more, options));
      console("", kUserSpace);
    }
  }
}

TEST_F(FitBoard, BootsASourceThatTheDropInSigned) {
  prepare("arm");
  write("x.its", kFitSource);
  // This U-Boot lets a device tree grow where it lies, here into the ramdisk, unless it is moved.
  must(
      "sed -i '/a.dtb/a load = <0x43000000>;' x.its && "
      "cp kernels/small.Image kernel && cp kernels/initrd.cpio initrd && cp board.dtb a.dtb && "
      "piggy-mkimage -f x.its fit && piggy-mkimage -F -E -p 2000 -k keys -K u-boot.dtb -r fit");
  EXPECT_NE(console("#conf-a", kUserSpace).find(kSignatureHolds), std::string::npos);
}

TEST_F(FitBoard, VerifiesSignedImages) {
  prepare("arm");
  must(
      "openssl genrsa -out keys/big.key 4096 && "
      "piggy-mkimage -f auto -A arm -C none -a 40008000 -d kernels/small.Image -b board.dtb "
      "-k keys -g big -o sha256,rsa4096 -K u-boot.dtb -r fit");
  EXPECT_NE(console("", "Linux version").find("sha256,rsa4096:big+ OK"), std::string::npos);
  change_byte_after("Linux version");
  console("", "Failed to verify required signature 'key-big'");
}

}  // namespace
}  // namespace piggy::test
