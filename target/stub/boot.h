#pragma once

#include <stdint.h>

// Called by the entry code, on a stack of PIGGY_FIRST_STACK_SIZE that ends at `first_stack_top`.
extern "C" [[noreturn]] void piggy_boot(uintptr_t load_address, uintptr_t machine,
                                        uintptr_t parameters, uintptr_t first_stack_top);
