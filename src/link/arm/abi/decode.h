// What code does, as far as a call graph needs to know.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/bytes.h"

namespace piggy::link::arm {

// Where each state starts, as the letter of its mapping symbol.
using States = std::map<uint32_t, char>;

inline bool is_instruction_at(const States& states, uint32_t place) {
  const auto after = states.upper_bound(place);
  return after != states.begin() && std::prev(after)->second != 'd';
}

// All places are offsets in the section.
struct Instruction {
  enum class Flow : uint8_t {
    next,
    padding,
    jump,  // this and the next have a destination
    call,
    pointer_jump,  // a tail call, a longjmp or a computed goto
    pointer_call,
    table_jump,  // stays in its function
    ret,
    exception_return,
    trap,
  };
  // How it comes by an address in its own section.
  enum class Address : uint8_t {
    none,
    literal,   // it loads the word at `address`
    relative,  // it adds the PC to the word at `address`, as position-independent code does
    of_pc,     // `address` is its result, as with ADR
    // The same, in clang's __builtin_setjmp. The four bytes at `place` set `reg` and nothing else.
    for_longjmp,
  };

  uint32_t place = 0;
  uint32_t address = 0;  // a branch's destination as the assembler left it, or as Address says
  uint8_t size = 4;
  uint8_t reg = kNoRegister;  // of a BX or BLX, or that a literal or for_longjmp goes to
  Flow flow = Flow::next;
  Address use = Address::none;
  bool thumb : 1 = false;
  bool is_conditional : 1 = false;
  bool reaches_far : 1 = false;  // a branch of megabytes
  // It is for a coprocessor, VFP, NEON or MVE, or it sets the PC in a way that is not followed.
  bool may_use_floats : 1 = false;
  bool pushes_lr : 1 = false;
  bool copies_lr : 1 = false;  // to another register, or to memory other than the stack
  bool stores_sp : 1 = false;
  bool switches_stacks : 1 = false;  // and takes up the registers that were saved on the other

  static constexpr uint8_t kNoRegister = 0xff;

  uint32_t end() const { return place + size; }
  bool is_call() const { return flow == Flow::call || flow == Flow::pointer_call; }
  bool may_go_on() const { return is_conditional || flow <= Flow::padding || is_call(); }
};

// In order, without what is data.
std::vector<Instruction> decode_code(ByteView code, const States& states);

}  // namespace piggy::link::arm
