// The calls with which start-up code goes on after it has copied its data.
#pragma once

#include "link/overlay/packing/own_copies.h"

namespace piggy::link::overlay {

// A BL, a B.W, or the word that a call through a register loads.
struct NextCall {
  uint32_t offset = 0;  // in the copy's code
  uint8_t type = 0;     // of the relocation that it takes
};

// How far past its symbol such a call leads.
inline int32_t past_symbol(const Relocation& call) {
  return call.addend + (arm::is_branch(call.type) ? arm::pc_bias(true) : 0);
}

// Exactly one of them runs each time that the copy does, and before the data is used. Throws if
// that cannot be shown.
std::vector<NextCall> find_next_calls(const OwnCopy& copy, const StartUp& program,
                                      const Members& members, const SymbolTable& symbols);

}  // namespace piggy::link::overlay
