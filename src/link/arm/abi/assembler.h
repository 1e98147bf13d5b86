// Puts together the few instructions that the linker writes itself.
#pragma once

#include "link/arm/abi/instructions.h"
#include "link/arm/abi/relocations.h"
#include "link/arm/abi/veneer_code.h"

namespace piggy::link::arm {

class Assembler {
 public:
  explicit Assembler(uint32_t address) : address_(address) {}

  uint32_t here() const { return address_ + code_.bytes.size(); }

  void arm(uint32_t instruction) { put('a', Le32(instruction)); }
  void thumb(uint16_t instruction) { put('t', Le16(instruction)); }
  void thumb32(uint32_t instruction) { put('t', Le32(std::rotl(instruction, 16))); }
  void word(uint32_t value) { put('d', Le32(value)); }
  // B.W or BL. Returns false if it does not reach.
  bool thumb_branch(uint32_t instruction, uint32_t destination) {
    constexpr RelocationType kType{.field = Field::thumb_branch24, .size = 4};
    thumb32(instruction);
    return write_field(kType, &code_.bytes[code_.bytes.size() - 4], destination - here());
  }
  void align() {
    if (code_.bytes.size() % 4 != 0) thumb(0x46c0);  // mov r8, r8
  }

  VeneerCode finish() && {
    align();
    return std::move(code_);
  }

 private:
  template <class Unit>
  void put(char kind, Unit unit) {
    if (code_.mappings.empty() || code_.mappings.back().kind != kind) {
      code_.mappings.push_back({static_cast<uint32_t>(code_.bytes.size()), kind});
    }
    append(code_.bytes, bytes_of(unit));
  }

  uint32_t address_;
  VeneerCode code_;
};

}  // namespace piggy::link::arm
