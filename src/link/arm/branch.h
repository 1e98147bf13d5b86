// A branch instruction and where it has to go.
//
// B stays in its state, ARM or Thumb. BL can become BLX, which changes state, if the core has it.
// Any other branch to the other state, or beyond the instruction's reach, goes through a veneer.
#pragma once

#include <cstdint>

#include "link/addresses.h"
#include "link/arm/attributes.h"
#include "link/arm/relocations.h"

namespace piggy::link::arm {

class Branch {
 public:
  // `instruction` is as the object has it, and will run at `address`.
  Branch(const RelocationType& type, const uint8_t* instruction, uint32_t address,
         const Core& core);

  // The destination follows from the symbol's type. A plain label has none, so it is taken to be in
  // the state that the instruction expects.
  void aim_at(const Target& target);
  void aim_at_veneer(uint32_t address);

  uint32_t address() const { return address_; }
  int32_t displacement() const { return displacement_; }  // of the destination from the symbol
  uint32_t destination() const { return destination_; }
  bool from_thumb() const { return is_thumb(type_.field); }
  bool to_thumb() const { return to_thumb_; }

  int32_t reach() const;
  bool reaches(uint32_t address) const;
  bool changes_state_itself() const { return is_call_ && core_.has_blx && core_.has_arm_state; }
  bool is_direct() const;
  // The 16-bit branches reach too little to be given one.
  bool may_use_veneer() const { return type_.size == 4 && (to_thumb_ || core_.has_arm_state); }

  // The branch must be direct.
  void write(uint8_t* place) const;
  // For a call to a weak symbol that nothing defines.
  void write_nothing(uint8_t* place) const;

 private:
  int32_t offset_to(uint32_t address, bool thumb) const;

  const RelocationType& type_;
  const Core& core_;
  uint32_t address_;
  int32_t displacement_;
  bool is_call_ = false;
  bool to_thumb_;
  uint32_t destination_ = 0;
};

}  // namespace piggy::link::arm
