// The system registers and operations that the arm64 stub uses. Host tests put a recorder in their
// place.
#pragma once

#include <stdint.h>

namespace piggy::stub::system {

enum class Register : uint8_t {
  main_id,
  exception_level,
  cache_type,
  memory_features,
  more_memory_features,
  timer_frequency,
  timer_ticks,
  el1_control,
  el1_attributes,
  el1_table_control,
  el1_table_control2,
  el1_table_base,
  el1_fault_address,
  el2_control,
  el2_attributes,
  el2_table_control,
  el2_table_control2,
  el2_table_base,
  el2_fault_address,
};

enum class Operation : uint8_t {
  data_barrier,
  instruction_barrier,
  invalidate_instructions,
  invalidate_el1_tlb,
  invalidate_el2_tlb,
};

// From `start` to `end`, which are multiples of four lines.
struct Lines {
  uintptr_t start;
  uintptr_t end;
  uintptr_t line_size;
};

uint64_t read(Register which);
void write(Register which, uint64_t value);
void perform(Operation operation);

// Cleans and invalidates the lines to the point of coherency, and waits for that.
void flush(const Lines& lines);
// The same for lines that hold the stack, and then sets the control register with no store in
// between.
void flush_and_switch(const Lines& stack, Register control, uint64_t value);

}  // namespace piggy::stub::system
