#include "boot/advice.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/parallel.h"

namespace piggy::boot {
namespace {

using abi::Codec;

Candidate try_codec(Codec codec, const image::Kernel& kernel, image::ZImageOptions options,
                    const Platform& platform) {
  options.codec = codec;
  options.threads = 1;  // the codecs run side by side
  Candidate candidate = {{codec}};
  candidate.zimage = image::make_zimage(kernel, options, candidate.diagnostics);
  candidate.size = candidate.zimage.bytes.size();
  candidate.load_seconds = candidate.size / platform.storage_rate;
  candidate.work = count_work(candidate.zimage.bytes, *platform.core.model);
  candidate.unpacking = estimate(candidate.work, platform.core, platform.mhz);
  candidate.fits = candidate.size <= platform.max_size.value_or(candidate.size);
  return candidate;
}

// Piggy's stream with default options is much like kbuild's, so it stands in for that.
Work work_like_kbuilds(Codec codec, const image::Kernel& kernel,
                       const image::ZImageOptions& options, const Advice& advice,
                       const CycleModel& model) {
  const auto same = std::ranges::find(advice.candidates, codec, &Candidate::codec);
  if (same != advice.candidates.end() && !options.best && !options.filter &&
      options.stub.initrd.empty()) {
    return same->work;
  }
  Diagnostics ignored;
  return count_work(
      image::make_zimage(kernel, {.codec = codec, .threads = options.threads}, ignored).bytes,
      model);
}

Baseline price_shipped(const Shipped& shipped, const image::Kernel& kernel,
                       const image::ZImageOptions& options, const Platform& platform,
                       const Advice& advice) {
  const Core& core = platform.core;
  Baseline baseline = {
      {shipped.codec, shipped.size.value_or(0)}, shipped.unpacker, shipped.size.has_value()};
  if (shipped.unpacker == Unpacker::piggy) {
    baseline.unpacking = estimate(count_work(shipped.zimage, *core.model), core, platform.mhz);
  } else if (shipped.unpacker != Unpacker::none) {
    // A loader's decoders are plain C like the kernel's, and several have the same origin.
    const Work work = work_like_kbuilds(shipped.codec, kernel, options, advice, *core.model);
    baseline.unpacking = estimate_kernels_stub(work, core, platform.mhz);
    if (!shipped.size) {
      baseline.size = estimate_kernels_payload_size(work) +
                      (shipped.unpacker == Unpacker::kernel ? kernels_stub_size(shipped.codec) : 0);
    }
  }
  // What the candidates carry has to be loaded now too.
  baseline.size += options.stub.dtb.size() + options.stub.initrd.size();
  baseline.load_seconds = baseline.size / platform.storage_rate;
  return baseline;
}

void calibrate(Advice& advice, const Measurement& measured) {
  const auto same = std::ranges::find(advice.candidates, measured.codec, &Candidate::codec);
  if (same == advice.candidates.end()) {
    throw UsageError(
        fmt::format("this piggy was built without {}", compress::name_of(measured.codec)),
        "measure another codec");
  }
  advice.calibration = measured.seconds / same->unpacking.time.likely;
  const auto scale = [&](Time& time) { time = Time::exactly(time.likely * advice.calibration); };
  for (Candidate& candidate : advice.candidates) scale(candidate.unpacking.time);
  if (advice.shipped) scale(advice.shipped->unpacking.time);
}

}  // namespace

Time BootCost::gain_over(const BootCost& other) const {
  const double if_fast = other.total().least - total().least;
  const double if_slow = other.total().most - total().most;
  return {std::min(if_fast, if_slow), other.total().likely - total().likely,
          std::max(if_fast, if_slow)};
}

Sooner is_sooner(const BootCost& cost, const BootCost& other) {
  constexpr double kLeastGain = 0.01;  // as a share of the boot; the estimates cannot tell less
  const Time gain = cost.gain_over(other);
  const double margin = kLeastGain * other.total().likely;
  return gain.least > margin ? Sooner::yes : gain.most > margin ? Sooner::maybe : Sooner::no;
}

const Candidate* Advice::winner() const {
  const auto first = std::ranges::find(candidates, true, &Candidate::fits);
  return first == candidates.end() ? nullptr : &*first;
}

const Candidate& Advice::smallest() const {
  return *std::ranges::min_element(candidates, {}, &Candidate::size);
}

std::vector<Codec> candidate_codecs() {
  std::vector<Codec> codecs;
  for (const compress::CodecFacts& facts : compress::all_codecs()) {
    if (compress::is_built_in(facts.codec)) codecs.push_back(facts.codec);
  }
  // The slowest to write come first, so that the threads end together.
  std::ranges::sort(codecs, std::greater(),
                    [](Codec codec) { return compress::facts_of(codec).effort; });
  return codecs;
}

Advice advise(const image::Kernel& kernel, const image::ZImageOptions& options,
              const Platform& platform, const std::optional<Shipped>& shipped) {
  if (platform.core.architecture < kernel.cpu) {
    throw Error(fmt::format("this {} kernel cannot run on {}", image::name_of(kernel.cpu),
                            platform.core.name),
                "name the board's core with --core");
  }
  const std::vector<Codec> codecs = candidate_codecs();
  Advice advice = {std::vector<Candidate>(codecs.size())};
  parallel_for(codecs.size(), options.threads, [&](size_t index) {
    advice.candidates[index] = try_codec(codecs[index], kernel, options, platform);
  });
  if (shipped) advice.shipped = price_shipped(*shipped, kernel, options, platform, advice);
  if (platform.measured) calibrate(advice, *platform.measured);
  std::ranges::stable_sort(advice.candidates, {},
                           [](const Candidate& each) { return each.total().likely; });
  return advice;
}

}  // namespace piggy::boot
