// What the stub says, when it is given a serial port.
#pragma once

#include "stub/console.h"
#include "stub/cpu.h"
#include "stub/hook.h"
#include "stub/stopwatch.h"

namespace piggy::stub {

void report_run(Console& console, const cpu::Core& core, cpu::Caches caches, Timing timing,
                uint32_t image_size);
void report_move(Console& console, const char* part, const Range& from, const Range& to);

const char* explanation_of(Failure failure);
// Tells the serial port and then the hook, which may reset the board.
[[noreturn]] void fail(Console& console, Hook& hook, Failure failure);

}  // namespace piggy::stub
