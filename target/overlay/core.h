// What the manager asks of the processor.
#pragma once

#include "abi/overlay.h"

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

inline uint32_t interrupt_mask() {
  uint32_t mask;
  asm volatile("mrs %0, primask" : "=r"(mask));
  return mask;
}

// An RTOS masks by priority where the core can.
#if __ARM_ARCH_ISA_THUMB == 2
inline uint32_t kernel_mask() {
  uint32_t mask;
  asm volatile("mrs %0, basepri" : "=r"(mask));
  return mask;
}
inline void restore_kernel_mask(uint32_t mask) {
  asm volatile("msr basepri, %0" : : "r"(mask) : "memory");
}
#else
inline uint32_t kernel_mask() { return interrupt_mask(); }
inline void restore_kernel_mask(uint32_t mask) { restore_interrupts(mask); }
#endif

inline uint32_t lift_kernel_mask() {
  const uint32_t before = kernel_mask();
  restore_kernel_mask(0);
  return before;
}

inline bool is_masked() { return (interrupt_mask() | kernel_mask()) != 0; }

#else

inline uint32_t status_register() {
  uint32_t status;
  asm volatile("mrs %0, apsr" : "=r"(status));
  return status;
}

inline bool in_handler() { return (PIGGY_HANDLER_MODES >> (status_register() & 0xf) & 1) != 0; }

constexpr uint32_t kIrqMask = 0x80;

inline uint32_t mask_interrupts() {
  const uint32_t before = status_register();
  asm volatile("cpsid i" : : : "memory");
  return before;
}

inline void restore_interrupts(uint32_t before) {
  if ((before & kIrqMask) == 0) asm volatile("cpsie i" : : : "memory");
}

inline bool is_masked() { return (status_register() & kIrqMask) != 0; }
// Its handlers need not nest.
inline uint32_t lift_kernel_mask() { return 0; }
inline void restore_kernel_mask(uint32_t) {}

#endif

}  // namespace piggy::overlay
