#include "stub/arm32/cp15.h"

namespace piggy::stub::cp15 {

#define PIGGY_READ(name, encoding)                    \
  case Register::name:                                \
    asm volatile("mrc p15, " encoding : "=r"(value)); \
    break
#define PIGGY_WRITE(name, encoding) \
  case name: asm volatile("mcr p15, " encoding : : "r"(value) : "memory"); break

uint32_t read(Register which) {
  uint32_t value = 0;
  switch (which) {
    case Register::status:
      asm volatile("mrs %0, cpsr" : "=r"(value));
      break;
      PIGGY_READ(main_id, "0, %0, c0, c0, 0");
      PIGGY_READ(cache_type, "0, %0, c0, c0, 1");
      PIGGY_READ(processor_features1, "0, %0, c0, c1, 1");
      PIGGY_READ(cache_levels, "1, %0, c0, c0, 1");
      PIGGY_READ(cache_size, "1, %0, c0, c0, 0");
      PIGGY_READ(control, "0, %0, c1, c0, 0");
      PIGGY_READ(auxiliary_control, "0, %0, c1, c0, 1");
      PIGGY_READ(non_secure_access, "0, %0, c1, c1, 2");
      PIGGY_READ(hyp_control, "4, %0, c1, c0, 0");
      PIGGY_READ(timer_frequency, "0, %0, c14, c0, 0");
      PIGGY_READ(debug_features, "0, %0, c0, c1, 2");
      PIGGY_READ(monitor_control, "0, %0, c9, c12, 0");
      PIGGY_READ(monitor_enables, "0, %0, c9, c12, 1");
      PIGGY_READ(cycles, "0, %0, c9, c13, 0");
      PIGGY_READ(arm11_monitor_control, "0, %0, c15, c12, 0");
      PIGGY_READ(arm11_cycles, "0, %0, c15, c12, 1");
    default: break;
  }
  return value;
}

void write(Register which, uint32_t value) {
  switch (which) {
    PIGGY_WRITE(Register::cache_selection, "2, %0, c0, c0, 0");
    PIGGY_WRITE(Register::control, "0, %0, c1, c0, 0");
    PIGGY_WRITE(Register::auxiliary_control, "0, %0, c1, c0, 1");
    PIGGY_WRITE(Register::table_base, "0, %0, c2, c0, 0");
    PIGGY_WRITE(Register::table_control, "0, %0, c2, c0, 2");
    PIGGY_WRITE(Register::domain_access, "0, %0, c3, c0, 0");
    PIGGY_WRITE(Register::hyp_control, "4, %0, c1, c0, 0");
    PIGGY_WRITE(Register::hyp_table_control, "4, %0, c2, c0, 2");
    PIGGY_WRITE(Register::hyp_attributes, "4, %0, c10, c2, 0");
    PIGGY_WRITE(Register::monitor_control, "0, %0, c9, c12, 0");
    PIGGY_WRITE(Register::monitor_enables, "0, %0, c9, c12, 1");
    PIGGY_WRITE(Register::monitor_disables, "0, %0, c9, c12, 2");
    PIGGY_WRITE(Register::arm11_monitor_control, "0, %0, c15, c12, 0");
    case Register::hyp_table_base:
      asm volatile("mcrr p15, 4, %0, %1, c2" : : "r"(value), "r"(0) : "memory");
      break;
    default: break;
  }
}

void perform(Operation operation) {
  const uint32_t value = 0;
  switch (operation) {
    PIGGY_WRITE(Operation::invalidate_instructions, "0, %0, c7, c5, 0");
    PIGGY_WRITE(Operation::invalidate_branches, "0, %0, c7, c5, 6");
    PIGGY_WRITE(Operation::invalidate_all_data, "0, %0, c7, c6, 0");
    PIGGY_WRITE(Operation::flush_all_data, "0, %0, c7, c14, 0");
    PIGGY_WRITE(Operation::invalidate_tlb, "0, %0, c8, c7, 0");
    PIGGY_WRITE(Operation::invalidate_hyp_tlb, "4, %0, c8, c7, 0");
    PIGGY_WRITE(Operation::drain_writes, "0, %0, c7, c10, 4");
    PIGGY_WRITE(Operation::flush_prefetch, "0, %0, c7, c5, 4");
    case Operation::flush_while_dirty:
      asm volatile("1: mrc p15, 0, APSR_nzcv, c7, c14, 3\n\tbne 1b" : : : "cc", "memory");
      break;
    // Erratum 411920 of the ARM1136 and the ARM1176: one invalidation can miss lines. It takes four
    // in a row that not even an abort interrupts, and then 11 instructions that do nothing.
    case Operation::invalidate_arm11_instructions:
      asm volatile(
          "mrs r1, cpsr\n\torr r2, r1, #0x100\n\tmsr cpsr_x, r2\n\t"
          ".rept 4\n\tmcr p15, 0, %0, c7, c5, 0\n\t.endr\n\t"
          "msr cpsr_x, r1\n\t"
          ".rept 11\n\tmov r0, r0\n\t.endr"
          :
          : "r"(value)
          : "r1", "r2", "memory");
      break;
    // As numbers, since this file is assembled for ARMv5.
    case Operation::data_barrier: asm volatile(".inst 0xf57ff04f" : : : "memory"); break;
    case Operation::instruction_barrier: asm volatile(".inst 0xf57ff06f" : : : "memory"); break;
  }
}

uint64_t read_timer() {
  uint32_t low = 0;
  uint32_t high = 0;
  asm volatile("mrrc p15, 1, %0, %1, c14" : "=r"(low), "=r"(high));
  return uint64_t{high} << 32 | low;
}

}  // namespace piggy::stub::cp15
