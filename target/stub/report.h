// What the stub says, when it is given a serial port.
#pragma once

#include "stub/console.h"
#include "stub/cpu.h"
#include "stub/plan/placement.h"

namespace piggy::stub {

struct Timing {
  uint32_t frequency;  // 0: the core has no timer
  uint64_t ticks;
};

void report_run(Console& console, const cpu::Core& core, cpu::Caches caches, Timing timing,
                uint32_t image_size);
void report_move(Console& console, const char* part, const Range& from, const Range& to);

[[noreturn]] void fail(Console& console, Failure failure);

}  // namespace piggy::stub
