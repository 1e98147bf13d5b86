#include "link/layout/place/gc.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "link/input/load.h"
#include "link/input/referent.h"
#include "link/layout/place/frames.h"

namespace piggy::link {
namespace {

using Kind = Reason::Kind;

// The NAME of __start_NAME or __stop_NAME; otherwise nothing.
std::string_view bounded_by(std::string_view symbol) {
  for (const std::string_view prefix : {"__start_", "__stop_"}) {
    if (symbol.starts_with(prefix)) return symbol.substr(prefix.size());
  }
  return {};
}

// What is dropped for another cause is the linker's own business, and keeps nothing.
bool takes_part(const InputSection& section) {
  return section.fate != Fate::dropped || section.is_excluded() || section.is_debug_information();
}

class Collector {
 public:
  Collector(const Inputs& inputs, const SymbolTable& symbols, const ScriptSymbols& script_symbols,
            const Options& options)
      : inputs_(inputs),
        symbols_(symbols),
        reasons_(inputs.sections.size()),
        first_dependent_(inputs.sections.size(), kNone),
        next_dependent_(inputs.sections.size(), kNone),
        commentary_(inputs.files.size()),
        is_contributor_(inputs.files.size()) {
    for (SectionId id = 0; id < inputs.sections.size(); ++id) {
      const SectionId linked_to = inputs.sections[id].linked_to;
      if (linked_to != kNone) next_dependent_[id] = std::exchange(first_dependent_[linked_to], id);
      if (!inputs.sections[id].is_allocated()) {
        commentary_[inputs.sections[id].file].push_back(id);
        has_debug_information_ |= inputs.sections[id].is_debug_information();
      }
      if (inputs.sections[id].name == ".eh_frame") note_frames(id);
    }
    for (const ScriptUse& use : script_symbols.uses) {
      (use.by == kNone ? computed_with_ : operands_[use.by]).push_back(use);
    }
    queue_.reserve(inputs.sections.size());
    note_boundaries(script_symbols);
    if (!options.boundaries_keep) loosen_boundaries();
  }

  void mark(SectionId id, Reason reason) {
    if (record(id, reason)) queue_.push_back(id);
  }

  void mark_symbol(SymbolId id, Kind kind, SectionId from = kNone) {
    if (id == kNone) return;
    if (symbols_[id].definition == Definition::section) {
      return mark(symbols_[id].section, {kind, from, id});
    }
    for (std::vector<SymbolId> aliases = {id}; !aliases.empty();) {
      const Reason reason{kind, from, aliases.back()};
      aliases.pop_back();
      mark_bounded(reason);
      mark_loosely_bounded(reason);
      const auto operands = operands_.extract(reason.symbol);
      if (!operands) continue;
      for (const ScriptUse& use : operands.mapped()) {
        // GNU ld follows aliases before common symbols have a place.
        const SectionId home = symbols_[use.symbol].section;
        if (use.is_alias && (home == kNone || inputs_.sections[home].name != "COMMON")) {
          mark(home, {kind, from, use.symbol});
          aliases.push_back(use.symbol);
        } else {
          computed_with_.push_back(use);
        }
      }
    }
  }

  // Under -z start-stop-gc, to be visible is no use of __start_NAME.
  void mark_exported(SymbolId id) {
    if (!loosely_bounded_.contains(id)) mark_symbol(id, Kind::option);
  }

  std::vector<Reason> finish() && {
    propagate();
    while (!computed_with_.empty() || !contributors_.empty()) {
      if (!computed_with_.empty()) {
        for (const ScriptUse& use : std::exchange(computed_with_, {})) {
          mark(symbols_[use.symbol].section, {Kind::script, kNone, use.symbol});
          mark_symbol(use.symbol, Kind::script);
        }
      } else {
        const std::vector<FileId> files = std::exchange(contributors_, {});
        for (const FileId id : files) keep_commentary(id);
        for (const FileId id : files) follow_debug_information(id);
      }
      propagate();
    }
    return std::move(reasons_);
  }

 private:
  // Some of the relocations of a section.
  struct References {
    SectionId section;
    Relocations relocations;
  };

  struct LooseBound {
    SectionId first;
    bool is_used = false;
  };

  bool is_marked(SectionId id) const { return reasons_[id].kind != Kind::none; }

  // Returns whether the section is new.
  bool record(SectionId id, Reason reason) {
    if (id == kNone || is_marked(id) || !takes_part(inputs_.sections[id])) return false;
    reasons_[id] = reason;
    return true;
  }

