#include "scheduler.h"

#include <piggy/overlay.h>

enum { MOST_THREADS = 3, STACK_WORDS = 256 };

static struct thread {
  uint32_t* stack_pointer;
  struct piggy_overlay_context overlays;
  _Alignas(8) uint32_t stack[STACK_WORDS];
} threads[MOST_THREADS];
static unsigned added, running;

void add_thread(void (*run)(void)) {
  struct thread* thread = &threads[++added];
  uint32_t* end = thread->stack + STACK_WORDS;
  end[-1] = 1 << 24; /* xPSR: Thumb state */
  end[-2] = (uint32_t)run & ~1u;
  thread->stack_pointer = end - 16; /* what the core saves, and r4-r11 */
}

uint32_t* next_thread(uint32_t* stack_pointer) {
  threads[running].stack_pointer = stack_pointer;
  running = running == added ? 0 : running + 1;

  /* All that a scheduler has to do for overlays. */
  piggy_overlay_switch(running == 0 ? NULL : &threads[running].overlays);

  return threads[running].stack_pointer;
}

__attribute__((naked)) void sys_tick(void) {
  __asm__(
      "push {r4-r11}\n"
      "mov r4, lr\n"
      "mov r0, sp\n"
      "bl next_thread\n"
      "mov sp, r0\n"
      "mov lr, r4\n"
      "pop {r4-r11}\n"
      "bx lr");
}

void start_scheduler(unsigned cycles_per_tick) {
  volatile uint32_t* const timer = (uint32_t*)0xe000e010;
  timer[1] = cycles_per_tick;
  timer[0] = 7; /* on, with its interrupt, from the core's clock */
}
