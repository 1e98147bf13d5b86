// A branch instruction and where it has to go.
//
// B stays in its state, ARM or Thumb. BL can become BLX, which changes state, if the core has it.
// Any other branch to the other state, or beyond the instruction's reach, goes through a veneer.
//
// Only a function's symbol says which state its code is in. For the rest, piggy guesses as GNU ld
// does, unless that guess cannot be right. docs/linker-arm.md has the table.
#pragma once

#include <cstdint>

#include "link/arm/abi/core.h"
#include "link/arm/abi/relocations.h"
#include "link/arm/mappings.h"
#include "link/layout/addresses.h"

namespace piggy::link::arm {

class Branch {
 public:
  // `instruction` is as the object has it, and will run at `address`.
  Branch(const Relocation& relocation, const uint8_t* instruction, uint32_t address,
         const Core& core);

  void aim_at(const Target& target);
  void aim_at_veneer(uint32_t address);
  // Whether it is to a weak symbol that nothing defines, and is to do nothing.
  bool vanishes() const { return vanishes_; }

  uint32_t address() const { return address_; }
  int32_t displacement() const { return displacement_; }  // of the destination from the symbol
  uint32_t destination() const { return destination_; }
  bool from_thumb() const { return is_thumb(type_.field); }
  bool to_thumb() const { return to_thumb_; }
  // A plain label has no state, so a direct branch arrives as it is written, and a veneer as the
  // `content` at the label needs.
  bool is_to_label() const { return is_to_label_; }
  bool veneer_ends_in_thumb(Content content) const;
  bool is_written_to_thumb() const { return is_written_to_thumb_; }

  int32_t reach() const;
  bool reaches(uint32_t address) const;
  bool changes_state_itself() const { return is_call_ && core_.has_blx && core_.has_arm_state; }
  bool is_direct() const;
  // The 16-bit branches reach too little to be given one.
  bool may_use_veneer() const { return type_.size == 4 && (to_thumb_ || core_.has_arm_state); }

  // The branch must be direct.
  void write(uint8_t* place) const;
  void write_nothing(uint8_t* place) const;

 private:
  bool choose_state(const Target& target);
  int32_t offset_to(uint32_t address, bool thumb) const;

  const RelocationType& type_;
  const Core& core_;
  uint32_t address_;
  int32_t displacement_;
  bool is_call_ = false;
  bool is_written_to_thumb_ = false;
  bool to_thumb_;
  bool is_to_label_ = false;
  bool vanishes_ = false;
  uint32_t destination_ = 0;
};

}  // namespace piggy::link::arm