  // .eh_frame refers to every function of its file, and needs none of them. It is the functions
  // that need what their records refer to.
  void note_frames(SectionId id) {
    const std::vector<FrameRecord> records = frame_records(inputs_, id);
    if (!records.empty()) frame_lists_.insert(id);
    for (const FrameRecord& each : records) {
      if (each.code == kNone) continue;
      frames_[each.code].push_back({id, each.relocations.from(1)});
      frames_[each.code].push_back({id, records[each.common].relocations});
    }
  }

  // One that stays undefined, because the script gathers its sections under another name, counts.
  void note_boundaries(const ScriptSymbols& script_symbols) {
    std::unordered_map<std::string_view, std::vector<SymbolId>> named;
    for (const BoundarySymbol& each : script_symbols.boundaries) {
      named[each.section].push_back(each.symbol);
    }
    for (SymbolId id = 0; id < symbols_.size(); ++id) {
      const std::string_view name = symbols_[id].is_defined() ? "" : bounded_by(symbols_[id].name);
      if (!name.empty() && name.find('.') == std::string_view::npos) named[name].push_back(id);
    }
    for (SectionId id = 0; id < inputs_.sections.size() && !named.empty(); ++id) {
      const std::string_view name = inputs_.sections[id].name;
      const auto found = name.starts_with('.') ? named.end() : named.find(name);
      if (found == named.end()) continue;
      for (const SymbolId symbol : found->second) bounded_[symbol].push_back(id);
    }
  }

  // Even under -z start-stop-gc, GNU ld keeps the first section once a symbol is used twice.
  void loosen_boundaries() {
    for (const auto& [symbol, sections] : std::exchange(bounded_, {})) {
      loosely_bounded_[symbol] = {sections.front()};
    }
  }

  void mark_loosely_bounded(Reason reason) {
    const auto found = loosely_bounded_.find(reason.symbol);
    if (found != loosely_bounded_.end() && std::exchange(found->second.is_used, true)) {
      mark(found->second.first, reason);
    }
  }

  void mark_bounded(Reason reason) {
    if (auto sections = bounded_.extract(reason.symbol)) {
      for (const SectionId each : sections.mapped()) mark(each, reason);
    }
  }

  void propagate() {
    for (; next_ < queue_.size(); ++next_) {
      const SectionId id = queue_[next_];
      const InputSection& section = inputs_.sections[id];
      if (!frame_lists_.contains(id)) follow({id, inputs_.relocations_of(section)}, id);
      if (const auto frames = frames_.extract(id)) {
        for (const References& each : frames.mapped()) follow(each, id);
      }
      mark(section.next_in_group, {Kind::group, id});
      for (SectionId each = first_dependent_[id]; each != kNone; each = next_dependent_[each]) {
        mark(each, {Kind::describes, id});
      }
      if (section.is_allocated() && section.type != elf::SectionType::note &&
          !is_contributor_[section.file]) {
        is_contributor_[section.file] = true;
        contributors_.push_back(section.file);
      }
    }
  }

  template <class Visit>
  void for_each_referent(const References& references, Visit visit) const {
    const size_t count = inputs_.files[inputs_.sections[references.section].file].symbols.size();
    for (const Relocation relocation : references.relocations) {
      if (relocation.symbol.index < count) visit(referent_of(inputs_, symbols_, relocation.symbol));
    }
  }

  void follow(const References& references, SectionId from) {
    for_each_referent(references, [&](const Referent& referent) {
      if (referent.global == kNone) return mark(referent.section, {Kind::reference, from});
      mark_symbol(referent.global, Kind::reference, from);
    });
  }

  // Debug information and comments stay with a file that has anything else left, and keep no code.
  void keep_commentary(FileId file) {
    const std::unordered_set<std::string_view> dead_code = dead_code_with_line_tables(file);
    std::unordered_set<SectionId> seen;
    for (const SectionId first : commentary_[file]) {
      const InputSection& section = inputs_.sections[first];
      if (seen.contains(first)) continue;
      bool is_debug = true;
      bool is_inert = true;
      inputs_.for_each_member(first, [&](SectionId id) {
        const InputSection& member = inputs_.sections[id];
        if (id != first) seen.insert(id);
        is_debug &= member.is_debug_information();
        is_inert &= !member.is_allocated() && member.records.empty();
      });
      if (!is_debug && !is_inert) continue;
      if (section.next_in_group == kNone && section.linked_to != kNone) continue;
      if (is_debug && ends_with_any(section.name, dead_code)) continue;
      inputs_.for_each_member(first, [&](SectionId id) {
        // References to a duplicate go to its twin.
        if (const auto twin = inputs_.twins.find(id); twin != inputs_.twins.end()) {
          record(twin->second, {Kind::nature});
        }
        record(id, {Kind::nature});
      });
    }
  }

