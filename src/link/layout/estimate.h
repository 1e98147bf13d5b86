// The addresses, sizes and symbol values as far as they are known.
//
// A script may use a value before the place that decides it, as in `x = SIZEOF(.later)`. So it is
// run again and again, each time reading what the last run left here, until nothing changes. A
// run has two passes, as in GNU ld: size_sections and then evaluate_assignments.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>
#include <vector>

#include "link/layout/layout.h"
#include "script/evaluate.h"

namespace piggy::link {

// These hold for an output section only if they hold for every input.
struct SharedFlags {
  uint32_t flags = elf::kSectionMerge | elf::kSectionStrings | elf::kSectionPureCode;
  std::optional<uint32_t> entry_size;

  void add(const InputSection& input) {
    if (input.size > 0) flags &= input.flags;
    if (input.entry_size != entry_size.value_or(input.entry_size)) flags &= elf::kSectionPureCode;
    entry_size = input.entry_size;
  }
};

struct CommandEstimate {
  uint64_t offset = 0;  // of dot before the command
  uint64_t value = 0;
  // For a list of inputs: all that their offsets depend on, and where they ended last time.
  std::optional<std::array<uint64_t, 4>> start = {};
  uint64_t end = 0;
  bool has_live_input = false;
};

struct SectionEstimate {
  uint64_t address = 0;
  uint64_t load_address = 0;
  uint64_t size = 0;
  uint64_t alignment = 1;
  uint32_t region = kNone;
  Traits traits = 0;
  bool assigns_symbols = false;
  bool left_out = false;
  bool ignored = false;  // left out, and without effect on dot
  SharedFlags shared;
  std::vector<CommandEstimate> commands;
};

struct InputEstimate {
  uint32_t section = kNone;  // in Placement::sections; kNone if it is not live
  uint32_t offset = 0;
  uint32_t size = 0;
};

struct SymbolEstimate {
  script::Value value;
  script::Location location;
  uint32_t pass = 0;              // that assigned it last
  bool builds_on_object = false;  // as in `x = x + 4`, where an object defines x
  // For a value that follows dot: the sections that the statement stands between.
  uint32_t before = kNone;
  size_t statement = 0;
  bool leans_forward = false;
};

// An assignment to a symbol, as the last pass made it.
struct Step {
  const script::Assignment* assignment;
  SymbolId symbol;
  uint32_t section;
  uint64_t dot;
  script::Value value;
};

// What a symbol holds when an assignment in `section` gives it the value.
script::Value as_assigned(script::Value value, uint32_t section);

struct RegionEstimate {
  uint64_t origin = 0;
  uint64_t length = UINT64_MAX;
  uint64_t next = 0;
  uint32_t last_section = kNone;  // whose load address the next one follows
};

// Only the last run's are real.
struct Problem {
  Severity severity;
  script::Location location;
  std::string message;
  std::string help;
};

class Estimate : public script::Environment {
 public:
  Estimate(const Placement& placement, const ScriptSymbols& script_symbols, const Inputs& inputs,
           const SymbolTable& symbols, const Options& options, uint32_t header_size);

  std::vector<SectionEstimate> sections;  // as in Placement::sections
  std::vector<InputEstimate> inputs;      // by SectionId
  std::unordered_map<SymbolId, SymbolEstimate> symbols;
  std::vector<RegionEstimate> regions;  // as in Script::regions, and then the default one
  std::vector<uint64_t> statement_values;
  std::vector<Step> steps;
  std::vector<Problem> problems;
  bool uses_header_size = false;

  // From here on DEFINED is false for the script's symbols, until each is assigned again.
  void start_pass() {
    ++pass_;
    steps.clear();
  }
  void evaluate_regions();
  RegionEstimate& region(uint32_t index) {
    return index < regions.size() ? regions[index] : regions.back();
  }

  std::optional<script::Value> evaluate(const script::Expression& expression,
                                        uint32_t section = script::kAbsolute, uint64_t dot = 0);
  std::optional<uint64_t> evaluate_address(const script::Expression& expression, uint64_t dot = 0);
  bool is_needed(const script::Assignment& assignment) const {
    return !assignment.provide || !script_symbols_.unneeded_provides.contains(&assignment);
  }
  // Gives the symbol's entry, or nothing if the value is not known yet.
  SymbolEstimate* assign(const script::Assignment& assignment, uint32_t section, uint64_t dot);
  std::optional<script::Value> boundary_value(const BoundarySymbol& boundary) const;
  // Nothing unless an object defines the symbol, as well as the script.
  std::optional<script::Value> value_in_object(SymbolId id) const;

  std::optional<script::Value> look_up(const script::Expression& leaf) override;
  uint64_t start_of(uint32_t section) const override { return sections[section].address; }
  void complain(script::Location location, const std::string& message) override {
    report(Severity::error, location, message);
  }
  script::DataSegment& data_segment() override { return data_segment_; }

  void report(Severity severity, script::Location location, const std::string& message,
              std::string help = {}) {
    problems.push_back({severity, location, message, std::move(help)});
  }
  // The problems, each once.
  std::vector<Diagnostic> diagnostics() const;

 private:
  std::optional<script::Value> symbol_value(const script::Expression& leaf);
  std::optional<script::Value> object_value(const Symbol& symbol, Definition definition) const;
  bool is_defined(std::string_view name) const;
  std::optional<script::Value> section_value(const script::Expression& leaf);
  void compare_with_written(const script::Expression& leaf, uint32_t section);
  std::optional<script::Value> region_value(const script::Expression& leaf);
  std::optional<script::Value> segment_start(std::string_view name) const;

  const Placement& placement_;
  const ScriptSymbols& script_symbols_;
  const SymbolTable& table_;
  const Options& options_;
  const uint32_t header_size_;

  std::unordered_map<std::string_view, uint32_t> section_named_;
  std::unordered_map<SymbolId, const BoundarySymbol*> boundaries_;
  script::DataSegment data_segment_;
  script::Scope scope_;  // of the expression that is being evaluated
  bool is_comparing_ = false;
  uint32_t pass_ = 0;
  SymbolId being_assigned_ = kNone;
};

// Gives each section its addresses and size, and each input its offset. The first pass of a layout
// also decides which sections are empty and so left out.
void size_sections(const Placement& placement, const Inputs& inputs, const Options& options,
                   bool is_first_pass, Estimate& estimate);

// Evaluates the assignments, data commands and assertions against the sections as they stand.
void evaluate_assignments(const Placement& placement, Estimate& estimate);

// Carries values along chains of assignments, however long, without another run.
void follow_chains(const script::Script& script, const SymbolTable& symbols, Estimate& estimate);

// All of a Layout but its segments and file offsets.
Layout make_layout(const Placement& placement, const ScriptSymbols& script_symbols,
                   const Inputs& inputs, const SymbolTable& symbols, Estimate& estimate);

}  // namespace piggy::link
