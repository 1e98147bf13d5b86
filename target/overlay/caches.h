// Making code that was written as data visible to instruction fetch.
//
// `Core` does the single operations, so that a host test can record them.
#pragma once

#include <stdint.h>

namespace piggy::overlay {

template <class Core>
void sync_code(Core& core, uint32_t start, uint32_t size) {
  core.data_barrier();
  if (const uint32_t line = core.data_line_size(); line != 0) {
    // Counting what is left, as a window may end at the top of the address space.
    uint32_t at = start & ~(line - 1);
    for (int32_t left = size + (start - at); left > 0; left -= line, at += line)
      core.clean_line(at);
    core.data_barrier();
  }
  // All of it: a virtually indexed cache may hold the old code under another address.
  if (core.has_instruction_cache()) {
    core.invalidate_instructions();
    core.invalidate_predictor();
    core.data_barrier();
  }
  core.instruction_barrier();
}

}  // namespace piggy::overlay