  // With --gdwarf-sections, the lines of .text.f are in .debug_line.text.f.
  std::unordered_set<std::string_view> dead_code_with_line_tables(FileId file) const {
    std::unordered_set<std::string_view> names;
    if (std::ranges::none_of(commentary_[file], [&](SectionId id) {
          return inputs_.sections[id].name.starts_with(".debug_line.");
        })) {
      return names;
    }
    for (const SectionId id : inputs_.files[file].sections) {
      if (inputs_.sections[id].is_code() && !is_marked(id)) names.insert(inputs_.sections[id].name);
    }
    return names;
  }

  static bool ends_with_any(std::string_view name,
                            const std::unordered_set<std::string_view>& endings) {
    for (size_t at = 1; at < name.size() && !endings.empty(); ++at) {
      if (endings.contains(name.substr(at))) return true;
    }
    return false;
  }

  bool is_unmarked_debug(SectionId id) const {
    return id != kNone && !is_marked(id) && inputs_.sections[id].is_debug_information();
  }

  // Debug information keeps the debug information that it points to, in any file.
  void follow_debug_information(FileId file) {
    if (!has_debug_information_) return;
    // Most relocations of a link are here, and nearly always they have nothing to add.
    if (std::ranges::none_of(commentary_[file],
                             [&](SectionId id) { return is_unmarked_debug(id); }) &&
        std::ranges::none_of(inputs_.files[file].globals, [&](SymbolId id) {
          return is_unmarked_debug(symbols_[id].section) || bounded_.contains(id);
        })) {
      return;
    }
    std::vector<SectionId> pending;
    std::ranges::copy_if(commentary_[file], std::back_inserter(pending), [&](SectionId id) {
      return is_marked(id) && inputs_.sections[id].is_debug_information();
    });
    while (!pending.empty()) {
      const SectionId from = pending.back();
      pending.pop_back();
      const References references{from, inputs_.relocations_of(inputs_.sections[from])};
      for_each_referent(references, [&](const Referent& referent) {
        const Reason reason{Kind::reference, from, referent.global};
        mark_bounded(reason);
        const SectionId target = referent.section;
        if (!is_unmarked_debug(target)) return;
        record(target, reason);
        inputs_.for_each_member(target, [&](SectionId id) {
          if (inputs_.sections[id].is_allocated()) return mark(id, {Kind::group, target});
          if (id == target || record(id, {Kind::group, target})) pending.push_back(id);
        });
      });
    }
  }

