#include "boot/timing/time_model.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/file.h"
#include "image/zimage/zimage.h"
#include "support/kernels.h"
#include "support/scratch.h"

namespace piggy::boot {
namespace {

using abi::Codec;

struct Trial {
  const char* kernel;
  const char* board;
  size_t most_bytes;
};

class OnAKernelOutsideTheFit : public testing::TestWithParam<Trial> {};

TEST_P(OnAKernelOutsideTheFit, TheEstimateIsWithinATenthOfTheCount) {
  const Trial& trial = GetParam();
  const FileContent file = read_file(test::kernel_path(trial.kernel));
  Diagnostics ignored;
  image::Kernel kernel = image::read_kernel(file.bytes(), {}, ignored);
  const size_t kept = std::min(kernel.image.size(), trial.most_bytes);
  kernel.bss_size += kernel.image.size() - kept;  // an arm64 header still states the whole size
  kernel.image.resize(kept);
  const test::Scratch folder;
  folder.write("Image", kernel.image);

  for (const Codec codec :
       {Codec::none, Codec::gzip, Codec::lzo, Codec::lzma, Codec::xz, Codec::lz4, Codec::zstd}) {
    const Bytes zimage = image::make_zimage(kernel, {.codec = codec}, ignored).bytes;
    folder.write("zImage", zimage);
    const double count = std::stod(folder.must(fmt::format(
        R"(bootmeter zImage Image --board {} | grep -oP '"instructions": \K\d+')", trial.board)));
    EXPECT_NEAR(estimate_instructions(count_work(zimage)) / count, 1, 0.1)
        << compress::name_of(codec);
  }
}

// The larger kernels are cut to save time; the benchmark takes them whole.
INSTANTIATE_TEST_SUITE_P(TimeModel, OnAKernelOutsideTheFit,
                         testing::Values(Trial{"debian/armel.vmlinuz", "arm926", 2 * kMiB},
                                         Trial{"thumb.vmlinux", "a15", SIZE_MAX},
                                         Trial{"debian/arm64.vmlinuz", "a53", 2 * kMiB}),
                         [](const auto& each) { return std::string(each.param.board); });

// Times of the kernel's own stub, from the linux-arm-kernel list in February 2012.
TEST(TimeModel, TheCalibratedCoresComeCloseToThePublishedTimes) {
  // That stub's instructions for each byte of payload, by bootmeter on Debian's armmp kernel.
  constexpr double kLzo = 15.2, kGzip = 36.5, kXz = 366.6, kLzma = 394.4;
  const struct {
    const char* core;
    double image_mb, payload_mb, instructions_a_byte, seconds, tolerance = 0.17;
  } published[] = {
      {"arm926", 4.65, 2.61, kLzo, 0.45},
      {"arm926", 4.65, 2.39, kGzip, 0.94},
      {"arm926", 4.65, 1.73, kXz, 4.82},
      {"arm926", 4.65, 1.79, kLzma, 6.51},
      {"cortex-a9", 6.97, 3.70, kLzo, 0.16},
      {"cortex-a9", 6.97, 3.36, kGzip, 0.50, 0.46},  // no two figures meet this and the rest
      {"cortex-a9", 6.97, 2.37, kXz, 1.30},
      {"cortex-a9", 6.97, 2.49, kLzma, 1.40},
  };
  for (const auto& row : published) {
    const Core& core = *core_named(row.core);
    EXPECT_TRUE(core.is_calibrated);
    const double seconds =
        estimate_seconds(row.payload_mb * 1e6 * row.instructions_a_byte,
                         (row.image_mb + row.payload_mb) * 1e6, core, core.usual_mhz);
    EXPECT_NEAR(seconds / row.seconds, 1, row.tolerance) << row.core << " " << row.seconds;
  }
}

TEST(TimeModel, APayloadThatTheStubCannotUnpackIsAnError) {
  Diagnostics ignored;
  image::ZImage zimage = image::make_zimage({Bytes(100000, 7)}, {.codec = Codec::lz4}, ignored);
  zimage.bytes[zimage.stub_size] ^= 1;
  EXPECT_EQ(test::error_of([&] { count_work(zimage.bytes); }),
            "error: the zImage's own stub cannot unpack its payload\nhelp: make it again\n");
}

}  // namespace
}  // namespace piggy::boot
