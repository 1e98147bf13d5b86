#include "image/kernel/kernel.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/file.h"
#include "support/kernels.h"
#include "support/scratch.h"

namespace piggy::image {
namespace {

using testing::HasSubstr;

Kernel read(const std::string& path, const KernelOptions& options = {}) {
  Diagnostics diagnostics;
  return read_kernel(read_file(path).bytes(), options, diagnostics);
}

std::string refusal(const std::string& path, const KernelOptions& options = {}) {
  return test::error_of([&] { read(path, options); });
}

// A program that is laid out as a kernel is.
std::string link_kernel(const test::Scratch& scratch, const std::string& source,
                        const std::string& order = "-EL") {
  scratch.write("k.s", ".globl _text\n_text:\n" + source + "\n");
  scratch.must(
      fmt::format("arm-linux-gnueabihf-as {0} k.s -o k.o && "
                  "arm-linux-gnueabihf-ld {0} -e _text -Ttext 0xc0208000 k.o -o k",
                  order));
  return scratch.path("k");
}

TEST(Kernel, TakesItsFactsFromTheElfEvenWhenStripped) {
  const test::Scratch scratch;
  const std::string vmlinux = test::kernel_path("small/vmlinux");
  scratch.must("arm-linux-gnueabihf-strip -o stripped " + vmlinux);
  const uint64_t end = std::stoull(
      scratch.must("arm-linux-gnueabihf-nm " + vmlinux + " | grep ' _end$'"), nullptr, 16);
  for (const std::string& path : {vmlinux, scratch.path("stripped")}) {
    const Kernel kernel = read(path);
    EXPECT_TRUE(ByteView(kernel.image) == read_file(test::kernel_path("small.Image")).bytes());
    EXPECT_EQ(kernel.cpu, Cpu::armv7);
    EXPECT_EQ(kernel.code, abi::Filter::arm);
    EXPECT_EQ(kernel.text_offset, 0x8000U);
    EXPECT_EQ(0xc0008000 + kernel.image.size() + kernel.bss_size, end);
    EXPECT_EQ(kernel.release, test::release_of("small.Image"));
    EXPECT_FALSE(kernel.had_efi_entry);
  }
}

TEST(Kernel, FindsTheOldestCoreOfDebiansImages) {
  EXPECT_EQ(read(test::kernel_path("debian/armel.Image"), {.text_offset = 0x8000}).cpu, Cpu::armv5);
  EXPECT_EQ(read(test::kernel_path("debian/rpi.Image"), {.text_offset = 0x8000}).cpu, Cpu::armv6);
  const Kernel armmp = read(test::kernel_path("debian/armhf.Image"), {.text_offset = 0x208000});
  EXPECT_EQ(armmp.cpu, Cpu::armv7);
  EXPECT_TRUE(armmp.had_efi_entry);
  EXPECT_GE(armmp.bss_size, armmp.image.size() / 2);
}

TEST(Kernel, AsksForTheTextOffsetAndWarnsOfAWrongOne) {
  const std::string armmp = test::kernel_path("debian/armhf.Image");
  EXPECT_THAT(refusal(armmp), HasSubstr("suggests --text-offset 0x208000"));
  EXPECT_THAT(refusal(armmp, {.text_offset = 0x80008000}), HasSubstr("cannot work"));
  Diagnostics diagnostics;
  read_kernel(read_file(armmp).bytes(), {.text_offset = 0x8000}, diagnostics);
  EXPECT_EQ(diagnostics.all().at(0).message,
            "--text-offset is 0x8000, but the kernel was built for 0x208000");
}

TEST(Kernel, ReadsAnArm64HeaderAndSeesThatTheEndIsMissing) {
  const std::string path = test::kernel_path("debian/arm64.vmlinuz");
  const Kernel kernel = read(path);
  EXPECT_EQ(kernel.cpu, Cpu::arm64);
  EXPECT_EQ(kernel.code, abi::Filter::arm64);
  EXPECT_EQ(kernel.image.size() + kernel.bss_size, ByteView(kernel.image).read<Le64>(16));
  EXPECT_TRUE(kernel.had_efi_entry);

  const test::Scratch scratch;
  scratch.write("cut", ByteView(kernel.image).slice(0, 100000));
  EXPECT_THAT(refusal(scratch.path("cut")), HasSubstr("cut short"));
}

TEST(Kernel, PrefersProcessorTablesToAttributesAndSeesThumb) {
  const test::Scratch scratch;
  const Kernel kernel = read(link_kernel(scratch,
                                         ".arch armv7-a; add r9, pc, #1; bx r9\n"
                                         R"(.asciz "armv7", "v7", "armv6", "v6")"));
  EXPECT_EQ(kernel.cpu, Cpu::armv6);
  EXPECT_EQ(kernel.code, abi::Filter::thumb);
  EXPECT_EQ(kernel.text_offset, 0x208000U);
}

TEST(Kernel, RefusesWhatNoStubCanStart) {
  const test::Scratch scratch;
  EXPECT_THAT(refusal(link_kernel(scratch, R"(.asciz "armv4t", "v4")")), HasSubstr("ARMv4"));
  EXPECT_EQ(refusal(scratch.path("k"), {.cpu = Cpu::armv5}), "");
  EXPECT_THAT(refusal(link_kernel(scratch, "nop", "-EB")), HasSubstr("big-endian"));
  EXPECT_THAT(refusal(link_kernel(scratch, "__after_proc_init: nop")), HasSubstr("no MMU"));
  EXPECT_THAT(refusal(link_kernel(scratch, "_xiprom: nop")), HasSubstr("xipImage"));
  EXPECT_THAT(refusal(scratch.path("k.o")), HasSubstr("object file"));
  EXPECT_THAT(refusal(scratch.path("k.s")), HasSubstr("this is no kernel"));
  scratch.must("gzip <k >packed");
  EXPECT_THAT(refusal(scratch.path("packed")), HasSubstr("xipImage"));
}

TEST(Kernel, TakesTheReleaseFromTheBannerAndNotFromAFormat) {
  EXPECT_EQ(kernel_release(ByteView("Linux version %s (x) Linux version 6.1.0-9 (y)")), "6.1.0-9");
  EXPECT_EQ(kernel_release(ByteView("Linux version ")), "");
}

}  // namespace
}  // namespace piggy::image
