#include "link/layout/place/foresight.h"

namespace piggy::link {

using script::Operation;
using script::Value;

std::optional<uint64_t> Foresight::value_of(const script::Expression& expression,
                                            uint32_t position) {
  bool needs_layout = false;
  script::for_each_node(expression, [&](const script::Expression& node) {
    needs_layout |= node.operation == Operation::dot || node.operation == Operation::align_dot ||
                    node.operation == Operation::next ||
                    node.operation == Operation::segment_start ||
                    node.operation == Operation::data_segment_align;
  });
  position_ = position;
  const std::optional<Value> value =
      needs_layout ? std::nullopt : script::evaluate(expression, {}, *this);
  return value ? std::optional(value->offset) : std::nullopt;
}

// Only of a region that is made from numbers: MEMORY sees the last value of a symbol.
std::optional<Value> Foresight::region_value(const script::Expression& leaf) {
  const auto found = script_.region_named.find(leaf.name);
  if (found == script_.region_named.end()) return std::nullopt;
  const script::MemoryRegion& region = script_.regions[found->second];
  is_in_region_ = true;
  const std::optional<uint64_t> value =
      value_of(leaf.operation == Operation::origin ? region.origin : region.length, position_);
  is_in_region_ = false;
  return value ? std::optional(Value{*value}) : std::nullopt;
}

std::optional<Value> Foresight::look_up(const script::Expression& leaf) {
  if (is_in_region_) return std::nullopt;
  if (leaf.operation == Operation::origin || leaf.operation == Operation::length) {
    return region_value(leaf);
  }
  const bool asks_if_defined = leaf.operation == Operation::defined;
  if (!asks_if_defined && leaf.operation != Operation::symbol) return std::nullopt;
  const SymbolId id = symbols_.find(leaf.name);
  if (id == kNone || !symbols_[id].is_defined()) {
    const bool may_come = id != kNone && is_defined_on_demand(leaf.name);
    return asks_if_defined && !may_come ? std::optional(Value{0}) : std::nullopt;
  }
  const Symbol& symbol = symbols_[id];
  if (asks_if_defined &&
      (symbol.definition != Definition::script || script_symbols_.overridden.contains(id))) {
    return Value{1};
  }
  if (symbol.definition == Definition::absolute) return Value{symbol.value};
  const auto values = values_.find(id);
  if (values == values_.end() || is_reordered_) return std::nullopt;

  const auto later = values->second.lower_bound(position_);
  const bool is_assigned = later != values->second.begin();
  if (asks_if_defined) return Value{is_assigned};
  const std::optional<uint64_t> value = is_assigned ? std::prev(later)->second : std::nullopt;
  return value ? std::optional(Value{*value}) : std::nullopt;
}

}  // namespace piggy::link
