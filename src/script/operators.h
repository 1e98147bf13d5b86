// How operators and built-in functions are spelled, for reading and for printing.
#pragma once

#include <string_view>

#include "script/expression.h"

namespace piggy::script {

struct InfixOperator {
  std::string_view spelling;
  Operation operation;
  int precedence;
  bool can_assign;  // whether there is an `op=`
};

// A longer spelling comes before its prefix.
constexpr InfixOperator kInfixOperators[] = {
    {"||", Operation::logical_or, 1, false},    {"&&", Operation::logical_and, 2, false},
    {"|", Operation::bit_or, 3, true},          {"^", Operation::bit_xor, 4, true},
    {"&", Operation::bit_and, 5, true},         {"==", Operation::equal, 6, false},
    {"!=", Operation::not_equal, 6, false},     {"<<", Operation::shift_left, 8, true},
    {">>", Operation::shift_right, 8, true},    {"<=", Operation::less_equal, 7, false},
    {">=", Operation::greater_equal, 7, false}, {"<", Operation::less, 7, false},
    {">", Operation::greater, 7, false},        {"+", Operation::add, 9, true},
    {"-", Operation::subtract, 9, true},        {"*", Operation::multiply, 10, true},
    {"/", Operation::divide, 10, true},         {"%", Operation::remainder, 10, false},
};

struct PrefixOperator {
  std::string_view spelling;
  Operation operation;
};

constexpr PrefixOperator kPrefixOperators[] = {
    {"-", Operation::negate}, {"!", Operation::logical_not}, {"~", Operation::complement}};

struct Function {
  std::string_view spelling;
  Operation operation;
  std::string_view arguments;  // a letter each: e for an expression, n for a name
};

constexpr Function kFunctions[] = {
    {"ABSOLUTE", Operation::absolute, "e"},
    {"ADDR", Operation::addr, "n"},
    {"ALIGN", Operation::align_dot, "e"},
    {"ALIGN", Operation::align, "ee"},
    {"ALIGNOF", Operation::align_of, "n"},
    {"ASSERT", Operation::assertion, "en"},
    {"BLOCK", Operation::align_dot, "e"},
    {"DATA_SEGMENT_ALIGN", Operation::data_segment_align, "ee"},
    {"DATA_SEGMENT_END", Operation::data_segment_end, "e"},
    {"DATA_SEGMENT_RELRO_END", Operation::data_segment_relro_end, "ee"},
    {"DEFINED", Operation::defined, "n"},
    {"LENGTH", Operation::length, "n"},
    {"LOADADDR", Operation::loadaddr, "n"},
    {"LOG2CEIL", Operation::log2ceil, "e"},
    {"MAX", Operation::max, "ee"},
    {"MIN", Operation::min, "ee"},
    {"NEXT", Operation::next, "e"},
    {"ORIGIN", Operation::origin, "n"},
    {"SEGMENT_START", Operation::segment_start, "ne"},
    {"SIZEOF", Operation::size_of, "n"},
};

}  // namespace piggy::script
