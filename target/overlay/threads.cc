// A switch of threads. All that the manager keeps of a thread is the overlay that it runs in.
#include "overlay/manager.h"

using namespace piggy;
using namespace piggy::overlay;

// After a call through a pointer, resident code still counts as in the callee's overlay. So one
// that cannot come back is no proof of a mistake.
void piggy::overlay::take_up(uint32_t current) {
  state().current = current;
  if (current == 0 || current % 2 != 0) return;
  const int error = load(*row_of(current), false);
  if (error != PIGGY_OVERLAY_OK && error != PIGGY_OVERLAY_PINNED && error != PIGGY_OVERLAY_WIPED) {
    fail(error, row_of(current));
  }
}

void piggy_overlay_switch_sized(piggy_overlay_context* next, uint32_t) {
  static piggy_overlay_context first;
  static piggy_overlay_context* running;
  (running != nullptr ? running : &first)->innermost.words[0] = state().current;
  running = next;
  take_up((next != nullptr ? next : &first)->innermost.words[0]);
}

void piggy_overlay_set_mark(piggy_overlay_mark*) {}

void piggy_overlay_jump(const piggy_overlay_mark*, void* buffer, int value, void (*jump)()) {
  reinterpret_cast<void (*)(void*, int)>(jump)(buffer, value);
  __builtin_trap();
}
