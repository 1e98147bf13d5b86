// What the manager asks of the processor.
#pragma once

#include <stdint.h>

namespace piggy::overlay {

#if __ARM_ARCH_PROFILE == 'M'

inline bool in_handler() {
  uint32_t exception;
  asm volatile("mrs %0, ipsr" : "=r"(exception));
  return exception != 0;
}

inline uint32_t mask_interrupts() {
  uint32_t before;
  asm volatile("mrs %0, primask\ncpsid i" : "=r"(before) : : "memory");
  return before;
}

inline void restore_interrupts(uint32_t before) {
  asm volatile("msr primask, %0" : : "r"(before) : "memory");
}

#else

inline uint32_t status_register() {
  uint32_t status;
  asm volatile("mrs %0, apsr" : "=r"(status));
  return status;
}

// FIQ, IRQ, Abort or Undefined mode. Programs run in Supervisor mode too, so that does not count.
inline bool in_handler() {
  constexpr uint32_t kModes = 1 << 0x1 | 1 << 0x2 | 1 << 0x7 | 1 << 0xb;
  return (kModes >> (status_register() & 0xf) & 1) != 0;
}

inline uint32_t mask_interrupts() {
  const uint32_t before = status_register();
  asm volatile("cpsid i" : : : "memory");
  return before;
}

inline void restore_interrupts(uint32_t before) {
  constexpr uint32_t kMasked = 0x80;
  if ((before & kMasked) == 0) asm volatile("cpsie i" : : : "memory");
}

#endif

}  // namespace piggy::overlay
