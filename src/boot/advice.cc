#include "boot/advice.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/parallel.h"
#include "boot/timing/time_model.h"

namespace piggy::boot {
namespace {

using abi::Codec;

Candidate try_codec(Codec codec, const image::Kernel& kernel, image::ZImageOptions options,
                    const Platform& platform) {
  options.codec = codec;
  options.threads = 1;  // the codecs run side by side
  Candidate candidate = {codec};
  candidate.zimage = image::make_zimage(kernel, options, candidate.diagnostics);
  const size_t size = candidate.zimage.bytes.size();
  const Work work = count_work(candidate.zimage.bytes);
  candidate.instructions = estimate_instructions(work);
  candidate.load_seconds = size / platform.storage_rate;
  candidate.unpack_seconds = estimate_seconds(work, platform.core, platform.mhz);
  candidate.fits = size <= platform.max_size.value_or(size);
  return candidate;
}

void calibrate(Advice& advice, const Measurement& measured) {
  const auto same = std::ranges::find(advice.candidates, measured.codec, &Candidate::codec);
  if (same == advice.candidates.end()) {
    throw UsageError(
        fmt::format("this piggy was built without {}", compress::name_of(measured.codec)),
        "measure another codec");
  }
  advice.calibration = measured.seconds / same->unpack_seconds;
  for (Candidate& candidate : advice.candidates) candidate.unpack_seconds *= advice.calibration;
}

}  // namespace

const Candidate* Advice::winner() const {
  const auto first = std::ranges::find(candidates, true, &Candidate::fits);
  return first == candidates.end() ? nullptr : &*first;
}

const Candidate& Advice::smallest() const {
  return *std::ranges::min_element(candidates, {},
                                   [](const Candidate& each) { return each.zimage.bytes.size(); });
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
              const Platform& platform) {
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
  if (platform.measured) calibrate(advice, *platform.measured);
  std::ranges::stable_sort(advice.candidates, {}, &Candidate::total_seconds);
  return advice;
}

}  // namespace piggy::boot
