// The expressions of a linker script.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "script/source.h"

namespace piggy::script {

enum class Operation : uint8_t {
  // No operands.
  number,
  dot,
  sizeof_headers,
  max_page_size,
  common_page_size,
  // A name and no operands.
  symbol,
  defined,
  addr,
  loadaddr,
  size_of,
  align_of,
  origin,
  length,
  // One operand. SEGMENT_START has a name too, and ASSERT's message is its name.
  negate,
  logical_not,
  complement,
  absolute,
  align_dot,
  next,
  log2ceil,
  data_segment_end,
  segment_start,
  assertion,
  // Two operands.
  multiply,
  divide,
  remainder,
  add,
  subtract,
  shift_left,
  shift_right,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  bit_and,
  bit_xor,
  bit_or,
  logical_and,
  logical_or,
  align,
  max,
  min,
  data_segment_align,
  data_segment_relro_end,
  // Three operands.
  conditional,
};

struct Expression {
  Operation operation = Operation::number;
  Location location = {};
  uint64_t number = 0;
  std::string name = {};  // for a number, its spelling
  std::vector<Expression> operands = {};
};

// As a map file shows it: "ALIGN (0x4)", "(_etext + 0x10)".
std::string to_string(const Expression& expression);

// Calls `visit` on the expression and then on everything inside it.
template <class Visit>
void for_each_node(const Expression& expression, Visit&& visit) {
  visit(expression);
  for (const Expression& operand : expression.operands) for_each_node(operand, visit);
}

}  // namespace piggy::script
