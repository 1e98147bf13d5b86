// The instructions of a veneer. It is entered in its caller's state at an address that is a
// multiple of 4, and changes only r12 and the flags.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "link/arm/abi/core.h"

namespace piggy::link::arm {

struct VeneerShape {
  bool from_thumb = false;
  bool to_thumb = false;
  bool position_independent = false;
  bool execute_only = false;  // it may not read its destination from memory
  bool near = false;          // an ARM B reaches the destination
};

struct VeneerCode {
  // Where ARM code ('a'), Thumb code ('t') or data ('d') starts, for disassemblers.
  struct Mapping {
    uint32_t offset;
    char kind;
  };

  Bytes bytes;  // a multiple of 4, whatever the addresses
  std::vector<Mapping> mappings;
};

VeneerCode assemble_veneer(const VeneerShape& shape, const Core& core, uint32_t address,
                           uint32_t destination);

// A veneer that calls through the overlay manager, and is Thumb code; see target/overlay/calls.S.
struct ManagedCall {
  uint32_t function = 0;  // with its Thumb bit
  uint32_t overlay = 0;   // the id of the function's overlay
  uint32_t resident = 0;  // the id of resident code
  uint32_t enter = 0;     // the manager's entry
  // The manager's function that wipes an overlay, if this one is wiped after use.
  std::optional<uint32_t> wipe = {};
};

// Nothing if the manager is out of reach.
std::optional<VeneerCode> assemble_managed_call(const ManagedCall& call, Cortex cortex,
                                                uint32_t address);
uint32_t size_of_managed_call(Cortex cortex, bool wipes);

}  // namespace piggy::link::arm
