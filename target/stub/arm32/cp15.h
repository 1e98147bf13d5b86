// The system control coprocessor, one instruction or loop a call. Everything that decides is in
// cpu.cc, so host tests can put a recorder here.
#pragma once

#include <stdint.h>

namespace piggy::stub::cp15 {

enum class Register {
  status,  // CPSR
  main_id,
  cache_type,
  processor_features1,
  cache_levels,
  cache_selection,
  cache_size,
  control,
  auxiliary_control,
  non_secure_access,
  table_base,
  table_control,
  domain_access,
  hyp_control,
  hyp_table_base,
  hyp_table_control,
  hyp_attributes,
  timer_frequency,
  debug_features,
  monitor_control,
  monitor_enables,
  monitor_disables,
  cycles,
  arm11_monitor_control,
  arm11_cycles,
};

enum class Operation {
  invalidate_instructions,
  invalidate_arm11_instructions,
  invalidate_branches,  // ARMv6 and later
  invalidate_all_data,  // up to ARMv6
  flush_all_data,       // ARMv6
  flush_while_dirty,    // some of ARMv5
  invalidate_tlb,
  invalidate_hyp_tlb,
  drain_writes,    // up to ARMv6
  flush_prefetch,  // ARMv6
  data_barrier,    // ARMv7
  instruction_barrier,
};

// With plain names, for veneers.S.
uint32_t read(Register which) asm("piggy_cp15_read");
void write(Register which, uint32_t value) asm("piggy_cp15_write");
void perform(Operation operation) asm("piggy_cp15_perform");
uint64_t read_timer() asm("piggy_cp15_read_timer");

// One level of an ARMv7 data cache, as the set and way operations address it.
struct Level {
  uint32_t selection;  // the level's bits in the operand
  uint32_t last_set;
  uint32_t set_step;
  uint32_t last_way;
  uint32_t way_step;  // 0 for a cache of one way
};

// Lines from `start` to `end`, both multiples of four lines.
struct Lines {
  uint32_t start;
  uint32_t end;
  uint32_t line_size;
  uint32_t is_armv5;  // some of those cannot clean and invalidate in one operation
};

}  // namespace piggy::stub::cp15

// In cp15_loops.S.
extern "C" {
void piggy_sweep_level(const piggy::stub::cp15::Level* level, bool clean);
// Cleans and invalidates, to the point of coherency.
void piggy_flush_lines(const piggy::stub::cp15::Lines* lines);
// Loads a word of each line.
void piggy_read_lines(const piggy::stub::cp15::Lines* lines);
// Flushes lines that hold the stack and writes the control register with no store between, so that
// the caller finds its frame again once the cache is on or off.
enum class PiggyControl : uint32_t { legacy, armv7, hyp };
void piggy_flush_and_switch(const piggy::stub::cp15::Lines* stack, uint32_t control,
                            PiggyControl which);
// Writes ACTLR, and carries on if that is an undefined instruction in this security state.
void piggy_try_auxiliary_control(uint32_t value);
}
