// What relocations and vector tables refer to, as far as a call graph needs to know.
#pragma once

#include <optional>
#include <vector>

#include "base/bytes.h"

namespace piggy::link::arm {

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
