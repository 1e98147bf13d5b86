#include "script/evaluate.h"

#include <algorithm>
#include <bit>

namespace piggy::script {
namespace {

// Unlike align_up, for any multiple.
uint64_t round_up(uint64_t value, uint64_t multiple) {
  return multiple <= 1 ? value : (value + multiple - 1) / multiple * multiple;
}

std::optional<bool> compare(Operation operation, uint64_t a, uint64_t b) {
  switch (operation) {
    case Operation::equal: return a == b;
    case Operation::not_equal: return a != b;
    case Operation::less: return a < b;
    case Operation::less_equal: return a <= b;
    case Operation::greater: return a > b;
    case Operation::greater_equal: return a >= b;
    case Operation::logical_and: return a != 0 && b != 0;
    case Operation::logical_or: return a != 0 || b != 0;
    default: return std::nullopt;
  }
}

// Division is signed. `b` is not 0 for it.
uint64_t calculate(Operation operation, uint64_t a, uint64_t b) {
  const auto signed_a = static_cast<int64_t>(a);
  const auto signed_b = static_cast<int64_t>(b);
  switch (operation) {
    case Operation::multiply: return a * b;
    case Operation::divide: return signed_b == -1 ? -a : signed_a / signed_b;
    case Operation::remainder: return signed_b == -1 ? 0 : signed_a % signed_b;
    case Operation::add: return a + b;
    case Operation::subtract: return a - b;
    case Operation::shift_left: return a << (b % 64);
    case Operation::shift_right: return a >> (b % 64);
    case Operation::bit_and: return a & b;
    case Operation::bit_xor: return a ^ b;
    default: return a | b;
  }
}

// GNU ld works these out while it parses, so they are of the same kind as a number as written.
bool is_constant(const Expression& expression) {
  switch (expression.operation) {
    case Operation::number: return true;
    case Operation::absolute:
    case Operation::align:
    case Operation::align_dot:
    case Operation::next:
    case Operation::segment_start:
    case Operation::data_segment_align: return false;
    default:
      return !expression.operands.empty() &&
             std::all_of(expression.operands.begin(), expression.operands.end(), is_constant);
  }
}

class Evaluator {
 public:
  Evaluator(Scope scope, Environment& environment) : scope_(scope), environment_(environment) {}

  std::optional<Value> run(const Expression& expression) {
    std::optional<Value> value = evaluate(expression);
    if (value) value->follows_dot = follows_dot_ && !value->is_relative();
    return value;
  }

 private:
  std::optional<Value> evaluate(const Expression& expression) {
    if (expression.operands.empty()) return leaf(expression);
    const std::optional<Value> first = evaluate(expression.operands[0]);
    if (expression.operation == Operation::conditional) {
      return first ? evaluate(expression.operands[first->offset != 0 ? 1 : 2]) : std::nullopt;
    }
    if (expression.operands.size() == 1) {
      return first ? std::optional(unary(expression, *first)) : std::nullopt;
    }
    const std::optional<Value> second = evaluate(expression.operands[1]);
    return first && second ? binary(expression, *first, *second) : std::nullopt;
  }

  bool numbers_are_addresses() const {
    return scope_.section == kAbsolute && !scope_.sane_expressions;
  }
  Value literal(uint64_t number) const {
    return {number, numbers_are_addresses() ? kAbsolute : kNumber};
  }
  Value count(const Expression& expression, uint64_t number) const {
    return is_constant(expression) ? literal(number) : Value{number};
  }

  // An address as a value of the same kind as dot.
  Value like_dot(uint64_t address) {
    follows_dot_ = true;
    return {address - environment_.address_of({0, scope_.section}), scope_.section};
  }
  Value absolute(Value value) {
    follows_dot_ = false;
    return {environment_.address_of(value), kAbsolute};
  }

  std::optional<Value> leaf(const Expression& expression) {
    if (expression.operation == Operation::number) return literal(expression.number);
    if (expression.operation == Operation::dot) return like_dot(scope_.dot);
    const std::optional<Value> value = environment_.look_up(expression);
    if (!value) return std::nullopt;
    if (expression.operation == Operation::origin) return like_dot(value->offset);
    if (expression.operation == Operation::symbol && value->base == kAbsolute) {
      return literal(value->offset);
    }
    return value;
  }

  Value unary(const Expression& expression, Value operand) {
    switch (expression.operation) {
      case Operation::negate: return {-operand.offset, operand.base};
      case Operation::complement: return {~operand.offset, operand.base};
      case Operation::logical_not: return {operand.offset == 0, operand.base};
      case Operation::absolute: return absolute(operand);
      case Operation::align_dot: return like_dot(round_up(scope_.dot, operand.offset));
      case Operation::next: return {round_up(scope_.dot, absolute(operand).offset), kAbsolute};
      case Operation::log2ceil:
        return count(expression, operand.offset <= 1 ? 0 : std::bit_width(operand.offset - 1));
      case Operation::segment_start:
        return like_dot(environment_.look_up(expression).value_or(operand).offset);
      case Operation::data_segment_end:
        environment_.data_segment().end = operand.offset;
        return operand;
      default:
        if (operand.offset == 0) environment_.complain(expression.location, expression.name);
        return operand;
    }
  }

  std::optional<Value> binary(const Expression& expression, Value left, Value right) {
    // Offsets in different sections can only be combined as addresses.
    if (left.base != right.base && left.base != kNumber && right.base != kNumber) {
      left = absolute(left);
      right = absolute(right);
    }
    const uint32_t base = right.base == kNumber ? left.base : right.base;
    const uint64_t a = left.offset;
    const uint64_t b = right.offset;
    if (const std::optional<bool> truth = compare(expression.operation, a, b)) {
      return count(expression, *truth);
    }
    switch (expression.operation) {
      case Operation::max: return Value{std::max(a, b), base};
      case Operation::min: return Value{std::min(a, b), base};
      case Operation::align: return Value{round_up(a, b), base};
      case Operation::data_segment_align: return Value{data_segment_start(a, b), base};
      case Operation::data_segment_relro_end: return Value{b, base};
      case Operation::divide:
      case Operation::remainder:
        if (b != 0) break;
        environment_.complain(expression.location, "division by zero");
        return std::nullopt;
      default: break;
    }
    const uint64_t result = calculate(expression.operation, a, b);
    // Two values of one kind give a number: the distance between two offsets, say.
    return left.base == right.base ? literal(result) : Value{result, base};
  }

  uint64_t data_segment_start(uint64_t max_page, uint64_t common_page) {
    DataSegment& segment = environment_.data_segment();
    segment.page_size = common_page;
    segment.start = round_up(scope_.dot, max_page);
    if (!segment.starts_on_page) {
      segment.start += scope_.dot & (max_page - 1);
    } else if (common_page < max_page) {
      segment.start += (scope_.dot + common_page - 1) & (max_page - common_page);
    }
    return segment.start;
  }

  Scope scope_;
  Environment& environment_;
  bool follows_dot_ = false;
};

}  // namespace

bool DataSegment::would_save_page() const {
  if (page_size == 0) return false;
  const uint64_t in_first_page = -start % page_size;
  const uint64_t in_last_page = end % page_size;
  return in_first_page > 0 && in_last_page > 0 && start / page_size != end / page_size &&
         in_first_page + in_last_page <= page_size;
}

std::optional<Value> evaluate(const Expression& expression, Scope scope, Environment& environment) {
  return Evaluator(scope, environment).run(expression);
}

}  // namespace piggy::script
