// How long unpacking takes, by the best that there is: the counter that the user named, the generic
// timer, or the core's count of its cycles. Without a serial port to tell, none is touched.
#pragma once

#include "abi/zimage.h"
#include "stub/cpu.h"

namespace piggy::stub {

struct Timing {
  uint32_t frequency;
  uint32_t core_mhz;  // that the frequency rests on; 0 if it rests on none
  uint64_t ticks;     // 0: nothing counted
};

class Stopwatch {
 public:
  Stopwatch(const abi::Descriptor& zimage, const cpu::Core& core);
  // Leaves the cycle counter as it was found.
  Timing stop() const;

 private:
  enum class Source : uint8_t { none, counter, generic_timer, cycles };

  uint32_t counter() const;

  const abi::Descriptor& zimage_;
  const cpu::Core& core_;
  Source source_ = Source::none;
  cpu::CycleCounter cycles_ = {};
  uint64_t start_ = 0;
};

}  // namespace piggy::stub
