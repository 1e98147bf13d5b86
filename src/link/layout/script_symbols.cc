// A PROVIDE takes effect only if its symbol is wanted and not yet defined, and its own expression
// may then want another. So the script is read again and again until nothing changes.
#include "link/layout/script_symbols.h"

#include <algorithm>
#include <cctype>

namespace piggy::link {
namespace {

using script::Assignment;
using script::Expression;
using script::Operation;

bool is_c_identifier(std::string_view name) {
  return !name.empty() && std::all_of(name.begin(), name.end(),
                                      [](uint8_t c) { return std::isalnum(c) || c == '_'; });
}

class Declarer {
 public:
  Declarer(const script::Script& script, const Matches& matches, SymbolTable& symbols)
      : script_(script), matches_(matches), symbols_(symbols) {}

  ScriptSymbols run(const Inputs& inputs) {
    // Aliases in a ring could pass types round for ever.
    constexpr int kMaxRoundsOfAliases = 16;
    for (int round = 0;; ++round) {
      const size_t known = read_.size() + needed_provides_.size();
      type_changed_ = false;
      read_script();
      const bool grew = read_.size() + needed_provides_.size() > known;
      if (!grew && (!type_changed_ || round >= kMaxRoundsOfAliases)) break;
    }
    declare_boundaries(inputs);
    const SymbolId header_start = symbols_.find("__ehdr_start");
    if (is_missing(header_start)) {
      result_.header_start = header_start;
      define(header_start, true);
    }
    return std::move(result_);
  }

 private:
  void read_script() {
    for (const script::MemoryRegion& region : script_.regions) {
      read(region.origin);
      read(region.length);
    }
    assigned_so_far_.clear();
    for (const script::Statement& statement : script_.statements) {
      std::visit([this](const auto& node) { read(node); }, statement);
    }
    for (const script::Segment& segment : script_.segments) {
      read(segment.load_address);
      read(segment.flags);
    }
  }

  void read(const script::OutputSection& section) {
    if (section.discards() || matches_.is_disabled(section)) return;
    read(section.address);
    read(section.load_address);
    read(section.alignment);
    read(section.input_alignment);
    if (section.destination.fill) read(*section.destination.fill);
    for (const script::SectionCommand& command : section.commands) {
      std::visit([this](const auto& node) { read(node); }, command);
    }
  }

  void read(const script::Overlay& overlay) {
    read(overlay.address);
    read(overlay.load_address);
    read(overlay.input_alignment);
    if (overlay.destination.fill) read(*overlay.destination.fill);
    for (const script::OutputSection& member : overlay.members) read(member);
    for (const Assignment& assignment : overlay.load_symbols) read(assignment);
  }

  void read(const script::Assertion& assertion) { read(assertion.check); }
  void read(const script::Data& data) { read(data.value); }
  void read(const script::Fill& fill) { read(fill.value); }
  void read(const script::InputSections&) {}
  void read(const script::Insert&) {}
  void read(const std::optional<Expression>& expression) {
    if (expression) read(*expression);
  }

  void read(const Expression& expression) {
    if (expression.operation == Operation::symbol) {
      const SymbolId id = symbols_.intern(expression.name);
      if (read_.insert(id).second) result_.read.push_back(id);
      sources_.push_back(id);
    } else if (expression.operation == Operation::conditional) {
      const size_t count = sources_.size();
      read(expression.operands[0]);
      sources_.resize(count);
      const std::optional<bool> outcome = foresee(expression.operands[0]);
      if (outcome != false) read(expression.operands[1]);
      if (outcome != true) read(expression.operands[2]);
    } else {
      for (const Expression& operand : expression.operands) read(operand);
    }
  }

