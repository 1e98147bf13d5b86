// Which codec boots soonest: the time to read each zImage from storage, plus the time to unpack it.
#pragma once

#include <optional>
#include <vector>

#include "boot/timing/cores.h"
#include "image/zimage/zimage.h"

namespace piggy::boot {

// What the stub's report showed on the board.
struct Measurement {
  abi::Codec codec;
  double seconds;
};

struct Platform {
  double storage_rate;  // bytes a second
  Core core;
  unsigned mhz;
  std::optional<Measurement> measured;
  std::optional<uint64_t> max_size;
};

struct Candidate {
  abi::Codec codec = abi::Codec::none;
  image::ZImage zimage;
  Diagnostics diagnostics;  // from making it
  uint64_t instructions = 0;
  double load_seconds = 0;
  double unpack_seconds = 0;
  bool fits = true;

  double total_seconds() const { return load_seconds + unpack_seconds; }
};

struct Advice {
  std::vector<Candidate> candidates;  // the soonest first
  double calibration = 1;             // the measured time over the model's, applied to every codec

  // The soonest that fits; null if none does.
  const Candidate* winner() const;
  const Candidate& smallest() const;
};

// The codecs that this build can write.
std::vector<abi::Codec> candidate_codecs();

// Makes a zImage with each of them; `options.codec` plays no part.
Advice advise(const image::Kernel& kernel, const image::ZImageOptions& options,
              const Platform& platform);

}  // namespace piggy::boot
