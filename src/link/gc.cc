#include "link/gc.h"

#include <algorithm>
#include <unordered_map>

#include "link/load.h"

namespace piggy::link {
namespace {

using Kind = Reason::Kind;

class Collector {
 public:
  Collector(const Inputs& inputs, const SymbolTable& symbols, const ScriptSymbols& script_symbols)
      : inputs_(inputs),
        symbols_(symbols),
        reasons_(inputs.sections.size()),
        first_dependent_(inputs.sections.size(), kNone),
        next_dependent_(inputs.sections.size(), kNone) {
    std::unordered_map<std::string_view, std::vector<SymbolId>> boundaries;
    for (const BoundarySymbol& each : script_symbols.boundaries) {
      boundaries[each.section].push_back(each.symbol);
    }
    for (SectionId id = 0; id < inputs.sections.size(); ++id) {
      const InputSection& section = inputs.sections[id];
      if (section.linked_to != kNone) {
        next_dependent_[id] = std::exchange(first_dependent_[section.linked_to], id);
      }
      if (section.name.starts_with('.')) continue;
      if (const auto found = boundaries.find(section.name); found != boundaries.end()) {
        for (const SymbolId symbol : found->second) bounded_[symbol].push_back(id);
      }
    }
  }

  void mark(SectionId id, Reason reason) {
    if (id == kNone || reasons_[id].kind != Kind::none || !inputs_.sections[id].is_live()) return;
    reasons_[id] = reason;
    queue_.push_back(id);
  }

  void mark_symbol(SymbolId id, Kind kind, SectionId from = kNone) {
    if (id == kNone) return;
    const Symbol& symbol = symbols_[id];
    // The definition that a script overrides is used only if the script itself reads it.
    if (symbol.definition == Definition::section || kind == Kind::script) {
      mark(symbol.section, {kind, from, id});
    }
    if (symbol.definition != Definition::script) return;
    if (auto sections = bounded_.extract(id)) {
      for (const SectionId each : sections.mapped()) mark(each, {kind, from, id});
    }
  }

  std::vector<Reason> finish() && {
    propagate();
    for (const ObjectFile& file : inputs_.files) keep_commentary(file);
    return std::move(reasons_);
  }

 private:
  void propagate() {
    // NOLINTNEXTLINE(modernize-loop-convert): the queue grows
    for (size_t next = 0; next < queue_.size(); ++next) {
      const SectionId id = queue_[next];
      const InputSection& section = inputs_.sections[id];
      if (section.is_allocated()) follow_relocations(id);
      mark(section.next_in_group, {Kind::group, id});
      for (SectionId each = first_dependent_[id]; each != kNone; each = next_dependent_[each]) {
        mark(each, {Kind::describes, id});
      }
    }
  }

  void follow_relocations(SectionId id) {
    const InputSection& section = inputs_.sections[id];
    const ObjectFile& file = inputs_.files[section.file];
    // .eh_frame refers to every function of its file, and needs none of them.
    const bool lists_functions = section.name == ".eh_frame";
    for (const Relocation& relocation : section.relocations) {
      if (const SymbolId global = file.global_at(relocation.symbol()); global != kNone) {
        mark_symbol(global, Kind::reference, id);
        continue;
      }
      const SectionId target = file.section_of(relocation.symbol());
      if (target == kNone || (lists_functions && inputs_.sections[target].is_code())) continue;
      mark(target, {Kind::reference, id});
    }
  }

  // Debug information and comments stay with a file that has anything else left.
  void keep_commentary(const ObjectFile& file) {
    if (std::none_of(file.sections.begin(), file.sections.end(), [&](SectionId id) {
          const InputSection& section = inputs_.sections[id];
          return reasons_[id].kind != Kind::none && section.is_allocated() &&
                 section.type != elf::SectionType::note;
        })) {
      return;
    }
    for (const SectionId id : file.sections) {
      if (!is_commentary(id)) continue;
      const auto twin = inputs_.twins.find(id);
      Reason& reason = reasons_[twin == inputs_.twins.end() ? id : twin->second];
      if (reason.kind == Kind::none) reason.kind = Kind::nature;
    }
  }

  bool is_commentary(SectionId first) const {
    SectionId id = first;
    do {
      const InputSection& section = inputs_.sections[id];
      if (section.is_allocated() || section.linked_to != kNone) return false;
      id = section.next_in_group;
    } while (id != kNone && id != first);
    return true;
  }

  const Inputs& inputs_;
  const SymbolTable& symbols_;
  std::vector<Reason> reasons_;
  std::vector<SectionId> queue_;
  // Lists of the sections that are linked to each section.
  std::vector<SectionId> first_dependent_;
  std::vector<SectionId> next_dependent_;
  // What __start_NAME and __stop_NAME enclose.
  std::unordered_map<SymbolId, std::vector<SectionId>> bounded_;
};

bool stays_by_nature(const InputSection& section, const Inputs& inputs) {
  return section.file == inputs.synthetic_file() || (section.flags & elf::kSectionRetain) != 0 ||
         (section.type == elf::SectionType::note && section.next_in_group == kNone &&
          section.linked_to == kNone);
}

void mark_roots(Collector& collector, const Options& options, const script::Script& script,
                const Matches& matches, const ScriptSymbols& script_symbols,
                const SymbolTable& symbols, const Inputs& inputs) {
  collector.mark_symbol(symbols.find(entry_name(options, script).value_or(kDefaultEntry)),
                        Kind::entry);
  for (const auto* names : {&options.undefined, &options.required, &script.externs}) {
    for (const std::string& name : *names) collector.mark_symbol(symbols.find(name), Kind::option);
  }
  for (const char* name : {"_init", "_fini"})
    collector.mark_symbol(symbols.find(name), Kind::nature);
  for (const SymbolId id : script_symbols.read) collector.mark_symbol(id, Kind::script);
  for (SymbolId id = 0; options.keep_exported && id < symbols.size(); ++id) {
    if (symbols[id].visibility != elf::Visibility::hidden) collector.mark_symbol(id, Kind::option);
  }
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    if (matches.sections[id].kept) collector.mark(id, {Kind::keep});
    if (stays_by_nature(inputs.sections[id], inputs)) collector.mark(id, {Kind::nature});
  }
}

void drop_descriptions_of_the_gone(Inputs& inputs) {
  for (InputSection& section : inputs.sections) {
    if (section.is_live() && section.linked_to != kNone &&
        !inputs.sections[section.linked_to].is_live()) {
      section.fate = Fate::dropped;
    }
  }
}

}  // namespace

std::vector<Reason> collect_garbage(const Options& options, const script::Script& script,
                                    const Matches& matches, const ScriptSymbols& script_symbols,
                                    const SymbolTable& symbols, Inputs& inputs) {
  drop_descriptions_of_the_gone(inputs);
  if (!options.gc_sections) return {};

  Collector collector(inputs, symbols, script_symbols);
  mark_roots(collector, options, script, matches, script_symbols, symbols, inputs);
  std::vector<Reason> reasons = std::move(collector).finish();
  for (SectionId id = 0; id < reasons.size(); ++id) {
    InputSection& section = inputs.sections[id];
    if (section.is_live() && reasons[id].kind == Kind::none) section.fate = Fate::collected;
  }
  drop_descriptions_of_the_gone(inputs);
  return reasons;
}

}  // namespace piggy::link
