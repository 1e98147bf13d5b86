// A PROVIDE takes effect only if its symbol is wanted and not yet defined. Its own expression may
// then want another, or change what a DEFINED says. So the script is read until nothing changes.
#include "link/layout/place/script_symbols.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "link/layout/place/foresight.h"

namespace piggy::link {
namespace {

using script::Assignment;
using script::Expression;
using script::Operation;

bool is_c_identifier(std::string_view name) {
  return !name.empty() && std::all_of(name.begin(), name.end(),
                                      [](uint8_t c) { return std::isalnum(c) || c == '_'; });
}

void copy_type(const Symbol& from, Symbol& to) {
  to.type = from.type;
  to.thumb = from.thumb;
  to.is_bare_address = from.is_bare_address;
}

// An assignment whose value, whichever branches are taken, has at most one symbol in it.
struct Alias {
  const Assignment* assignment;
  SymbolId symbol;
  std::vector<SymbolId> sources;
  bool may_have_none;
};

// A symbol that is assigned further on is seen as its last assignment leaves it.
void copy_types_from_ahead(const std::vector<Alias>& aliases, SymbolTable& symbols) {
  std::unordered_map<SymbolId, SymbolId> source_of;
  for (const Alias& alias : aliases) source_of[alias.symbol] = alias.sources.front();
  for (const Alias& alias : aliases) {
    std::vector<SymbolId> chain = {alias.symbol};
    while (const auto link = source_of.extract(chain.back())) chain.push_back(link.mapped());
    for (const SymbolId id : chain) copy_type(symbols[chain.back()], symbols[id]);
  }
}

class Declarer {
 public:
  Declarer(const script::Script& script, const Matches& matches, SymbolTable& symbols)
      : script_(script),
        matches_(matches),
        symbols_(symbols),
        foresight_(script, symbols, result_) {}

  ScriptSymbols run(const Inputs& inputs, bool is_partial) {
    for (bool grew = true; grew;) {
      const size_t known = read_.size() + needed_provides_.size();
      read_script();
      read_wanted_provides();
      grew = read_.size() + needed_provides_.size() > known;
    }
    copy_types();
    if (is_partial) return std::move(result_);
    declare_boundaries(inputs);
    const SymbolId header_start = symbols_.find("__ehdr_start");
    if (is_missing(header_start)) {
      result_.header_start = header_start;
      result_.header_start_is_weak = symbols_[header_start].weak;
      define(header_start, true);
    }
    return std::move(result_);
  }

 private:
  struct Place {
    const Assignment* assignment;
    bool is_in_section;
  };

  void read_script() {
    result_.uses.clear();
    aliases_.clear();
    places_.clear();
    position_ = 0;
    for (const script::MemoryRegion& region : script_.regions) {
      read(region.origin);
      read(region.length);
    }
    for (const script::Statement& statement : script_.statements) {
      std::visit([this](const auto& node) { read(node); }, statement);
    }
    for (const script::Segment& segment : script_.segments) {
      read(segment.load_address);
      read(segment.flags);
    }
  }

  // In the order in which further readings of the whole script would come to them.
  void read_wanted_provides() {
    while (!wanted_provides_.empty()) {
      auto next = wanted_provides_.upper_bound(position_);
      if (next == wanted_provides_.end()) next = wanted_provides_.begin();
      position_ = wanted_provides_.extract(next).value();
      if (!needed_provides_.contains(places_[position_].assignment)) read(places_[position_]);
    }
  }

