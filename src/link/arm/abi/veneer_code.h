// The instructions of a veneer. It is entered in its caller's state at an address that is a
// multiple of 4, and changes only r12 and the flags.
#pragma once

#include <cstdint>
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

}  // namespace piggy::link::arm
