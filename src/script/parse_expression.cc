#include "script/parse_expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/limits.h"
#include "base/text.h"
#include "script/operators.h"
#include "script/parser.h"

namespace piggy::script {
namespace {

// `a + b + c` is flat to its writer but deep as a tree, so it has a limit of its own.
constexpr int kMaxOperators = 4096;

std::optional<uint64_t> digits_value(std::string_view digits, int base) {
  uint64_t value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, base);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

std::optional<uint64_t> number_value(std::string_view word) {
  const std::string lower = lower_case(word);
  std::string_view text = lower;
  const std::string_view stem = text.substr(0, text.size() - 1);
  if (text.ends_with('h') || text.ends_with('x')) return digits_value(stem, 16);
  const bool is_hex = text.starts_with("0x") || text.starts_with('$');
  if (!is_hex && text.ends_with('o')) return digits_value(stem, 8);
  if (!is_hex && text.ends_with('b')) return digits_value(stem, 2);
  if (!is_hex && text.ends_with('d')) return digits_value(stem, 10);

  const uint64_t unit = text.ends_with('k') ? kKiB : text.ends_with('m') ? kMiB : 1;
  if (unit != 1) text = stem;
  const std::optional<uint64_t> count = is_hex
                                            ? digits_value(text.substr(text[0] == '$' ? 1 : 2), 16)
                                            : digits_value(text, text.starts_with('0') ? 8 : 10);
  if (!count) return std::nullopt;
  return *count * unit;
}

Expression apply(Operation operation, Location location, Expression left, Expression right) {
  Expression result{operation, location};
  result.operands.reserve(2);
  result.operands.push_back(std::move(left));
  result.operands.push_back(std::move(right));
  return result;
}

std::string after_wrapping(const std::string& name, const Script& script) {
  constexpr std::string_view kReal = "__real_";
  if (script.wrapped.contains(name)) return "__wrap_" + name;
  const bool is_real =
      name.starts_with(kReal) && script.wrapped.contains(name.substr(kReal.size()));
  return is_real ? name.substr(kReal.size()) : name;
}

Expression reference(const Name& name, const Script& script) {
  if (name.text == ".") return {Operation::dot, name.location};
  return {Operation::symbol, name.location, 0, after_wrapping(name.text, script)};
}

// To GNU ld, `dead` is a decimal number and `cab` a binary one.
bool is_number_to_gnu_ld(std::string_view word) {
  const std::string lower = lower_case(word);
  return lower.size() > 1 && lower.find_first_not_of("0123456789abcdef") >= lower.size() - 1 &&
         std::string_view("bdo").find(lower.back()) != std::string_view::npos;
}

class ExpressionParser {
 public:
  explicit ExpressionParser(Lexer& lexer) : lexer_(lexer) {}

  Expression conditional(int depth) {
    Expression condition = binary(1, depth);
    const Location location = lexer_.location();
    if (!lexer_.accept("?")) return condition;
    Expression result =
        apply(Operation::conditional, location, std::move(condition), conditional(depth + 1));
    lexer_.expect(":");
    result.operands.push_back(conditional(depth + 1));
    return result;
  }

  Expression primary(int depth) {
    const Location location = lexer_.location();
    if (depth > kMaxNesting) {
      fail_at(location, fmt::format("the expression is nested more than {} deep", kMaxNesting));
    }
    if (lexer_.accept("(")) {
      Expression inner = conditional(depth + 1);
      lexer_.expect(")");
      return inner;
    }
    if (lexer_.accept("+")) return primary(depth + 1);
    for (const PrefixOperator& prefix : kPrefixOperators) {
      if (!lexer_.accept(prefix.spelling)) continue;
      Expression result{prefix.operation, location};
      result.operands.push_back(primary(depth + 1));
      return result;
    }
    const bool is_quoted = lexer_.sees("\"");
    const Name word = lexer_.expect_word(Word::symbol, "an expression");
    return is_quoted ? reference(word, lexer_.script()) : named(word, depth);
  }

 private:
  const InfixOperator* peek_operator() {
    if (lexer_.sees("/DISCARD/")) return nullptr;
    for (const InfixOperator& infix : kInfixOperators) {
      if (lexer_.sees(infix.spelling)) return &infix;
    }
    return nullptr;
  }

  Expression binary(int lowest_precedence, int depth) {
    Expression left = primary(depth);
    for (;;) {
      const InfixOperator* infix = peek_operator();
      if (!infix || infix->precedence < lowest_precedence) return left;
      const Location location = lexer_.location();
      if (++operators_ > kMaxOperators) {
        fail_at(location, fmt::format("the expression has more than {} operators", kMaxOperators));
      }
      lexer_.advance(infix->spelling.size());
      Expression right = binary(infix->precedence + 1, depth);
      left = apply(infix->operation, location, std::move(left), std::move(right));
    }
  }

