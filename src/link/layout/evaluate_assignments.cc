// Dot here follows the sections that are really there. While sizing, the address of a section that
// turns out empty moves it too, and GNU ld's symbols and sections differ in just this way.
#include <algorithm>

#include "link/layout/estimate.h"

namespace piggy::link {
namespace {

class Assigner {
 public:
  Assigner(const Placement& placement, Estimate& estimate)
      : placement_(placement), estimate_(estimate) {}

  void run() {
    estimate_.start_pass();
    for (statement_ = 0; statement_ < placement_.statements.size(); ++statement_) {
      const PlacedStatement& statement = placement_.statements[statement_];
      if (const auto* index = std::get_if<uint32_t>(&statement)) {
        evaluate_section(*index);
      } else if (const auto* assignment = std::get_if<const script::Assignment*>(&statement)) {
        estimate_.statement_values[statement_] = assign_outside(**assignment);
      } else {
        estimate_.evaluate_address(std::get<const script::Assertion*>(statement)->check, dot_);
      }
    }
  }

 private:
  uint64_t assign_outside(const script::Assignment& assignment) {
    if (!assignment.moves_dot()) return assign(assignment, script::kAbsolute, dot_);
    dot_has_moved_ = true;
    return dot_ = estimate_.evaluate_address(assignment.value, dot_).value_or(dot_);
  }

  uint64_t assign(const script::Assignment& assignment, uint32_t section, uint64_t dot) {
    const std::string_view name = assignment.symbol;
    is_past_end_ |= name.substr(std::min(name.find_first_not_of('_'), name.size())) == "end";
    if (!estimate_.is_needed(assignment)) return 0;
    SymbolEstimate* symbol = estimate_.assign(assignment, section, dot);
    if (!symbol) return 0;
    symbol->before = last_in_memory_;
    symbol->statement = statement_;
    symbol->leans_forward = last_in_memory_ == kNone || (dot_has_moved_ && !is_past_end_);
    return estimate_.address_of(symbol->value);
  }

  void evaluate_section(uint32_t index) {
    const PlacedSection& placed = placement_.sections[index];
    SectionEstimate& section = estimate_.sections[index];
    if (!placed.exists) return;
    if (!section.ignored && (section.traits & trait::kAllocated)) {
      last_in_memory_ = index;
      dot_has_moved_ = false;
    }
    for (size_t i = 0; i < placed.commands.size(); ++i) {
      const PlacedCommand& command = placed.commands[i];
      const uint64_t dot = section.address + section.commands[i].offset;
      uint64_t& value = section.commands[i].value;
      if (const auto* assignment = std::get_if<const script::Assignment*>(&command)) {
        if (!(*assignment)->moves_dot()) value = assign(**assignment, index, dot);
      } else if (const auto* data = std::get_if<const script::Data*>(&command)) {
        value = estimate_.evaluate_address((*data)->value, dot).value_or(0);
      } else if (const auto* assertion = std::get_if<const script::Assertion*>(&command)) {
        estimate_.evaluate((*assertion)->check, index, dot);
      }
    }
    if (placed.is_first_member()) overlay_end_ = section.address;
    if (placed.overlay) overlay_end_ = std::max(overlay_end_, section.address + section.size);
    if (placed.is_last_member()) {
      dot_ = overlay_end_;
    } else if (!section.ignored) {
      dot_ = section.address + (is_thread_local_zeros(section.traits) ? 0 : section.size);
    }
  }

  const Placement& placement_;
  Estimate& estimate_;

  size_t statement_ = 0;
  uint64_t dot_ = 0;
  uint64_t overlay_end_ = 0;
  uint32_t last_in_memory_ = kNone;
  bool dot_has_moved_ = false;  // since that section
  bool is_past_end_ = false;    // of the program, as `_end` marks it
};

}  // namespace

void evaluate_assignments(const Placement& placement, Estimate& estimate) {
  Assigner(placement, estimate).run();
}

}  // namespace piggy::link
