// An arm64 image lives in the memory that loaders leave for the kernel's own.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "abi/zimage.h"
#include "base/limits.h"
#include "boot/board.h"
#include "stub/inputs.h"

namespace piggy::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr size_t kClaimField = 0x10;
constexpr const char* kEveryCodec[] = {
#define PIGGY_CODEC_ROW(name, ...) #name,
#include "abi/codecs.inc"
};

class InPlace : public testing::Test, public BootFolder {
 protected:
  uint64_t claim_of(const std::string& file) const {
    return ByteView(read(file)).read<Le64>(kClaimField);
  }

  // The hardest kind of kernel: it has no bss, and ends in what does not pack.
  void make_image() const {
    Bytes image = read("kernels/debian/arm64.vmlinuz");
    image.resize(500'000);
    image[0] = 0;  // the EFI header would show that it is cut
    image.resize(900'000);
    append(image, noise(400'001, 1));
    overwrite(image, kClaimField, bytes_of(Le64(image.size())));
    write("Image", image);
  }

  // What the stub says when 600 bytes of its payload are `filler`, from this many tenths into it.
  std::string complaint_at(size_t tenths, uint8_t filler) const {
    Bytes file = read("zImage");
    const abi::Part payload = ByteView(file).read<abi::Descriptor>(PIGGY_DESCRIPTOR_OFFSET).payload;
    std::fill_n(&file[payload.offset + (payload.size - 600) * tenths / 10], 600, filler);
    write("damaged", file);
    return must("qemu-boot --arch arm64 --kernel damaged --until halted");
  }
};

TEST_F(InPlace, EveryCodecTakesAtMostAMiBMoreAndSaysSo) {
  make_image();
  Bytes hook = bytes_of(Le32(0xd65f03c0)).copy();  // ret
  hook.resize(64 * kKiB);
  write("hook", hook);
  for (const char* codec : kEveryCodec) {
    SCOPED_TRACE(codec);
    EXPECT_THAT(
        run(fmt::format("piggy zimage Image -o zImage --hook hook --codec {}", codec)).err,
        AllOf(HasSubstr("note: this image asks the loader for"), Not(HasSubstr("warning"))));
    EXPECT_LE(claim_of("zImage"), claim_of("Image") + kMiB);
    EXPECT_TRUE(keeps_the_rules(*this, "zImage", "Image"));
  }
}

// The stream may stop at once, end too soon, or bring the output over what is not yet summed.
TEST_F(InPlace, EveryCodecBlamesTheChecksumForDamage) {
  make_image();
  const std::string make = "piggy zimage Image -o zImage --report pl011:0x9000000 ";
  for (const char* codec : kEveryCodec) {
    must(fmt::format("{} --codec {}", make, codec));
    for (const auto& [tenths, filler] : {std::pair{0, 0x55}, {1, 0xff}, {2, 0x01}, {10, 0xaa}}) {
      EXPECT_THAT(complaint_at(tenths, filler), HasSubstr("payload is corrupt (wrong checksum)"))
          << codec << " at " << tenths;
    }
  }
  must(make + "--codec lz4 --no-check");
  EXPECT_THAT(complaint_at(0, 0x55), HasSubstr("it does not unpack"));
}

TEST_F(InPlace, AFilterIsUndoneBehindTheWindow) {
  make_image();
  for (const char* codec : {"gzip", "lzo", "lz4"}) {
    must(fmt::format("piggy zimage Image -o zImage --filter --codec {}", codec));
    EXPECT_TRUE(keeps_the_rules(*this, "zImage", "Image")) << codec;
  }
}

TEST_F(InPlace, TheHeaderCoversWhatTheFileCarriesAndAWarningSaysIfThatIsMuch) {
  make_image();
  write("initrd", noise(2 * kMiB, 2));
  write("board.dtb", compile_tree("/ { padded; };", "-S 100000"));
  EXPECT_THAT(run("piggy zimage Image -o zImage --codec lz4 --initrd initrd --dtb board.dtb").err,
              AllOf(HasSubstr("warning: this image asks the loader for"),
                    HasSubstr("load the initrd on its own")));
  EXPECT_GE(claim_of("zImage"), read("zImage").size());

  must("piggy zimage Image -o zImage --codec none --appended-dtb");
  EXPECT_GE(claim_of("zImage"), read("zImage").size() + 512 * kKiB);
  EXPECT_LE(claim_of("zImage"), claim_of("Image") + kMiB);
}

// The payload is moved over the place where the initrd was.
TEST_F(InPlace, DebiansKernelTakesNoMoreAndRunsTheInitrdThatItCarries) {
  Bytes initrd = read("kernels/initrd.cpio");
  initrd.insert(initrd.begin(), 6 * kMiB, 0);
  write("initrd", initrd);
  EXPECT_THAT(
      run("piggy zimage kernels/debian/arm64.vmlinuz -o zImage --codec lz4 --initrd initrd").err,
      AllOf(HasSubstr("note: the initrd takes"), Not(HasSubstr("asks the loader"))));
  EXPECT_EQ(claim_of("zImage"), claim_of("kernels/debian/arm64.vmlinuz"));
  EXPECT_TRUE(boots_directly(*this, "zImage", "", kUserSpace, "arm64"));
}

// QEMU starts U-Boot at the kernel's address, so the image is copied there, as `load` would.
TEST_F(InPlace, DebiansKernelBootsARaspberryPi3AtUBootsDefaultAddresses) {
  const std::string initrd = "kernels/initrd.cpio";
  for (const auto& [options, until] :
       {std::pair{"--codec lz4", kUserSpace}, {"", "Freeing initrd memory"}}) {
    must(fmt::format("piggy zimage kernels/rpi3/vmlinuz -o zImage {}", options));
    EXPECT_TRUE(u_boot_shows(
        *this, {{0x10000000, "zImage"}, {0x2600000, "kernels/rpi3/board.dtb"}, {0x2700000, initrd}},
        {fmt::format("cp.q 0x10000000 $kernel_addr_r {:#x}", read("zImage").size() / 8),
         "setenv bootargs earlycon=pl011,0x3f201000 console=ttyAMA0",
         fmt::format("booti $kernel_addr_r $ramdisk_addr_r:{:x} $fdt_addr_r", read(initrd).size())},
        until, "rpi3"));
  }
}

}  // namespace
}  // namespace piggy::test