  // `DEFINED(x) ? x : 0` must not make `x` wanted.
  std::optional<bool> foresee(const Expression& condition) const {
    if (condition.operation == Operation::logical_not) {
      const std::optional<bool> inner = foresee(condition.operands[0]);
      return inner ? std::optional(!*inner) : std::nullopt;
    }
    if (condition.operation != Operation::defined) return std::nullopt;
    const SymbolId id = symbols_.find(condition.name);
    if (id == kNone || !symbols_[id].is_defined()) return false;
    return symbols_[id].definition != Definition::script || result_.overridden.contains(id) ||
           assigned_so_far_.contains(id);
  }

  void read(const Assignment& assignment) {
    if (assignment.provide && !needed_provides_.contains(&assignment)) {
      if (!is_missing(symbols_.find(assignment.symbol))) {
        result_.unneeded_provides.insert(&assignment);
        return;
      }
      result_.unneeded_provides.erase(&assignment);
      needed_provides_.insert(&assignment);
    }
    sources_.clear();
    read(assignment.value);
    for (auto s : sources_) result_.uses.push_back({s, assignment.moves_dot() ? kNone : symbols_.intern(assignment.symbol), assignment.value.operation == Operation::symbol});
    if (assignment.moves_dot()) return;

    const SymbolId id = symbols_.intern(assignment.symbol);
    define(id, assignment.hidden);
    assigned_so_far_.insert(id);
    if (sources_.size() == 1) copy_type(symbols_[sources_[0]], symbols_[id]);
  }

  void copy_type(const Symbol& from, Symbol& to) {
    type_changed_ |= to.type != from.type || to.thumb != from.thumb;
    to.type = from.type;
    to.thumb = from.thumb;
  }

  bool is_missing(SymbolId id) const {
    return id != kNone && !symbols_[id].is_defined() &&
           (symbols_[id].referenced || read_.contains(id));
  }

  void define(SymbolId id, bool hidden) {
    Symbol& symbol = symbols_[id];
    if (symbol.is_defined() && symbol.definition != Definition::script) {
      result_.overridden.emplace(id, symbol.definition);
    }
    symbol.definition = Definition::script;
    symbol.weak = false;
    if (hidden) symbol.visibility = elf::Visibility::hidden;
  }

  void declare_boundaries(const Inputs& inputs) {
    std::unordered_map<std::string_view, std::vector<BoundarySymbol>> wanted;
    for (SymbolId id = 0; id < symbols_.size(); ++id) {
      if (!is_missing(id)) continue;
      const std::string_view name = symbols_[id].name;
      for (const std::string_view prefix : {"__start_", "__stop_"}) {
        if (!name.starts_with(prefix)) continue;
        const std::string_view section = name.substr(prefix.size());
        if (is_c_identifier(section)) wanted[section].push_back({id, section, prefix == "__stop_"});
      }
    }
    for (SectionId id = 0; id < matches_.sections.size() && !wanted.empty(); ++id) {
      const InputSection& section = inputs.sections[id];
      const script::OutputSection* output = matches_.sections[id].output;
      if (!section.is_live() || (output && output->name != section.name)) continue;
      const auto found = wanted.extract(section.name);
      if (!found) continue;
      for (BoundarySymbol& boundary : found.mapped()) {
        boundary.first_input = id;
        define(boundary.symbol, false);
        result_.boundaries.push_back(boundary);
      }
    }
  }

  const script::Script& script_;
  const Matches& matches_;
  SymbolTable& symbols_;
  ScriptSymbols result_;

  std::unordered_set<SymbolId> read_;
  std::unordered_set<SymbolId> assigned_so_far_;
  std::unordered_set<const Assignment*> needed_provides_;
  std::vector<SymbolId> sources_;  // the symbols in the value of the present assignment
  bool type_changed_ = false;
};

}  // namespace

ScriptSymbols declare_script_symbols(const script::Script& script, const Matches& matches,
                                     const Inputs& inputs, SymbolTable& symbols) {
  return Declarer(script, matches, symbols).run(inputs);
}

}  // namespace piggy::link
