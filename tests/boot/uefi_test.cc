// Debian's kernels behind piggy's stub, started by EDK II, U-Boot's bootefi and GRUB.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "boot/board.h"

namespace piggy::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

struct Family {
  std::string arch, kernel, default_program, command;
};

void PrintTo(const Family& family, std::ostream* out) { *out << family.arch; }

// A disk with a FAT file system, which holds the folder "disk".
constexpr const char* kDisk = " -drive if=virtio,format=raw,readonly=on,file=fat:disk";

class UefiBoard : public BootFolder {
 protected:
  explicit UefiBoard(const Family& chosen) : family(chosen) {
    must("mkdir -p disk/EFI/BOOT && cp kernels/initrd.cpio disk");
  }

  void make_zimage(const std::string& options = "", const std::string& codec = "lz4") const {
    must(
        fmt::format("piggy zimage {} -o disk/zImage --codec {} {}", family.kernel, codec, options));
  }
  std::string start(const std::string& arguments, const std::string& until = kUserSpace) const {
    return must(fmt::format("qemu-boot --arch {} --until '{}' {}", family.arch, until, arguments));
  }
  std::string bootefi(const std::string& command_line, const std::string& until = kUserSpace,
                      const std::string& qemu = "") const {
    return start(fmt::format("--u-boot 'load virtio 0:1 0x44000000 zImage' "
                             "--u-boot 'setenv bootargs console=ttyAMA0 {}' "
                             "--u-boot 'bootefi 0x44000000 $fdtcontroladdr' -- {} {}",
                             command_line, kDisk, qemu),
                 until);
  }

  Family family;
};

class Uefi : public testing::TestWithParam<Family>, public UefiBoard {
 protected:
  Uefi() : UefiBoard(GetParam()) {}
};

const Family kArm32 = {"arm", "kernels/debian/armhf.vmlinuz", "BOOTARM.EFI", "bootz"};
const Family kArm64 = {"arm64", "kernels/debian/arm64.vmlinuz", "BOOTAA64.EFI", "booti"};
INSTANTIATE_TEST_SUITE_P(Debian, Uefi, testing::Values(kArm32, kArm64),
                         [](const auto& each) { return each.param.arch; });

TEST_P(Uefi, EdkIiGivesLinuxWhatItGivesTheKernelsOwnImage) {
  make_zimage();
  const auto findings = [&](const std::string& image) {
    write("console", start("--uefi " + image +
                           " --initrd kernels/initrd.cpio --append 'console=ttyAMA0 a=\"b c\"' "
                           "-- -device ramfb -device virtio-rng-pci"));
    // Without times and addresses, and with the tables in one order. The initrd may be named in a
    // table or in the tree.
    return must(
        R"(grep -aE '\] (efi|rtc-efi.*registered|secureboot|Kernel command|Registered efi)' console |
                   sed -E 's/^[^]]*] //; s/ INITRD=\w+//; s/[= ]0x\w+//g; /MEMRESERVE/s/ /\n/g' | sort
                   grep -aoE '/[0-9]+K available' console)");
  };
  const std::string found = findings("disk/zImage");
  EXPECT_THAT(found, AllOf(HasSubstr("by EDK II"), HasSubstr("a=\"b c\""), HasSubstr("\nRNG\n"),
                           HasSubstr("efifb: mode is 800x600x32"), HasSubstr("rtc-efi")));
  EXPECT_EQ(found, findings(family.kernel));
}

TEST_P(Uefi, OneFileStartsByBootefiAndWithoutUefi) {
  make_zimage();
  EXPECT_THAT(bootefi("initrd=/initrd.cpio", kUserSpace, "-M virtualization=on -smp 2"),
              AllOf(HasSubstr("by Das U-Boot"), HasSubstr("Registered efivars"),
                    testing::ContainsRegex("All CPU.s. started (in HYP|at EL2)")));
  EXPECT_TRUE(reaches_user_space(*this, family.command, "disk/zImage", family.arch));
}

TEST_P(Uefi, GrubStartsItWithAnInitrd) {
  make_zimage();
  must(fmt::format("cp kernels/grub/{}.efi disk/EFI/BOOT/{}", family.arch, family.default_program));
  write("disk/EFI/BOOT/grub.cfg", "linux /zImage console=ttyAMA0\ninitrd /initrd.cpio\nboot\n");
  EXPECT_THAT(start("--uefi disk"),
              AllOf(HasSubstr("command line: BOOT_IMAGE=/zImage"), HasSubstr("by EDK II")));
}

