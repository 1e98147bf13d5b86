#include "link/layout/estimate.h"

#include <fmt/core.h>

#include <unordered_set>

namespace piggy::link {

using script::Expression;
using script::kAbsolute;
using script::Operation;
using script::Value;

Value as_assigned(Value value, uint32_t section) {
  if (value.base == script::kNumber) value.base = section;
  value.follows_dot &= !value.is_relative();
  return value;
}

Estimate::Estimate(const Placement& placement, const ScriptSymbols& script_symbols,
                   const Inputs& inputs, const SymbolTable& symbols, const Options& options,
                   uint32_t header_size)
    : sections(placement.sections.size()),
      inputs(inputs.sections.size()),
      regions(placement.script->regions.size() + 1),
      statement_values(placement.statements.size()),
      placement_(placement),
      script_symbols_(script_symbols),
      table_(symbols),
      options_(options),
      header_size_(header_size) {
  for (uint32_t index = 0; index < sections.size(); ++index) {
    const PlacedSection& placed = placement.sections[index];
    sections[index].alignment = placed.alignment;
    sections[index].region = placed.region;
    sections[index].traits = placed.traits;
    sections[index].commands.resize(placed.commands.size());
    section_named_.try_emplace(placed.name, index);
  }
  for (const BoundarySymbol& boundary : script_symbols.boundaries) {
    boundaries_.emplace(boundary.symbol, &boundary);
  }
}

void Estimate::evaluate_regions() {
  for (size_t index = 0; index + 1 < regions.size(); ++index) {
    const script::MemoryRegion& declaration = placement_.script->regions[index];
    regions[index].origin = evaluate_address(declaration.origin).value_or(0);
    regions[index].length = evaluate_address(declaration.length).value_or(UINT32_MAX);
  }
}

std::optional<Value> Estimate::evaluate(const Expression& expression, uint32_t section,
                                        uint64_t dot) {
  scope_ = {section, dot, placement_.script->sane_expressions};
  return script::evaluate(expression, scope_, *this);
}

std::optional<uint64_t> Estimate::evaluate_address(const Expression& expression, uint64_t dot) {
  const std::optional<Value> value = evaluate(expression, kAbsolute, dot);
  return value ? std::optional(address_of(*value)) : std::nullopt;
}

SymbolEstimate* Estimate::assign(const script::Assignment& assignment, uint32_t section,
                                 uint64_t dot) {
  const SymbolId id = table_.find(assignment.symbol);
  being_assigned_ = id;
  const std::optional<Value> value = evaluate(assignment.value, section, dot);
  being_assigned_ = kNone;
  // An unknown value counts as 0 for now, so that one fault does not bring a train of others.
  SymbolEstimate& symbol = symbols.try_emplace(id, SymbolEstimate{{0, kAbsolute}}).first->second;
  symbol.location = assignment.location;
  symbol.pass = pass_;
  if (value) symbol.value = as_assigned(*value, section);
  steps.push_back({&assignment, id, section, dot, symbol.value});
  if (table_[id].referenced && script_symbols_.of_doubtful_state.contains(&assignment)) {
    report(Severity::warning, assignment.location,
           fmt::format("{} is taken to be {} Thumb function, whichever branch gives its value",
                       assignment.symbol, table_[id].thumb ? "a" : "no"),
           "give every branch a function in one state, or a condition that needs no address");
  }
  return value ? &symbol : nullptr;
}

std::optional<Value> Estimate::value_in_object(SymbolId id) const {
  const auto original = script_symbols_.overridden.find(id);
  if (original == script_symbols_.overridden.end()) return std::nullopt;
  return object_value(table_[id], original->second);
}

std::optional<Value> Estimate::boundary_value(const BoundarySymbol& boundary) const {
  const auto found = section_named_.find(boundary.section);
  if (found == section_named_.end()) return std::nullopt;
  const uint32_t holder = inputs[boundary.first_input].section;
  const uint32_t index = holder != kNone ? holder : found->second;
  return Value{boundary.is_stop ? sections[index].size : 0, index};
}

std::optional<Value> Estimate::look_up(const Expression& leaf) {
  switch (leaf.operation) {
    case Operation::symbol: return symbol_value(leaf);
    case Operation::defined: return Value{is_defined(leaf.name)};
    case Operation::sizeof_headers: uses_header_size = true; return Value{header_size_};
    case Operation::max_page_size: return Value{options_.max_page_size};
    case Operation::common_page_size: return Value{options_.common_page_size};
    case Operation::segment_start: return segment_start(leaf.name);
    case Operation::origin:
    case Operation::length: return region_value(leaf);
    default: return section_value(leaf);
  }
}

std::vector<Diagnostic> Estimate::diagnostics() const {
  std::vector<Diagnostic> all;
  std::unordered_set<std::string> seen;
  for (const Problem& problem : problems) {
    Diagnostic diagnostic =
        script::diagnose(problem.severity, problem.location, problem.message, problem.help);
    if (seen.insert(diagnostic.message).second) all.push_back(std::move(diagnostic));
  }
  return all;
}

std::optional<Value> Estimate::symbol_value(const Expression& leaf) {
  const SymbolId id = table_.find(leaf.name);
  if (id != kNone && table_[id].is_defined()) {
    const Symbol& symbol = table_[id];
    if (symbol.definition != Definition::script) return object_value(symbol, symbol.definition);

    const auto found = symbols.find(id);
    const bool is_known = found != symbols.end();
    if (is_known && found->second.pass == pass_) return found->second.value;
    if (const std::optional<Value> original = value_in_object(id)) {
      if (id == being_assigned_ && is_known) found->second.builds_on_object = true;
      if (!is_known || found->second.builds_on_object) return original;
    }
    if (is_known && id != being_assigned_) return found->second.value;
    if (const auto boundary = boundaries_.find(id); boundary != boundaries_.end()) {
      return boundary_value(*boundary->second).value_or(Value{0, kAbsolute});
    }
  }
  report(Severity::error, leaf.location, fmt::format("undefined symbol {}", leaf.name),
         fmt::format("define it in an object, in the script or with --defsym {}=VALUE", leaf.name));
  return std::nullopt;
}

std::optional<Value> Estimate::object_value(const Symbol& symbol, Definition definition) const {
  if (definition != Definition::section || inputs[symbol.section].section == kNone) {
    return Value{symbol.value, kAbsolute};
  }
  const InputEstimate input = inputs[symbol.section];
  return Value{uint64_t{input.offset} + symbol.value, input.section};
}

bool Estimate::is_defined(std::string_view name) const {
  const SymbolId id = table_.find(name);
  if (id == kNone || table_[id].definition != Definition::script) {
    return id != kNone && table_[id].is_defined();
  }
  if (script_symbols_.overridden.contains(id)) return true;
  if (const auto found = symbols.find(id); found != symbols.end()) {
    return found->second.pass == pass_;
  }
  return boundaries_.contains(id);
}

std::optional<Value> Estimate::section_value(const Expression& leaf) {
  const auto found = section_named_.find(leaf.name);
  if (found == section_named_.end()) {
    complain(leaf.location, fmt::format("there is no output section {}", leaf.name));
    return std::nullopt;
  }
  const SectionEstimate& section = sections[found->second];
  switch (leaf.operation) {
    case Operation::addr: return Value{0, found->second};
    case Operation::loadaddr:
      compare_with_written(leaf, found->second);
      return Value{section.load_address, kAbsolute};
    case Operation::size_of: return Value{section.size};
    default: return Value{placement_.sections[found->second].exists ? section.alignment : 0};
  }
}

// For LOADADDR, GNU ld evaluates the section's AT(...) again, with the values at the place of use.
void Estimate::compare_with_written(const Expression& leaf, uint32_t section) {
  const Expression* written = placement_.sections[section].written_load_address();
  if (!written || !placement_.sections[section].exists || is_comparing_) return;
  const size_t known = problems.size();
  is_comparing_ = true;
  const std::optional<Value> again = script::evaluate(*written, scope_, *this);
  is_comparing_ = false;
  problems.resize(known);
  if (!again || address_of(*again) == sections[section].load_address) return;
  report(Severity::warning, leaf.location,
         fmt::format("{} loads at {:#x}, but GNU ld would give {:#x} here", leaf.name,
                     sections[section].load_address, address_of(*again)),
         "in its AT(...), use neither dot nor a symbol that is assigned again");
}

std::optional<Value> Estimate::region_value(const Expression& leaf) {
  const uint32_t index = placement_.region_names.find(leaf.name);
  if (index == kNone) {
    complain(leaf.location, fmt::format("there is no memory region {}", leaf.name));
    return std::nullopt;
  }
  return Value{leaf.operation == Operation::origin ? regions[index].origin : regions[index].length};
}

std::optional<Value> Estimate::segment_start(std::string_view name) const {
  if (name == "text-segment" && options_.text_segment) return Value{*options_.text_segment};
  for (const SectionStart& start : options_.section_starts) {
    if (start.name == '.' + std::string(name)) return Value{start.address};
  }
  return std::nullopt;
}

}  // namespace piggy::link
