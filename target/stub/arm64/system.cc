#include "stub/arm64/system.h"

// In system_loops.S.
extern "C" {
void piggy_flush_lines(uintptr_t start, uintptr_t end, uintptr_t line_size);
void piggy_flush_and_switch(uintptr_t start, uintptr_t end, uintptr_t line_size, uint64_t control,
                            uint64_t in_el2);
}

namespace piggy::stub::system {

uint64_t read(Register which) {
  uint64_t value = 0;
#define PIGGY_READ(name, spelling) \
  case Register::name: asm volatile("mrs %0, " spelling : "=r"(value)); break;
  switch (which) {
    PIGGY_READ(main_id, "midr_el1")
    PIGGY_READ(exception_level, "CurrentEL")
    PIGGY_READ(cache_type, "ctr_el0")
    PIGGY_READ(memory_features, "id_aa64mmfr0_el1")
    PIGGY_READ(more_memory_features, "s3_0_c0_c7_3")  // ID_AA64MMFR3_EL1, or 0
    PIGGY_READ(timer_frequency, "cntfrq_el0")
    PIGGY_READ(timer_ticks, "cntvct_el0")
    PIGGY_READ(el1_control, "sctlr_el1")
    PIGGY_READ(el2_control, "sctlr_el2")
    PIGGY_READ(el2_fault_address, "far_el2")
    default: break;
  }
  return value;
}

void write(Register which, uint64_t value) {
#define PIGGY_WRITE(name, spelling) \
  case Register::name: asm volatile("msr " spelling ", %0" : : "r"(value) : "memory"); break;
  switch (which) {
    PIGGY_WRITE(el1_control, "sctlr_el1")
    PIGGY_WRITE(el1_attributes, "mair_el1")
    PIGGY_WRITE(el1_table_control, "tcr_el1")
    PIGGY_WRITE(el1_table_control2, "s3_0_c2_c0_3")
    PIGGY_WRITE(el1_table_base, "ttbr0_el1")
    PIGGY_WRITE(el1_fault_address, "far_el1")
    PIGGY_WRITE(el2_control, "sctlr_el2")
    PIGGY_WRITE(el2_attributes, "mair_el2")
    PIGGY_WRITE(el2_table_control, "tcr_el2")
    PIGGY_WRITE(el2_table_control2, "s3_4_c2_c0_3")
    PIGGY_WRITE(el2_table_base, "ttbr0_el2")
    PIGGY_WRITE(el2_fault_address, "far_el2")
    default: break;
  }
}

void perform(Operation operation) {
  switch (operation) {
    case Operation::data_barrier: asm volatile("dsb sy" ::: "memory"); break;
    case Operation::instruction_barrier: asm volatile("isb" ::: "memory"); break;
    case Operation::invalidate_instructions: asm volatile("ic iallu" ::: "memory"); break;
    case Operation::invalidate_el1_tlb: asm volatile("tlbi vmalle1" ::: "memory"); break;
    case Operation::invalidate_el2_tlb: asm volatile("tlbi alle2" ::: "memory"); break;
  }
}

void flush(const Lines& lines) { piggy_flush_lines(lines.start, lines.end, lines.line_size); }

void flush_and_switch(const Lines& stack, Register control, uint64_t value) {
  piggy_flush_and_switch(stack.start, stack.end, stack.line_size, value,
                         control == Register::el2_control ? 1 : 0);
}

}  // namespace piggy::stub::system