  void read(const script::OutputSection& section) {
    if (section.discards() || matches_.is_disabled(section)) return;
    read(section.address);
    read(section.load_address);
    read(section.alignment);
    read(section.input_alignment);
    if (section.destination.fill) read(*section.destination.fill);
    is_in_section_ = true;
    for (const script::SectionCommand& command : section.commands) {
      std::visit([this](const auto& node) { read(node); }, command);
    }
    is_in_section_ = false;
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

  // Adds to `sources_`, and gives the most symbols that one evaluation can meet outside conditions.
  size_t read(const Expression& expression, bool is_whole = false) {
    if (expression.operation == Operation::symbol) {
      read_symbol(expression.name, is_whole);
      return 1;
    }
    if (expression.operation == Operation::conditional) return read_branches(expression, is_whole);
    const size_t uses = result_.uses.size();
    size_t count = 0;
    for (const Expression& operand : expression.operands) count += read(operand);
    if (expression.operation == Operation::assertion) result_.uses.resize(uses);
    return count;
  }

  void read_symbol(const std::string& name, bool is_alias) {
    const SymbolId id = symbols_.intern(name);
    sources_.push_back(id);
    result_.uses.push_back({id, kNone, is_alias});
    if (!read_.insert(id).second) return;
    result_.read.push_back(id);
    if (const auto passed = passed_provides_.extract(name)) {
      wanted_provides_.insert(passed.mapped().begin(), passed.mapped().end());
    }
  }

  // `DEFINED(x) ? x : 0` must not make `x` wanted.
  size_t read_branches(const Expression& choice, bool is_whole) {
    const size_t sources = sources_.size();
    const size_t wanted = wanted_provides_.size();
    read(choice.operands[0]);
    sources_.resize(sources);
    if (const std::optional<uint64_t> outcome =
            foresight_.value_of(choice.operands[0], position_)) {
      return read(choice.operands[*outcome != 0 ? 1 : 2], is_whole);
    }
    // The next reading may know the outcome.
    if (wanted_provides_.size() > wanted) return 0;
    const size_t first = read(choice.operands[1], is_whole);
    const size_t second = read(choice.operands[2], is_whole);
    branches_differ_ |= first != second;
    return std::max(first, second);
  }

  void read(const Assignment& assignment) {
    read(places_.emplace_back(Place{&assignment, is_in_section_}));
    ++position_;
  }

  void read(Place place) {
    const Assignment& assignment = *place.assignment;
    if (assignment.provide && !needed_provides_.contains(&assignment)) {
      if (!is_missing(symbols_.find(assignment.symbol))) {
        if (result_.unneeded_provides.insert(&assignment).second) {
          passed_provides_[assignment.symbol].push_back(position_);
        }
        return;
      }
      result_.unneeded_provides.erase(&assignment);
      needed_provides_.insert(&assignment);
    }
    sources_.clear();
    branches_differ_ = false;
    const size_t first_use = result_.uses.size();
    const size_t count = read(assignment.value, !assignment.moves_dot());
    if (assignment.moves_dot()) return;

    const SymbolId id = symbols_.intern(assignment.symbol);
    for (size_t i = first_use; i < result_.uses.size(); ++i) result_.uses[i].by = id;
    // In a section, even a number is an offset from an address that is not known yet.
    foresight_.assign(
        id, position_,
        place.is_in_section ? std::nullopt : foresight_.value_of(assignment.value, position_));
    define(id, assignment.hidden);
    if (count == 1 && sources_ != std::vector{id}) {
      aliases_.push_back({&assignment, id, sources_, branches_differ_});
    }
  }

  void copy_types() {
    copy_types_from_ahead(aliases_, symbols_);
    for (const Alias& alias : aliases_) {
      Symbol& symbol = symbols_[alias.symbol];
      copy_type(symbols_[alias.sources.front()], symbol);
      const auto differs = [&](SymbolId id) { return symbols_[id].thumb != symbol.thumb; };
      if ((symbol.thumb && alias.may_have_none) || std::ranges::any_of(alias.sources, differs)) {
        result_.of_doubtful_state.insert(alias.assignment);
      }
    }
  }

  bool is_missing(SymbolId id) const {
    return id != kNone && !symbols_[id].is_defined() &&
           (symbols_[id].referenced || read_.contains(id));
  }

  void define(SymbolId id, bool hidden) {
    Symbol& symbol = symbols_[id];
    if (!symbol.is_defined()) symbol.is_bare_address = true;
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
  Foresight foresight_;

  std::unordered_set<SymbolId> read_;
  std::unordered_set<const Assignment*> needed_provides_;
  // By position, which counts the assignments.
  std::vector<Place> places_;
  std::unordered_map<std::string_view, std::vector<uint32_t>> passed_provides_;
  std::set<uint32_t> wanted_provides_;  // of those, the ones that have been read since
  std::vector<Alias> aliases_;

  uint32_t position_ = 0;
  bool is_in_section_ = false;
  // Of the present assignment.
  std::vector<SymbolId> sources_;
  bool branches_differ_ = false;
};

}  // namespace

bool is_defined_on_demand(std::string_view name) {
  return name.starts_with("__start_") || name.starts_with("__stop_") || name == "__ehdr_start";
}

ScriptSymbols declare_script_symbols(const script::Script& script, const Matches& matches,
                                     const Inputs& inputs, bool is_partial, SymbolTable& symbols) {
  return Declarer(script, matches, symbols).run(inputs, is_partial);
}

}  // namespace piggy::link
