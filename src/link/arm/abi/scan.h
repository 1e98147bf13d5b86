// What the call graph needs to know of an instruction.
#pragma once

#include <array>
#include <optional>

#include "link/arm/abi/relocations.h"

namespace piggy::link::overlay {

struct Instruction {
  uint32_t size = 4;
  arm::Field branch = arm::Field::none;
  bool through_register = false;  // BX or BLX, and no return
  // It is for a coprocessor, VFP, NEON or MVE, or it sets the PC in a way that is not followed.
  bool may_use_floats = false;
};

// `room` is how many bytes of code are left.
Instruction decode_thumb(const uint8_t* place, size_t room);
Instruction decode_arm(const uint8_t* place);

// Whether a branch is a BL or a BLX.
bool sets_lr(arm::Field branch, const uint8_t* place);

// Position-independent code makes an address by loading a distance and adding the PC.
class RelativeAddresses {
 public:
  struct Sum {
    uint32_t literal;  // where the distance is
    uint32_t pc;
  };

  std::optional<Sum> step(const uint8_t* place, uint32_t at, uint32_t size, bool thumb);

 private:
  std::optional<Sum> take(uint32_t reg, uint32_t pc);

  std::array<std::optional<uint32_t>, 16> literals_;  // by register
};

}  // namespace piggy::link::overlay
