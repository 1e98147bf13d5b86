// The code that leads to the overlay manager and back; see target/overlay/calls.S. It is Thumb code
// at a multiple of 4.
#pragma once

#include <optional>

#include "link/arm/abi/decode.h"
#include "link/arm/abi/veneer_code.h"

namespace piggy::link::arm {

enum class Managed : uint8_t {
  entry,         // has the manager load `overlay` and go to `address`
  return_point,  // the same, for a return
  call,          // a BL, which a relocation must aim, and then a return point
  pointer_call,  // a call through `reg`, and then a return point
  address,       // puts `address` in `reg`, and returns
};

struct ManagedCode {
  Managed kind = Managed::entry;
  uint32_t manager = 0;  // the function that takes the two words below
  uint32_t overlay = 0;  // its id
  uint32_t address = 0;  // with its Thumb bit
  uint8_t reg = 0;
};

// Nothing if the manager is out of reach.
std::optional<VeneerCode> assemble_managed(const ManagedCode& piece, Cortex cortex, uint32_t at);

// What Managed::call has before its BL.
inline uint32_t landing_pad_size(Cortex cortex) { return cortex == Cortex::bti ? 4 : 0; }

// Thumb's BLX has no room for a destination. It becomes a short branch to an island, four bytes
// that are added at the end of its section, which has the long branch.
constexpr uint32_t kIslandSize = 4;
// Whether the registers that it needs survive the way to a stub, and a branch from it gets as far
// as the island that follows `section_size` bytes.
bool can_divert(const Instruction& instruction, uint32_t section_size);

struct Diversion {
  uint32_t offset;  // of the branch that a relocation must aim
  uint8_t type;
  int32_t addend;
};

// Turns a call, or what gives __builtin_setjmp its address, into a call of a stub.
Diversion divert(const Instruction& instruction, Cortex cortex, Bytes& section);

}  // namespace piggy::link::arm
