// Which codec boots soonest: the time to read each zImage from storage, plus the time to unpack it.
#pragma once

#include <optional>
#include <vector>

#include "boot/shipped.h"
#include "boot/timing/time_model.h"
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

// What one way to store the kernel costs at each boot.
struct BootCost {
  abi::Codec codec = abi::Codec::none;
  uint64_t size = 0;
  double load_seconds = 0;
  Estimate unpacking;

  Time total() const { return unpacking.time + load_seconds; }
  // How much sooner this boots than `other`, if the core is equally fast or slow for both. It is
  // negative for later.
  Time gain_over(const BootCost& other) const;
};

struct Candidate : BootCost {
  image::ZImage zimage;
  Diagnostics diagnostics;  // from making it
  Work work;
  bool fits = true;
};

struct Baseline : BootCost {
  Unpacker unpacker = Unpacker::none;
  bool is_size_exact = true;
};

enum class Sooner { yes, no, maybe };

// Whether `cost` beats `other` by a gain worth having, across the range of the core's speed.
Sooner is_sooner(const BootCost& cost, const BootCost& other);

struct Advice {
  std::vector<Candidate> candidates;  // the soonest first
  std::optional<Baseline> shipped;
  double calibration = 1;  // the measured time over the model's, applied to every row

  // The soonest that fits; null if none does.
  const Candidate* winner() const;
  const Candidate& smallest() const;
};

// The codecs that this build can write.
std::vector<abi::Codec> candidate_codecs();

// Makes a zImage with each of them; `options.codec` plays no part.
Advice advise(const image::Kernel& kernel, const image::ZImageOptions& options,
              const Platform& platform, const std::optional<Shipped>& shipped);

}  // namespace piggy::boot