  Expression named(const Name& word, int depth) {
    const bool starts_with_digit = word.text[0] >= '0' && word.text[0] <= '9';
    if (const std::optional<uint64_t> value = number_value(word.text)) {
      return {Operation::number, word.location, *value, word.text};
    }
    if (starts_with_digit) {
      fail_at(word.location, fmt::format("{} is not a number of at most 64 bits", word.text),
              "write numbers as 4096, 0x1000, 4K or 1M; a leading 0 means octal");
    }
    if (word.text == "SIZEOF_HEADERS") return {Operation::sizeof_headers, word.location};
    if (word.text == "CONSTANT") return constant(word.location);
    for (const Function& function : kFunctions) {
      if (function.spelling == word.text) return call(function, word.location, depth);
    }
    if (is_number_to_gnu_ld(word.text)) {
      lexer_.warn(
          word.location,
          fmt::format("{} is a symbol here, but GNU ld reads it as the number 0", word.text),
          fmt::format("write \"{}\", in quotes", word.text));
    }
    return reference(word, lexer_.script());
  }

  Expression constant(Location location) {
    lexer_.expect("(");
    const bool is_max = lexer_.accept_keyword("MAXPAGESIZE");
    if (!is_max && !lexer_.accept_keyword("COMMONPAGESIZE")) {
      lexer_.fail_expecting("MAXPAGESIZE or COMMONPAGESIZE");
    }
    lexer_.expect(")");
    return {is_max ? Operation::max_page_size : Operation::common_page_size, location};
  }

  Expression call(const Function& function, Location location, int depth) {
    Expression result{function.operation, location};
    lexer_.expect("(");
    for (size_t i = 0; i < function.arguments.size(); ++i) {
      if (i > 0) lexer_.expect(",");
      if (function.arguments[i] == 'e') {
        result.operands.push_back(conditional(depth + 1));
      } else {
        result.name = lexer_.expect_word(Word::section, "a name").text;
      }
    }
    if (function.spelling == "ALIGN" && lexer_.accept(",")) {
      result.operation = Operation::align;
      result.operands.push_back(conditional(depth + 1));
    }
    lexer_.expect(")");
    if (result.operation == Operation::defined) {
      result.name = after_wrapping(result.name, lexer_.script());
    }
    return result;
  }

  Lexer& lexer_;
  int operators_ = 0;
};

std::optional<Assignment> accept_plain_assignment(Lexer& lexer) {
  // `objects/*(.text)` is a pattern, with no comment in it.
  if (lexer.rest().substr(lexer.peek(Word::name).size()).starts_with("/*")) return std::nullopt;
  Lexer::Mark start = lexer.mark();
  if (const std::optional<Name> target = lexer.accept_word(Word::name)) {
    const Location location = lexer.location();
    if (lexer.accept("=")) {
      return Assignment{target->location, target->text, parse_expression(lexer)};
    }
    for (const InfixOperator& infix : kInfixOperators) {
      if (!infix.can_assign || !lexer.accept(std::string(infix.spelling) + '=')) continue;
      return Assignment{target->location, target->text,
                        apply(infix.operation, location, reference(*target, lexer.script()),
                              parse_expression(lexer))};
    }
  }
  lexer.go_back(std::move(start));
  return std::nullopt;
}

}  // namespace

Expression parse_expression(Lexer& lexer) { return ExpressionParser(lexer).conditional(0); }

Expression parse_in_parentheses(Lexer& lexer) {
  lexer.expect("(");
  Expression inner = parse_expression(lexer);
  lexer.expect(")");
  return inner;
}

Fill parse_fill(Lexer& lexer) {
  Fill fill;
  // Such a number may be longer than any that an expression can hold.
  const std::string word = lower_case(lexer.peek(Word::symbol));
  const bool is_bare_hex = word.size() > 2 && word.starts_with("0x") &&
                           word.find_first_not_of("0123456789abcdef", 2) == word.npos;
  if (is_bare_hex && !number_value(word)) {
    fill.value = {Operation::number, lexer.location(), 0, word};
    lexer.advance(word.size());
  } else {
    fill.value = parse_expression(lexer);
  }
  const std::string spelling = lower_case(fill.value.name);
  if (fill.value.operation != Operation::number || !spelling.starts_with("0x") ||
      spelling.ends_with('k') || spelling.ends_with('m')) {
    return fill;
  }
  const std::string digits = std::string(spelling.size() % 2, '0') + spelling.substr(2);
  for (size_t i = 0; i < digits.size(); i += 2) {
    fill.spelled_bytes.push_back(digits_value(digits.substr(i, 2), 16).value_or(0));
  }
  return fill;
}

std::optional<Assignment> accept_assignment(Lexer& lexer) {
  const std::string_view word = lexer.peek(Word::name);
  const bool provide = word == "PROVIDE" || word == "PROVIDE_HIDDEN";
  const bool hidden = word == "HIDDEN" || word == "PROVIDE_HIDDEN";
  if (!provide && !hidden) return accept_plain_assignment(lexer);

  lexer.advance(word.size());
  lexer.expect("(");
  std::optional<Assignment> assignment = accept_plain_assignment(lexer);
  if (!assignment) lexer.fail_expecting("'symbol = value'");
  if (assignment->moves_dot()) {
    fail_at(assignment->location, fmt::format("{} takes a symbol, not the location counter", word));
  }
  lexer.expect(")");
  assignment->provide = provide;
  assignment->hidden = hidden;
  return assignment;
}

std::optional<Assertion> accept_assertion(Lexer& lexer) {
  if (lexer.peek(Word::name) != "ASSERT") return std::nullopt;
  return Assertion{ExpressionParser(lexer).primary(0)};
}

void expect_separator(Lexer& lexer) {
  if (!lexer.accept(";") && !lexer.accept(",")) lexer.fail_expecting("';' after the assignment");
}

}  // namespace piggy::script
