// What a zImage makes its stub do, counted by running the stub's own decoder on the host.
#pragma once

#include <array>

#include "abi/zimage.h"
#include "base/bytes.h"
#include "boot/timing/cycle_model.h"
#include "decode/decode.h"

namespace piggy::boot {

struct Work {
  abi::Descriptor zimage = {};
  std::array<uint64_t, decode::kEventKinds> events = {};
  uint64_t checked_bytes = 0;   // under the checksums
  uint64_t filtered_words = 0;  // that the branch filter changes
  const CycleModel* model = &kA7Like;
  Misses misses;  // in that model's caches
};

// `zimage` has piggy's stub. Throws if that stub could not unpack it.
Work count_work(ByteView zimage, const CycleModel& model);

}  // namespace piggy::boot
