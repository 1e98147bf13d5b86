#include "boot/timing/time_model.h"

#include "base/error.h"

namespace piggy::boot {
namespace {

using abi::Codec;
using abi::Cpu;
using abi::Filter;

struct DecoderWeights {
  Cpu cpu;
  Codec codec;
  double once, image_byte, payload_byte;
  double events[decode::kEventKinds];
};

struct FilterWeights {
  Cpu cpu;
  Filter filter;
  double image_byte, changed_word;
};

struct ChecksumWeights {
  Cpu cpu;
  double byte;
};

#include "boot/timing/weights.inc"

double decoder_instructions(const Work& work) {
  const abi::Descriptor& zimage = work.zimage;
  for (const DecoderWeights& weights : kDecoderWeights) {
    if (weights.cpu != zimage.cpu || weights.codec != zimage.codec) continue;
    double sum = weights.once + weights.image_byte * zimage.image_size +
                 weights.payload_byte * zimage.payload.size;
    for (size_t event = 0; event < decode::kEventKinds; ++event) {
      sum += weights.events[event] * work.events[event];
    }
    return sum;
  }
  throw Error("the zImage names a CPU that this piggy does not know");
}

double filter_instructions(const Work& work) {
  for (const FilterWeights& weights : kFilterWeights) {
    if (weights.cpu != work.zimage.cpu || weights.filter != work.zimage.filter) continue;
    return weights.image_byte * work.zimage.image_size + weights.changed_word * work.filtered_words;
  }
  return 0;
}

double checksum_instructions(const Work& work) {
  for (const ChecksumWeights& weights : kChecksumWeights) {
    if (weights.cpu == work.zimage.cpu) return weights.byte * work.checked_bytes;
  }
  return 0;
}

}  // namespace

uint64_t estimate_instructions(const Work& work) {
  return static_cast<uint64_t>(decoder_instructions(work) + filter_instructions(work) +
                               checksum_instructions(work));
}

double estimate_seconds(uint64_t instructions, uint64_t traffic, const Core& core, unsigned mhz) {
  return instructions * core.cycles_per_instruction / (mhz * 1e6) +
         traffic * core.nanoseconds_per_byte / 1e9;
}

double estimate_seconds(const Work& work, const Core& core, unsigned mhz) {
  // A kernel is far larger than any cache, so each pass over it goes to RAM.
  const uint64_t passes_over_image = work.zimage.filter == Filter::none ? 1 : 2;
  const uint64_t traffic =
      work.checked_bytes + work.zimage.payload.size + passes_over_image * work.zimage.image_size;
  return estimate_seconds(estimate_instructions(work), traffic, core, mhz);
}

}  // namespace piggy::boot
