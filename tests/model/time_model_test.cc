// The time model, on what it was not fitted to. Each bound is one that docs/advise.md gives.
#include "boot/timing/time_model.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "base/file.h"
#include "image/zimage/zimage.h"
#include "support/kernels.h"
#include "support/scratch.h"

namespace piggy::boot {
namespace {

using abi::Codec;

constexpr double kPromisedError = 0.1;  // of the instructions
constexpr double kEqualTimes = 0.05;    // codecs "within a few percent" are as good as each other

// One codec on one board.
struct Choice {
  double bytes, estimated_seconds, true_seconds;
};

// How much later the board boots by the estimates' choice than by the best, as a share of the best,
// at the worst rate from a serial line's to an SSD's.
double worst_loss(const std::vector<Choice>& choices) {
  double worst = 0;
  for (int step = 0; step < 1200; ++step) {
    const double rate = 1e4 * std::pow(1.01, step);
    const auto estimate = [&](const Choice& it) { return it.bytes / rate + it.estimated_seconds; };
    const auto truth = [&](const Choice& it) { return it.bytes / rate + it.true_seconds; };
    const double chosen = truth(std::ranges::min(choices, {}, estimate));
    worst = std::max(worst, chosen / truth(std::ranges::min(choices, {}, truth)) - 1);
  }
  return worst;
}

struct Trial {
  const char* kernel;
  const char* core;
  const char* board;  // bootmeter's name for it
  size_t most_bytes;
};

// The stub is that of the core, which may be newer than the kernel needs.
image::Kernel kernel_of(const Trial& trial) {
  const FileContent file = read_file(test::kernel_path(trial.kernel));
  Diagnostics ignored;
  image::Kernel kernel = image::read_kernel(file.bytes(), {}, ignored);
  const size_t kept = std::min(kernel.image.size(), trial.most_bytes);
  kernel.bss_size += kernel.image.size() - kept;  // an arm64 header still states the whole size
  kernel.image.resize(kept);
  kernel.cpu = core_named(trial.core)->architecture;
  return kernel;
}

class OnAKernelOutsideTheFit : public testing::TestWithParam<Trial> {};

TEST_P(OnAKernelOutsideTheFit, TheEstimateIsWithinATenthOfTheCountAndChoosesAsWell) {
  const Trial& trial = GetParam();
  const Core& core = *core_named(trial.core);
  const image::Kernel kernel = kernel_of(trial);
  const test::Scratch folder;
  folder.write("Image", kernel.image);

  std::vector<Choice> choices;
  for (const Codec codec :
       {Codec::none, Codec::gzip, Codec::lzo, Codec::lzma, Codec::xz, Codec::lz4, Codec::zstd}) {
    Diagnostics ignored;
    const Bytes zimage = image::make_zimage(kernel, {.codec = codec}, ignored).bytes;
    folder.write("zImage", zimage);
    const double count = std::stod(folder.must(fmt::format(
        R"(bootmeter zImage Image --board {} | grep -oP '"instructions": \K\d+')", trial.board)));
    const Work work = count_work(zimage);
    const double estimate = estimate_instructions(work);
    EXPECT_NEAR(estimate / count, 1, kPromisedError) << compress::name_of(codec);

    const double seconds = estimate_seconds(work, core, core.usual_mhz);
    const double missed = (count - estimate) * core.cycles_per_instruction / (core.usual_mhz * 1e6);
    choices.push_back({static_cast<double>(zimage.size()), seconds, seconds + missed});
  }
  EXPECT_LE(worst_loss(choices), kEqualTimes);
}

// A trial for each set of weights. The larger kernels are cut to save time; the benchmark takes
// them whole.
INSTANTIATE_TEST_SUITE_P(TimeModel, OnAKernelOutsideTheFit,
                         testing::Values(Trial{"debian/armel.vmlinuz", "arm926", "arm926", kMiB},
                                         Trial{"debian/armel.vmlinuz", "arm1176", "arm1176", kMiB},
                                         Trial{"thumb.vmlinux", "cortex-a15", "a15", SIZE_MAX},
                                         Trial{"debian/arm64.vmlinuz", "cortex-a53", "a53", kMiB}),
                         [](const auto& each) { return std::string(each.param.board); });

// All published times are of the kernel's own stub. These are its instructions for each byte of
// payload, by bootmeter on Debian's armmp kernel.
constexpr double kLzo = 15.2, kGzip = 36.5, kXz = 366.6, kLzma = 394.4;

double seconds_of_kernels_stub(const Core& core, unsigned mhz, double image_bytes,
                               double payload_bytes, double instructions_a_byte) {
  return estimate_seconds(payload_bytes * instructions_a_byte, image_bytes + payload_bytes, core,
                          mhz);
}

// Albin Tonnerre's times for an AT91SAM9263 at 180 MHz, from the linux-kernel list in 2009. The
// manual promises no accuracy in seconds, so only the choice is judged.
TEST(TimeModel, ChoosesWellByTimesOutsideTheCalibration) {
  const auto choice = [](double bytes, double instructions_a_byte, double published) {
    return Choice{
        bytes,
        seconds_of_kernels_stub(*core_named("arm926"), 180, 3.24e6, bytes, instructions_a_byte),
        published};
  };
  EXPECT_LE(worst_loss({choice(1.61e6, kGzip, 0.72), choice(1.75e6, kLzo, 0.48)}), kEqualTimes);
}

// The two cores were calibrated on these sizes, from the linux-arm-kernel list in February 2012. So
// this says nothing of accuracy: it holds the model to the rows that the manual prints for it.
TEST(TimeModel, TheCalibratedCoresGiveTheTimesInTheManual) {
  const struct {
    const char* core;
    double image_bytes, payload_bytes, instructions_a_byte;
    const char* seconds;
  } rows[] = {
      {"arm926", 4.65e6, 2.61e6, kLzo, "0.47"},    {"arm926", 4.65e6, 2.39e6, kGzip, "0.86"},
      {"arm926", 4.65e6, 1.73e6, kXz, "5.36"},     {"arm926", 4.65e6, 1.79e6, kLzma, "5.95"},
      {"cortex-a9", 6.97e6, 3.70e6, kLzo, "0.19"}, {"cortex-a9", 6.97e6, 3.36e6, kGzip, "0.27"},
      {"cortex-a9", 6.97e6, 2.37e6, kXz, "1.31"},  {"cortex-a9", 6.97e6, 2.49e6, kLzma, "1.47"},
  };
  for (const auto& row : rows) {
    const Core& core = *core_named(row.core);
    EXPECT_TRUE(core.is_calibrated);
    const double seconds = seconds_of_kernels_stub(core, core.usual_mhz, row.image_bytes,
                                                   row.payload_bytes, row.instructions_a_byte);
    EXPECT_EQ(fmt::format("{:.2f}", seconds), row.seconds) << row.core;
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