TEST_P(Uefi, SecureBootStartsItOnlyOnceSbsignHasSignedIt) {
  make_zimage();
  must(R"(set -e
    keys=/usr/share/qemu-efi-aarch64/PkKek-1-snakeoil
    openssl rsa -in $keys.key -passin pass:snakeoil -out key
    sbsign --key key --cert $keys.pem disk/zImage --output signed
    sbverify --cert $keys.pem signed
    cp /usr/share/AAVMF/AAVMF_VARS.snakeoil.fd variables)");
  const auto with_keys = [&](const std::string& image) {
    return start("--uefi " + image +
                     " --append console=ttyAMA0 -- -drive if=pflash,format=raw,file=variables",
                 "Security Violation|secureboot: ");
  };
  EXPECT_THAT(with_keys("signed"), HasSubstr("secureboot: Secure boot enabled"));
  EXPECT_THAT(with_keys("disk/zImage"), Not(HasSubstr("Linux version")));
  EXPECT_TRUE(boots_directly(*this, "signed", "kernels/initrd.cpio", "Linux version", family.arch));

  EXPECT_THAT(must("piggy info signed"), AllOf(HasSubstr("UEFI entry"), HasSubstr("Secure Boot")));
  EXPECT_THAT(run("piggy repack signed --codec none -o again").err, HasSubstr("sbsign"));
  EXPECT_THAT(must("piggy info again | head -3"), HasSubstr("UEFI entry"));
  must("piggy unpack signed -o ours && piggy unpack again -o theirs && cmp {ours,theirs}/Image");
}

TEST_P(Uefi, ACarriedInitrdTakesThePlaceOfTheLoaders) {
  make_zimage("--initrd kernels/initrd.cpio");
  write("other", "no initrd at all");
  start("--uefi disk/zImage --initrd other --append console=ttyAMA0");
  bootefi("");
}

TEST_P(Uefi, AFailureIsToldToTheConsoleAndTheHookAndThenTheFirmwareGoesOn) {
  // It prints "!" and the cause.
  write("hook.c", R"(void hook(int event, void* scratch, int cause) {
                       volatile int* data = (int*)0x9000000;
                       if (event == 2) *data = '!', *data = '0' + cause;
                     })");
  must(
      fmt::format("clang --target={}-none-elf -Os -c hook.c && "
                  "llvm-objcopy -O binary -j .text hook.o hook",
                  family.arch == "arm" ? "armv7a" : "aarch64"));
  make_zimage("--hook hook --hook-failures");
  must("cp disk/zImage disk/whole");
  Bytes zimage = read("disk/zImage");
  zimage[zimage.size() / 2] ^= 1;
  write("disk/zImage", zimage);
  // The second image needs the memory that the first had.
  EXPECT_THAT(start(std::string("--u-boot 'setenv bootargs console=ttyAMA0; for f in zImage whole; "
                                "do load virtio 0:1 0x44000000 $f; bootefi 0x44000000 "
                                "$fdtcontroladdr; done' --") +
                        kDisk,
                    "K available"),
              AllOf(HasSubstr("piggy: error: the payload is corrupt"), HasSubstr("!5"),
                    HasSubstr("K/524288K available")));
}

TEST_P(Uefi, LeavingTheEntryOutLeavesAllOfItsCodeOut) {
  const auto symbols = [&](const std::string& options) {
    make_zimage("--stub-elf stub.elf " + options, "none");
    return must("llvm-nm -C stub.elf; head -c 2 disk/zImage; llvm-strings stub.elf");
  };
  EXPECT_THAT(symbols(""), AllOf(HasSubstr("efi::"), HasSubstr("\nMZ"), HasSubstr("dtb=")));
  EXPECT_THAT(symbols("--no-efi"),
              Not(testing::AnyOf(HasSubstr("efi"), HasSubstr("\nMZ"), HasSubstr("dtb="))));
  EXPECT_THAT(run("piggy repack disk/zImage --codec lz4 -o kept").err, HasSubstr("--no-efi"));
  EXPECT_THAT(must("piggy zimage kept --efi --codec none -o again --json | grep -m1 efi_entry"),
              HasSubstr("true"));
  must("cmp -n 2 again " + family.kernel);
}

TEST_P(Uefi, EveryCodecStartsDebiansKernel) {
  for (const char* codec : {"none", "gzip", "lzo", "lzma", "xz", "lz4", "zstd", "armz"}) {
    make_zimage("", codec);
    start("--uefi disk/zImage --initrd kernels/initrd.cpio --append console=ttyAMA0");
  }
}

