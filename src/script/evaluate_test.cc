#include "script/evaluate.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "script/parser.h"

namespace piggy::script {
namespace {

// Section 0 is at 0x1001 and section 1 at 0x2000. `a` and `b` are 4 and 12 bytes into the first,
// `c` is 8 bytes into the second, and `k` is the address 0x50.
class TwoSections : public Environment {
 public:
  std::optional<Value> look_up(const Expression& leaf) override {
    if (leaf.name == "a") return Value{4, 0};
    if (leaf.name == "b") return Value{12, 0};
    if (leaf.name == "c") return Value{8, 1};
    if (leaf.name == "k") return Value{0x50, kAbsolute};
    return std::nullopt;
  }
  uint64_t start_of(uint32_t section) const override { return section == 0 ? 0x1001 : 0x2000; }
  void complain(Location, const std::string& message) override { complaint = message; }
  DataSegment& data_segment() override { return segment; }

  std::string complaint;
  DataSegment segment;
};

std::string result_of(const std::string& text, Scope scope) {
  Script script;
  parse_definition(script, "x = " + text);
  TwoSections environment;
  const auto value = evaluate(std::get<Assignment>(script.statements[0]).value, scope, environment);
  if (!environment.complaint.empty()) return environment.complaint;
  if (!value) return "unknown";
  if (value->is_relative()) return fmt::format("section {} + {:#x}", value->base, value->offset);
  return fmt::format("{} {:#x}", value->base == kNumber ? "number" : "address", value->offset);
}

std::string inside(const std::string& text) { return result_of(text, {0, 0x1011}); }
std::string outside(const std::string& text) { return result_of(text, {kAbsolute, 0x3004}); }

TEST(ScriptEvaluator, InsideASectionNumbersLeaveOffsetsRelative) {
  EXPECT_EQ(inside("4"), "number 0x4");
  EXPECT_EQ(inside("k"), "number 0x50");
  EXPECT_EQ(inside(". + 2"), "section 0 + 0x12");
  EXPECT_EQ(inside("b - a"), "number 0x8");
  EXPECT_EQ(inside("c - a"), "number 0x1003");
  EXPECT_EQ(inside("ABSOLUTE(a)"), "address 0x1005");
}

TEST(ScriptEvaluator, OutsideSectionsNumbersAreAddresses) {
  EXPECT_EQ(outside("4"), "address 0x4");
  EXPECT_EQ(outside("a"), "section 0 + 0x4");
  EXPECT_EQ(outside("a + 1"), "address 0x1006");
  EXPECT_EQ(outside("a + (1 < 2)"), "address 0x1006");
  EXPECT_EQ(result_of("a + 1", {kAbsolute, 0, true}), "section 0 + 0x5");
}

TEST(ScriptEvaluator, AlignWithOneOperandRoundsTheAddressAndWithTwoTheOffset) {
  EXPECT_EQ(inside("ALIGN(8)"), "section 0 + 0x17");
  EXPECT_EQ(inside("ALIGN(., 8)"), "section 0 + 0x10");
  EXPECT_EQ(outside("ALIGN(10, 3)"), "address 0xc");
}

TEST(ScriptEvaluator, DividesWithSignAndComparesWithout) {
  EXPECT_EQ(inside("-7 / 2 + 3"), "number 0x0");
  EXPECT_EQ(inside("-1 > 1"), "number 0x1");
  EXPECT_EQ(inside("(1 << 63) / -1"), "number 0x8000000000000000");
  EXPECT_EQ(inside("1 % 0"), "division by zero");
  EXPECT_EQ(inside("LOG2CEIL(0) + LOG2CEIL(8) + LOG2CEIL(9)"), "number 0x7");
}

TEST(ScriptEvaluator, ReadsOnlyTheChosenBranch) {
  EXPECT_EQ(inside("1 ? a : missing"), "section 0 + 0x4");
  EXPECT_EQ(inside("0 ? a : missing"), "unknown");
  EXPECT_EQ(inside("ASSERT(a > b, \"out of order\")"), "out of order");
}

}  // namespace
}  // namespace piggy::script