  const Inputs& inputs_;
  const SymbolTable& symbols_;
  std::vector<Reason> reasons_;
  std::vector<SectionId> queue_;
  size_t next_ = 0;
  // Lists of the sections that are linked to each section.
  std::vector<SectionId> first_dependent_;
  std::vector<SectionId> next_dependent_;
  std::unordered_set<SectionId> frame_lists_;
  std::unordered_map<SectionId, std::vector<References>> frames_;  // by the section of the code
  // What __start_NAME and __stop_NAME enclose.
  std::unordered_map<SymbolId, std::vector<SectionId>> bounded_;
  std::unordered_map<SymbolId, LooseBound> loosely_bounded_;
  // What the script makes each of its symbols from.
  std::unordered_map<SymbolId, std::vector<ScriptUse>> operands_;
  // These wait until all else is marked, so that it shows what only they keep.
  std::vector<ScriptUse> computed_with_;
  std::vector<std::vector<SectionId>> commentary_;  // by file, the sections that are not allocated
  bool has_debug_information_ = false;
  // Files with a marked section that is part of the program.
  std::vector<bool> is_contributor_;
  std::vector<FileId> contributors_;  // those whose commentary is yet to be marked
};

bool stays_by_nature(const InputSection& section, const Inputs& inputs) {
  return section.file == inputs.synthetic_file() || (section.flags & elf::kSectionRetain) != 0 ||
         (section.type == elf::SectionType::note && section.next_in_group == kNone &&
          section.linked_to == kNone);
}

// A script's alias is as visible as what it stands for.
bool is_exported(const Symbol& symbol) {
  const bool is_alias = symbol.definition == Definition::script && !symbol.is_bare_address;
  return symbol.is_defined() && !is_alias && symbol.visibility != elf::Visibility::hidden &&
         symbol.visibility != elf::Visibility::internal;
}

void mark_roots(Collector& collector, const Options& options, const script::Script& script,
                const Matches& matches, const SymbolTable& symbols, const Inputs& inputs) {
  collector.mark_symbol(symbols.find(entry_name(options, script).value_or(kDefaultEntry)),
                        Kind::entry);
  for (const auto* names : {&options.undefined, &options.required, &script.externs}) {
    for (const std::string& name : *names) collector.mark_symbol(symbols.find(name), Kind::option);
  }
  for (const std::string* name : {&options.init_function, &options.fini_function}) {
    collector.mark_symbol(symbols.find(*name), Kind::nature);
  }
  // An entry function with a gateway of its own has no other root.
  for (SymbolId id = 0; id < symbols.size(); ++id) {
    if (symbols[id].name.starts_with(arm::kSecureEntryPrefix))
      collector.mark_symbol(id, Kind::nature);
  }
  for (SymbolId id = 0; options.keep_exported && id < symbols.size(); ++id) {
    if (is_exported(symbols[id])) collector.mark_exported(id);
  }
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    if (inputs.sections[id].is_excluded()) continue;
    if (matches.sections[id].kept) collector.mark(id, {Kind::keep});
    if (stays_by_nature(inputs.sections[id], inputs)) collector.mark(id, {Kind::nature});
  }
}

Edits sweep(const Inputs& inputs, const std::vector<Reason>& reasons) {
  const auto stays = [&](SectionId id) {
    return inputs.sections[id].is_live() && (reasons.empty() || reasons[id].kind != Kind::none);
  };
  Edits edits;
  std::unordered_multimap<SectionId, SectionId> of_descriptions;
  std::vector<SectionId> gone;
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    const InputSection& section = inputs.sections[id];
    if (section.is_live() && !stays(id)) edits.fates.emplace_back(id, Fate::collected);
    if (!stays(id) || section.linked_to == kNone) continue;
    if (!stays(section.linked_to)) gone.push_back(id);
    if (inputs.sections[section.linked_to].linked_to != kNone) {
      of_descriptions.emplace(section.linked_to, id);
    }
  }
  while (!gone.empty()) {
    const SectionId id = gone.back();
    gone.pop_back();
    edits.fates.emplace_back(id, Fate::dropped);
    while (auto next = of_descriptions.extract(id)) gone.push_back(next.mapped());
  }
  return edits;
}

}  // namespace

Garbage collect_garbage(const Options& options, const script::Script& script,
                        const Matches& matches, const ScriptSymbols& script_symbols,
                        const Inputs& inputs, const SymbolTable& symbols) {
  Garbage garbage;
  if (options.gc_sections) {
    if (options.relocatable && !options.keep_exported && !entry_name(options, script) &&
        options.undefined.empty() && options.required.empty() && script.externs.empty()) {
      throw UsageError("-r with --gc-sections would leave nothing",
                       "name what to keep with -u or -e, or add --gc-keep-exported");
    }
    Collector collector(inputs, symbols, script_symbols, options);
    mark_roots(collector, options, script, matches, symbols, inputs);
    garbage.reasons = std::move(collector).finish();
  }
  garbage.edits = sweep(inputs, garbage.reasons);
  return garbage;
}

void note_what_the_script_keeps(const std::vector<Reason>& reasons, const Inputs& inputs,
                                const SymbolTable& symbols, Diagnostics& diagnostics) {
  std::vector<std::string> lines;
  for (SectionId id = 0; id < reasons.size() && lines.size() < kMostReports; ++id) {
    if (reasons[id].kind != Kind::script || !inputs.sections[id].is_live()) continue;
    lines.push_back(
        fmt::format("{} in {}", demangled(symbols[reasons[id].symbol].name), describe(inputs, id)));
  }
  if (lines.empty()) return;
  diagnostics.add({Severity::note, "only the script's arithmetic keeps these in the program",
                   std::move(lines),
                   "GNU ld may leave them out and compute with a wrong address; name them in "
                   "EXTERN, and both linkers agree"});
}

void forget_empty_boundaries(const Inputs& inputs, ScriptSymbols& script_symbols,
                             SymbolTable& symbols) {
  if (script_symbols.boundaries.empty()) return;
  std::unordered_set<std::string_view> left;
  for (const InputSection& section : inputs.sections) {
    if (section.is_live() && !section.name.starts_with('.')) left.insert(section.name);
  }
  std::erase_if(script_symbols.boundaries, [&](const BoundarySymbol& boundary) {
    if (left.contains(boundary.section)) return false;
    symbols[boundary.symbol].definition = Definition::none;
    symbols[boundary.symbol].weak = true;
    return true;
  });
}

}  // namespace piggy::link