class Uefi32 : public testing::Test, public UefiBoard {
 protected:
  Uefi32() : UefiBoard(kArm32) {}
};

TEST_F(Uefi32, ReadsATreeAndSeveralInitrdsFromItsVolume) {
  make_zimage();
  must(R"(set -e
    qemu-system-arm -M virt,dumpdtb=padded.dtb -cpu cortex-a15 -m 512 -nodefaults -display none
    mkdir disk/boot second
    dtc -q -o disk/boot/board.dtb padded.dtb
    fdtput -t s disk/boot/board.dtb / model 'From a file'
    gzip -c disk/initrd.cpio >disk/first
    printf '#!/bin/busybox sh\necho SECOND-INIT\n' >second/init && chmod +x second/init
    echo init | cpio --quiet -D second -o -H newc >disk/second)");
  EXPECT_THAT(bootefi("dtb=/boot/board.dtb initrd=first initrd=second efi=novamap", "SECOND-INIT"),
              HasSubstr("Machine model: From a file"));
}

TEST_F(Uefi32, ObeysAFixedAddressAndNoinitrd) {
  make_zimage("--zreladdr 0x48208000");
  EXPECT_THAT(bootefi("initrd=gone noinitrd", "K available"),
              AllOf(HasSubstr("K/393216K available"), Not(HasSubstr("cannot read"))));
  make_zimage("--zreladdr 0x80208000");
  EXPECT_THAT(bootefi("", "piggy: error"), HasSubstr("does not fit in RAM"));
}

TEST_F(Uefi32, GoesOnWithoutAMissingInitrdButNotWithoutItsTree) {
  make_zimage();
  EXPECT_THAT(bootefi("initrd=gone", "Linux version"), HasSubstr("piggy: cannot read initrd=gone"));
  EXPECT_THAT(bootefi("dtb=gone", "piggy: error"), HasSubstr("piggy: cannot read dtb=gone"));
  EXPECT_THAT(bootefi("dtb=initrd.cpio", "piggy: error"), HasSubstr("the DTB is corrupt"));
}

class SmallUefiKernel : public testing::Test, public BootFolder {
 protected:
  SmallUefiKernel() { make_small_efi_kernels(*this); }

  std::string bootefi(const std::string& arch, const std::string& until) const {
    return must(fmt::format(
        R"sh(qemu-boot --arch {} --until '{}' --load 0x44000000 zImage \
             --u-boot "bootefi 0x44000000:$(printf %x $(stat -c %s zImage)) \$fdtcontroladdr")sh",
        arch, until));
  }
};

TEST_F(SmallUefiKernel, StartsWithEveryCodecAndEveryCpu) {
  for (const char* codec : {"none", "gzip", "lzo", "lzma", "xz", "lz4", "zstd", "armz"}) {
    for (const std::string cpu : {"armv5", "armv6", "armv7", "arm64"}) {
      const bool is_arm64 = cpu == "arm64";
      must(fmt::format("piggy zimage {} --cpu {} --codec {} -o zImage",
                       is_arm64 ? "efi64" : "efi32 --text-offset 0x8000", cpu, codec));
      bootefi(is_arm64 ? "arm64" : "arm", "UNPACKED");
    }
  }
}

TEST_F(SmallUefiKernel, ThatGivesUpHandsBackToTheFirmware) {
  must("piggy zimage efi64 -o zImage --initrd efi32");
  EXPECT_THAT(bootefi("arm64", "Application failed"), HasSubstr("own EFI code refused"));
}

TEST_F(SmallUefiKernel, WithAHeaderThatNoStubCanFollowIsRefused) {
  Bytes image = read("efi64");
  overwrite(image, 0x68, bytes_of(Le32(0x80000)));  // an entry past the code
  write("efi64", image);
  EXPECT_THAT(run("piggy zimage efi64 -o zImage").err, HasSubstr("--no-efi makes an image"));
  must("piggy zimage efi64 -o zImage --no-efi");
}

TEST_F(SmallUefiKernel, CannotGiveItsEntryToAKernelWithoutUefi) {
  EXPECT_THAT(run("piggy zimage kernels/small/vmlinux -o zImage --efi").err,
              HasSubstr("build it with CONFIG_EFI"));
  must("piggy zimage efi32 --cpu armv7 --text-offset 0x8000 --codec none -o old");
  EXPECT_THAT(run("piggy repack old --kernel kernels/small/vmlinux -o new").err,
              HasSubstr("UEFI could start the old image, but cannot start this kernel"));
}

}  // namespace
}  // namespace piggy::test
