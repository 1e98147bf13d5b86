#include "link/layout/check/undefined.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "link/input/referent.h"

namespace piggy::link {
namespace {

constexpr size_t kMostUses = 4;

struct Uses {
  SymbolId symbol = kNone;
  size_t count = 0;
  std::vector<std::pair<SectionId, uint32_t>> first = {};
};

// In the order of the first use of each.
std::vector<Uses> find_uses(const Inputs& inputs, const SymbolTable& symbols,
                            const std::vector<bool>& sought, bool weak = false) {
  std::vector<Uses> all;
  std::unordered_map<SymbolId, size_t> places;
  for (const ObjectFile& file : inputs.files) {
    if (std::none_of(file.globals.begin(), file.globals.end(),
                     [&](SymbolId id) { return sought[id]; })) {
      continue;
    }
    for (const SectionId id : file.sections) {
      const InputSection& section = inputs.sections[id];
      if (!section.is_live() || !section.is_allocated()) continue;
      for (const Relocation relocation : inputs.relocations_of(section)) {
        const Referent referent = referent_of(inputs, symbols, relocation.symbol);
        const SymbolId symbol = referent.global;
        if (symbol == kNone || !sought[symbol] || referent.is_weakly_wanted != weak) continue;
        const auto [place, is_new] = places.try_emplace(symbol, all.size());
        if (is_new) all.push_back({symbol});
        Uses& uses = all[place->second];
        if (uses.count++ < kMostUses) uses.first.emplace_back(id, relocation.offset);
      }
    }
  }
  return all;
}

std::vector<std::string> lines_of(const Uses& uses, const Inputs& inputs) {
  std::vector<std::string> lines;
  for (const auto& [section, offset] : uses.first) {
    lines.push_back("wanted by " + describe(inputs, section, offset));
  }
  if (uses.count > kMostUses) lines.push_back(fmt::format("and {} more", uses.count - kMostUses));
  return lines;
}

// The same function in the other language: "f" for "_Z1fi", or the reverse.
const Symbol* twin_across_languages(std::string_view name, const SymbolTable& symbols) {
  const std::string plain = demangled(name);
  const std::string c_name = plain.substr(0, plain.find('('));
  const std::string cxx_start = fmt::format("_Z{}{}", c_name.size(), c_name);
  for (SymbolId id = 0; id < symbols.size(); ++id) {
    const Symbol& other = symbols[id];
    if (other.is_defined() && other.file != kNone &&
        (other.name == c_name || other.name.starts_with(cxx_start))) {
      return &other;
    }
  }
  return nullptr;
}

const ObjectFile* file_with_local(std::string_view name, const Inputs& inputs) {
  for (const ObjectFile& file : inputs.files) {
    for (const SymbolEntry& symbol : file.symbols.first(file.first_global)) {
      if (file.name_of(symbol) == name) return &file;
    }
  }
  return nullptr;
}

SectionId lost_definition(SymbolId id, const Inputs& inputs) {
  for (const ObjectFile& file : inputs.files) {
    const auto found = std::ranges::find(file.globals, id);
    if (found == file.globals.end()) continue;
    const SectionId section = file.section_of(file.first_global + (found - file.globals.begin()));
    if (section != kNone) return section;
  }
  return kNone;
}

std::string help_for(SymbolId id, const Inputs& inputs, const SymbolTable& symbols,
                     const MissedSymbols& missed) {
  constexpr std::string_view kSystemCalls[] = {"_close",        "_exit",   "_fstat", "_getpid",
                                               "_gettimeofday", "_isatty", "_kill",  "_lseek",
                                               "_open",         "_read",   "_sbrk",  "_write"};
  const std::string_view name = symbols[id].name;
  if (const auto archive = missed.find(id); archive != missed.end()) {
    return fmt::format("{} has it, but comes too early; name it later, or use --start-group",
                       archive->second);
  }
  if (const SectionId lost = lost_definition(id, inputs); lost != kNone) {
    return fmt::format("{} has it, but {}", describe(inputs, lost),
                       inputs.sections[lost].is_excluded()
                           ? "is marked to be left out of a link (SHF_EXCLUDE)"
                           : "gave way to an earlier file's copy, which does not");
  }
  if (const Symbol* twin = twin_across_languages(name, symbols)) {
    const bool overload = name.starts_with("_Z") && twin->name.starts_with("_Z");
    return fmt::format("{} defines {}; {}", to_string(inputs.files[twin->file]),
                       demangled(twin->name),
                       overload ? "the declaration differs from it"
                                : "C and C++ share only what is declared extern \"C\"");
  }
  if (const ObjectFile* file = file_with_local(name, inputs)) {
    return fmt::format("{} has a local symbol of that name; drop its static, or add .global",
                       to_string(*file));
  }
  if (name.starts_with("_ZTV"))
    return "define the class's first virtual function that is not inline";
  if (std::count(std::begin(kSystemCalls), std::end(kSystemCalls), name) != 0) {
    return "newlib leaves this call to you; define it, or link with --specs=nosys.specs";
  }
  return "";
}

void report_undefined(const Options& options, const Inputs& inputs, const SymbolTable& symbols,
                      const MissedSymbols& missed, Diagnostics& diagnostics) {
  std::vector<bool> undefined(symbols.size());
  for (SymbolId id = 0; id < symbols.size(); ++id) undefined[id] = !symbols[id].is_defined();
  const std::vector<Uses> all = find_uses(inputs, symbols, undefined);
  const Severity severity =
      options.unresolved == Unresolved::warn ? Severity::warning : Severity::error;
  for (const Uses& uses : std::span(all).first(std::min(all.size(), kMostReports))) {
    diagnostics.add({severity,
                     fmt::format("undefined reference to {}", demangled(symbols[uses.symbol].name)),
                     lines_of(uses, inputs), help_for(uses.symbol, inputs, symbols, missed)});
  }
  if (all.size() > kMostReports) {
    diagnostics.note(fmt::format("{} more symbols are undefined", all.size() - kMostReports));
  }
}

// Such a symbol is wanted outright only by -u, ENTRY or code that is left out.
void note_weak_uses(const Inputs& inputs, const SymbolTable& symbols, Diagnostics& diagnostics) {
  std::vector<bool> lacking(symbols.size());
  for (SymbolId id = 0; id < symbols.size(); ++id) {
    lacking[id] = !symbols[id].is_defined() && !symbols[id].weak;
  }
  const std::vector<Uses> all = find_uses(inputs, symbols, lacking, true);
  for (const Uses& uses : std::span(all).first(std::min(all.size(), kMostReports))) {
    diagnostics.add({Severity::note,
                     fmt::format("{} is not defined, and counts as 0 where it is weak",
                                 demangled(symbols[uses.symbol].name)),
                     lines_of(uses, inputs),
                     "GNU ld refuses this, since it is not weak everywhere"});
  }
}

// A section .gnu.warning.NAME holds what to tell those who use NAME, and .gnu.warning what to tell
// those who link its file.
void pass_on_warnings(const Inputs& inputs, const SymbolTable& symbols, Diagnostics& diagnostics) {
  constexpr std::string_view kPrefix = ".gnu.warning.";
  if (std::ranges::none_of(inputs.files, &ObjectFile::has_warnings)) return;
  std::vector<bool> sought(symbols.size());
  std::unordered_map<SymbolId, std::string_view> texts;
  for (const InputSection& section : inputs.sections) {
    if (section.fate != Fate::dropped || !section.name.starts_with(".gnu.warning")) continue;
    const std::string_view text =
        section.content.text().substr(0, section.content.text().find('\0'));
    if (!section.name.starts_with(kPrefix)) {
      diagnostics.warn(fmt::format("{}: {}", to_string(inputs.files[section.file]), text));
      continue;
    }
    const SymbolId id = symbols.find(section.name.substr(kPrefix.size()));
    if (id == kNone) continue;
    sought[id] = true;
    texts[id] = text;
  }
  if (texts.empty()) return;
  for (const Uses& uses : find_uses(inputs, symbols, sought)) {
    diagnostics.add({Severity::warning, std::string(texts[uses.symbol]), lines_of(uses, inputs)});
  }
}

}  // namespace

void check_required(const Options& options, const Inputs& inputs, const SymbolTable& symbols,
                    const MissedSymbols& missed, Diagnostics& diagnostics) {
  for (const std::string& name : options.required) {
    const SymbolId id = symbols.find(name);
    if (symbols[id].is_defined()) continue;
    diagnostics.add({Severity::error,
                     fmt::format("undefined reference to {}", demangled(name)),
                     {"wanted by --require-defined"},
                     help_for(id, inputs, symbols, missed)});
  }
}

void check_references(const Options& options, const Inputs& inputs, const SymbolTable& symbols,
                      const MissedSymbols& missed, Diagnostics& diagnostics) {
  check_required(options, inputs, symbols, missed, diagnostics);
  if (options.unresolved != Unresolved::ignore) {
    report_undefined(options, inputs, symbols, missed, diagnostics);
    if (!diagnostics.has_errors()) note_weak_uses(inputs, symbols, diagnostics);
  }
  pass_on_warnings(inputs, symbols, diagnostics);
}

}  // namespace piggy::link
