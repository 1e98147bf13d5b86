// The flow of control in the Thumb functions of one input section, an instruction at a time.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "link/arm/abi/decode.h"
#include "link/input/inputs.h"

namespace piggy::link::overlay {

// All places are offsets in the section.
struct Instruction {
  enum class Kind : uint8_t {
    plain,
    call,  // a BL, a B.W to another function, or a BX or BLX right after the LDR of its callee
    ret,
    unknown,  // it leads where a register or a table says, or is a call that cannot be led
              // elsewhere
  };

  Kind kind = Kind::plain;
  std::vector<uint32_t> next = {};  // for a call, where it returns to
  uint32_t relocation = kNone;      // the index of its own, or of that of the word that it uses
  uint32_t callee = kNone;          // of a call that has no relocation
  bool is_jump = false;             // a call that leaves lr as it is
  bool ends_loop = false;
};

// What can be reached from a function's start.
using Instructions = std::map<uint32_t, Instruction>;

class ThumbCode {
 public:
  ThumbCode(const Inputs& inputs, SectionId id);

  const std::set<uint32_t>& functions() const { return functions_; }
  // Without one, nothing can run or read the section.
  bool has_labels() const { return has_labels_; }
  Instructions read_from(uint32_t start) const;

 private:
  // Null if no Thumb instruction starts there.
  const arm::Instruction* thumb_at(uint32_t place) const;
  uint32_t relocation_at(uint32_t place) const;
  uint32_t callee_loaded_before(const arm::Instruction& call) const;
  Instruction decode(uint32_t place, uint32_t start) const;

  std::vector<arm::Instruction> code_;
  std::set<uint32_t> functions_;
  std::map<uint32_t, uint32_t> relocations_;
  bool has_labels_ = false;
};

// Of the BL or B.W at `place`, as the assembler has resolved it.
uint32_t callee_of(ByteView code, uint32_t place);

}  // namespace piggy::link::overlay
