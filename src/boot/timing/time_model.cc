#include "boot/timing/time_model.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "compress/codecs.h"

namespace piggy::boot {
namespace {

using abi::Codec;
using abi::Cpu;
using abi::Filter;

// How far a board may be from the figures that are assumed for its core.
constexpr double kLeastShare = 0.7, kMostShare = 2;

// A row of weights predicts one quantity: "instructions", or "MODEL busy" or "MODEL waiting" for
// that part of a model's cycles, beyond the price of the misses that count_work finds.
struct StreamWeights {
  double once, image_byte, payload_byte;
  double events[decode::kEventKinds];

  double applied_to(const Work& work) const {
    double sum =
        once + image_byte * work.zimage.image_size + payload_byte * work.zimage.payload.size;
    for (size_t event = 0; event < decode::kEventKinds; ++event) {
      sum += events[event] * work.events[event];
    }
    return sum;
  }
};

// With the checksum of the payload, which shares the decoder's pass.
struct DecoderWeights {
  Cpu cpu;
  Codec codec;
  std::string_view quantity;
  StreamWeights stream;
};

struct FilterWeights {
  Cpu cpu;
  Filter filter;
  std::string_view quantity;
  double image_byte, changed_word;
};

struct ChecksumWeights {
  Cpu cpu;
  std::string_view quantity;
  double byte;
};

// The kernel's own stub, as built for ARMv7.
struct KernelWeights {
  Codec codec;
  std::string_view quantity;
  StreamWeights stream;
};

struct KernelSizeWeights {
  Codec codec;
  double stub_bytes;
  double payload_byte;  // kbuild's, for each of piggy's
};

#include "boot/timing/weights.inc"

double of_decoder(const Work& work, std::string_view quantity) {
  const abi::Descriptor& zimage = work.zimage;
  for (const DecoderWeights& row : kDecoderWeights) {
    if (row.cpu == zimage.cpu && row.codec == zimage.codec && row.quantity == quantity) {
      return row.stream.applied_to(work);
    }
  }
  throw Error(fmt::format("this piggy has no times for {} on the zImage's CPU",
                          compress::name_of(zimage.codec)));
}

double of_filter(const Work& work, std::string_view quantity) {
  const abi::Descriptor& zimage = work.zimage;
  for (const FilterWeights& row : kFilterWeights) {
    if (row.cpu == zimage.cpu && row.filter == zimage.filter && row.quantity == quantity) {
      return row.image_byte * zimage.image_size + row.changed_word * work.filtered_words;
    }
  }
  return 0;
}

// Negative if the payload is not checked.
double of_other_checksums(const Work& work, std::string_view quantity) {
  const double bytes = static_cast<double>(work.checked_bytes) - work.zimage.payload.size;
  for (const ChecksumWeights& row : kChecksumWeights) {
    if (row.cpu == work.zimage.cpu && row.quantity == quantity) return row.byte * bytes;
  }
  return 0;
}

double of_piggys_stub(const Work& work, std::string_view quantity) {
  return std::max(0.0, of_decoder(work, quantity) + of_filter(work, quantity) +
                           of_other_checksums(work, quantity));
}

Error kernel_lacks(Codec codec) {
  return Error(fmt::format("the kernel's stub has no {}", compress::name_of(codec)));
}

double of_kernels_stub(const Work& work, std::string_view quantity) {
  for (const KernelWeights& row : kKernelWeights) {
    if (row.codec == work.zimage.codec && row.quantity == quantity) {
      return row.stream.applied_to(work);
    }
  }
  throw kernel_lacks(work.zimage.codec);
}

const KernelSizeWeights& kernel_size_weights(Codec codec) {
  const auto* row = std::ranges::find(kKernelSizeWeights, codec, &KernelSizeWeights::codec);
  if (row == std::end(kKernelSizeWeights)) throw kernel_lacks(codec);
  return *row;
}

Estimate estimate_by(double (*predict)(const Work&, std::string_view), const Work& work,
                     const Core& core, unsigned mhz) {
  Cycles cycles = work.model->cycles({}, work.misses);
  cycles.busy += predict(work, fmt::format("{} busy", work.model->name));
  cycles.waiting += predict(work, fmt::format("{} waiting", work.model->name));
  return {static_cast<uint64_t>(predict(work, "instructions")),
          static_cast<uint64_t>(cycles.total()), time_on(core, mhz, cycles)};
}

}  // namespace

Estimate estimate(const Work& work, const Core& core, unsigned mhz) {
  return estimate_by(of_piggys_stub, work, core, mhz);
}

bool kernel_unpacks(Codec codec) {
  return std::ranges::count(kKernelSizeWeights, codec, &KernelSizeWeights::codec) != 0;
}

Estimate estimate_kernels_stub(const Work& work, const Core& core, unsigned mhz) {
  return estimate_by(of_kernels_stub, work, core, mhz);
}

uint64_t estimate_kernels_payload_size(const Work& work) {
  return static_cast<uint64_t>(kernel_size_weights(work.zimage.codec).payload_byte *
                               work.zimage.payload.size);
}

uint64_t kernels_stub_size(Codec codec) {
  return static_cast<uint64_t>(kernel_size_weights(codec).stub_bytes);
}

Time time_on(const Core& core, unsigned mhz, const Cycles& cycles) {
  const double lines = cycles.waiting / core.model->miss_prices.scattered_lines;
  const double seconds =
      cycles.busy * core.pace / (mhz * 1e6) + lines * core.line_nanoseconds / 1e9;
  if (core.is_calibrated) return Time::exactly(seconds);
  return {kLeastShare * seconds, seconds, kMostShare * seconds};
}

}  // namespace piggy::boot
