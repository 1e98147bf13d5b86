// What code does, as far as a call graph needs to know.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/bytes.h"

namespace piggy::link::arm {

// All places are offsets in the section.
struct Scan {
  // Those that the assembler has already resolved, and that stay in the section.
  struct Jump {
    uint32_t place;
    uint32_t destination;
  };
  // Position-independent code makes an address by loading a distance and adding the PC.
  struct Pointer {
    uint32_t literal;  // where the distance is
    int32_t distance;
    uint32_t address;  // with its Thumb bit
  };

  std::vector<Jump> jumps;
  std::vector<Pointer> pointers;
  std::vector<uint32_t> calls_through_registers;
  // Instructions for a coprocessor, VFP, NEON or MVE, and those that set the PC in a way that is
  // not followed.
  std::vector<uint32_t> may_use_floats;
};

// Where each state starts, as the letter of its mapping symbol.
using States = std::map<uint32_t, char>;

// `is_relocated` has an element for each byte of the code.
Scan scan_code(ByteView code, const States& states, const std::vector<bool>& is_relocated);

// What a relocation of the type `number` does with its symbol.
struct Use {
  enum class Kind : uint8_t { none, call, jump, absolute_word, other };

  Kind kind = Kind::none;
  uint32_t past_symbol = 0;  // how far after the symbol it points, if the addend says
  bool from_thumb = false;

  bool is_branch() const { return kind == Kind::call || kind == Kind::jump; }
};

Use use_of(uint8_t number, int32_t addend, const uint8_t* place);

// The table of an A or R core is eight instructions, of which those in use are `b handler` or
// `ldr pc, =handler`.
struct Vector {
  uint32_t place;                       // of the branch, or of the word that is loaded
  std::optional<uint32_t> destination;  // of a branch past the table, if it has no relocation
};

// Reset comes first. Empty if the code does not start with such a table.
std::vector<Vector> read_vector_table(ByteView code);

}  // namespace piggy::link::arm
