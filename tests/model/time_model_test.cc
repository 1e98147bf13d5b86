// The time model, on what it was not fitted to. Each bound is one that docs/advise.md gives.
#include "boot/timing/time_model.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "base/file.h"
#include "boot/advice.h"
#include "image/zimage/zimage.h"
#include "model/report.h"
#include "support/kernels.h"
#include "support/scratch.h"

namespace piggy::boot {
namespace {

using abi::Codec;

constexpr double kPromisedError = 0.1;  // of the instructions
constexpr double kPromisedCycleError = 0.15;
constexpr double kEqualTimes = 0.05;  // codecs "within a few percent" are as good as each other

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

// What cachemeter counts.
struct Truth {
  double instructions;
  Cycles cycles;

  double seconds_on(const Core& core, unsigned mhz) const {
    return time_on(core, mhz, cycles).likely;
  }
};

Truth truth_of(const std::string& zimage, const Core& core, const char* board = "a15") {
  const std::string report = test::Scratch().must(
      fmt::format("cachemeter {} --board {} --model {}", zimage, board, core.model->name));
  const auto count = [&](const char* name) { return test::number_in(report, name); };
  const double waiting = count("waiting_cycles");
  return {count("instructions"), {count("cycles") - waiting, waiting}};
}

void expect_near(const Estimate& estimate, const Truth& truth) {
  EXPECT_NEAR(estimate.instructions / truth.instructions, 1, kPromisedError);
  EXPECT_NEAR(estimate.cycles / truth.cycles.total(), 1, kPromisedCycleError);
}

struct Trial {
  const char* kernel;
  const char* core;
  const char* board;  // the meters' name for it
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

TEST_P(OnAKernelOutsideTheFit, TheEstimateIsNearTheCountAndChoosesAsWell) {
  const Trial& trial = GetParam();
  const Core& core = *core_named(trial.core);
  const image::Kernel kernel = kernel_of(trial);
  const test::Scratch folder;

  std::vector<Choice> choices;
  for (const Codec codec : candidate_codecs()) {
    SCOPED_TRACE(compress::name_of(codec));
    Diagnostics ignored;
    const Bytes zimage = image::make_zimage(kernel, {.codec = codec}, ignored).bytes;
    folder.write("zImage", zimage);
    const Truth truth = truth_of(folder.path("zImage"), core, trial.board);
    const Estimate guess = estimate(count_work(zimage, *core.model), core, core.usual_mhz);
    expect_near(guess, truth);
    choices.push_back({static_cast<double>(zimage.size()), guess.time.likely,
                       truth.seconds_on(core, core.usual_mhz)});
  }
  EXPECT_LE(worst_loss(choices), kEqualTimes);
}

// A trial for each stub and model. The larger kernels are cut to save time; the benchmark takes
// them whole.
INSTANTIATE_TEST_SUITE_P(TimeModel, OnAKernelOutsideTheFit,
                         testing::Values(Trial{"debian/armel.vmlinuz", "arm926", "arm926", kMiB},
                                         Trial{"debian/armel.vmlinuz", "arm1176", "arm1176", kMiB},
                                         Trial{"thumb.vmlinux", "cortex-a15", "a15", SIZE_MAX},
                                         Trial{"thumb.vmlinux", "cortex-a9", "a15", kMiB},
                                         Trial{"debian/arm64.vmlinuz", "cortex-a53", "a53", kMiB}),
                         [](const auto& each) {
                           const std::string core = each.param.core;
                           return core.substr(core.find('-') + 1);
                         });

// Piggy's lzma and xz take too long to write here. The benchmark has a row for the latter.
TEST(TimeModel, KnowsTheKernelsOwnStubOnAKernelOutsideTheFit) {
  const image::Kernel kernel = {read_file(test::kernel_path("debian/armhf.Image")).bytes().copy()};
  const Core& core = *core_named("cortex-a9");
  for (const Codec codec : {Codec::gzip, Codec::lzo, Codec::lz4}) {
    SCOPED_TRACE(compress::name_of(codec));
    const std::string stock =
        test::kernel_path(fmt::format("stock/armhf.{}.zImage", compress::name_of(codec)));
    Diagnostics ignored;
    const Work work =
        count_work(image::make_zimage(kernel, {.codec = codec}, ignored).bytes, *core.model);
    expect_near(estimate_kernels_stub(work, core, core.usual_mhz), truth_of(stock, core));
    const double size = kernels_stub_size(codec) + estimate_kernels_payload_size(work);
    EXPECT_NEAR(size / read_file(stock).bytes().size(), 1, 0.02);
  }
}

// All published times are of the kernel's own stub. This scales the small kernel's to their Image.
double seconds_of_kernels_stub(const char* core, unsigned mhz, const char* codec,
                               double image_bytes) {
  const Truth truth =
      truth_of(test::kernel_path(fmt::format("stock/small.{}.zImage", codec)), *core_named(core));
  return truth.seconds_on(*core_named(core), mhz) * image_bytes /
         read_file(test::kernel_path("small.Image")).bytes().size();
}

// Albin Tonnerre's times for an AT91SAM9263 at 180 MHz, from the linux-kernel list in 2009. The
// manual promises no accuracy in seconds, so only the choice is judged.
TEST(TimeModel, ChoosesWellByTimesOutsideTheCalibration) {
  const auto choice = [](double bytes, const char* codec, double published) {
    return Choice{bytes, seconds_of_kernels_stub("arm926", 180, codec, 3.24e6), published};
  };
  EXPECT_LE(worst_loss({choice(1.61e6, "gzip", 0.72), choice(1.75e6, "lzo", 0.48)}), kEqualTimes);
}

// The two cores were calibrated on times from the linux-arm-kernel list in February 2012. So this
// says nothing of accuracy: it holds the model to the rows that the manual prints for it, but for
// what an update of the small kernel changes.
TEST(TimeModel, TheCalibratedCoresGiveTheTimesInTheManual) {
  const struct {
    const char* core;
    double image_bytes;
    const char* codec;
    double seconds;
  } rows[] = {
      {"arm926", 4.65e6, "lzo", 0.47},    {"arm926", 4.65e6, "gzip", 0.80},
      {"arm926", 4.65e6, "xz", 5.28},     {"arm926", 4.65e6, "lzma", 6.46},
      {"cortex-a9", 6.97e6, "lzo", 0.18}, {"cortex-a9", 6.97e6, "gzip", 0.27},
      {"cortex-a9", 6.97e6, "xz", 1.33},  {"cortex-a9", 6.97e6, "lzma", 1.53},
  };
  for (const auto& row : rows) {
    const Core& core = *core_named(row.core);
    EXPECT_TRUE(core.is_calibrated);
    EXPECT_NEAR(seconds_of_kernels_stub(row.core, core.usual_mhz, row.codec, row.image_bytes),
                row.seconds, 0.05 * row.seconds)
        << row.core << " " << row.codec;
  }
}

TEST(TimeModel, APayloadThatTheStubCannotUnpackIsAnError) {
  Diagnostics ignored;
  image::ZImage zimage = image::make_zimage({Bytes(100000, 7)}, {.codec = Codec::lz4}, ignored);
  zimage.bytes[zimage.stub_size] ^= 1;
  EXPECT_EQ(test::error_of([&] { count_work(zimage.bytes, kA7Like); }),
            "error: the zImage's own stub cannot unpack its payload\nhelp: make it again\n");
}

}  // namespace
}  // namespace piggy::boot
