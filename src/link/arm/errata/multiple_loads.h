// Thumb's loads of several registers, LDM and VLDM, and code that does the same in short bursts.
#pragma once

#include "link/arm/abi/veneer_code.h"

namespace piggy::link::arm {

constexpr uint32_t kLongestBurst = 8;  // words

// How many words a 32-bit instruction loads; 0 if it is not such a load.
uint32_t words_loaded_by(uint32_t instruction);

// It lies at `address` and goes on at `next`, unless it loads the PC. It changes no flags, and
// never has live data below the stack pointer, where an interrupt would overwrite it.
VeneerCode load_in_bursts(uint32_t instruction, uint32_t address, uint32_t next);

}  // namespace piggy::link::arm
