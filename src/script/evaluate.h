// Evaluates expressions by GNU ld's rules.
//
// A value is a plain number, an absolute address, or an offset in an output section. Which it is
// decides what an assignment means: inside a section, `x = 4` is 4 bytes past the section's start,
// and `x = ABSOLUTE(4)` is address 4. Outside sections every number counts as an address.
// Arithmetic is in 64 bits, whatever the target.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "script/expression.h"

namespace piggy::script {

// Anything else is the Environment's own number for an output section.
constexpr uint32_t kNumber = UINT32_MAX;
constexpr uint32_t kAbsolute = UINT32_MAX - 1;

struct Value {
  uint64_t offset = 0;
  uint32_t base = kNumber;
  // Absolute only because it was written outside sections, as in `_etext = .`.
  bool follows_dot = false;

  bool is_relative() const { return base < kAbsolute; }
  friend bool operator==(const Value&, const Value&) = default;
};

// DATA_SEGMENT_ALIGN has two results, and only the end of the segment tells which saves a page.
struct DataSegment {
  bool starts_on_page = false;
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t page_size = 0;

  bool would_save_page() const;
};

// What an expression can ask about the link.
class Environment {
 public:
  virtual ~Environment() = default;

  // The value of a node without operands, such as a symbol or SIZEOF. For SEGMENT_START, nothing
  // means that the command line gave no address; otherwise, that the value is not known.
  virtual std::optional<Value> look_up(const Expression& leaf) = 0;
  virtual uint64_t start_of(uint32_t section) const = 0;
  // A fault that may pass once more addresses are known.
  virtual void complain(Location location, const std::string& message) = 0;
  virtual DataSegment& data_segment() = 0;

  uint64_t address_of(Value value) const {
    return value.offset + (value.is_relative() ? start_of(value.base) : 0);
  }
};

// Where an expression stands.
struct Scope {
  uint32_t section = kAbsolute;
  uint64_t dot = 0;  // an address
  bool sane_expressions = false;
};

std::optional<Value> evaluate(const Expression& expression, Scope scope, Environment& environment);

}  // namespace piggy::script
