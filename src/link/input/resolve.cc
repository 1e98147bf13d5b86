#include "link/input/resolve.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "elf/reader.h"
#include "link/input/commons.h"

namespace piggy::link {
namespace {

int strength_of(const Symbol& symbol) {
  if (!symbol.is_defined()) return 0;
  if (symbol.definition == Definition::common) return 2;
  return symbol.weak ? 1 : 3;
}

bool is_lost(const InputSection& section) {
  return section.fate == Fate::duplicate || (section.is_excluded() && !section.is_live());
}

bool is_lacking(const Symbol& symbol) {
  return !symbol.is_defined() && symbol.referenced && !symbol.weak;
}

bool may_come_from_an_archive(const Symbol& symbol) {
  return is_lacking(symbol) || symbol.definition == Definition::common;
}

// Internal is stricter than hidden, and that than protected.
elf::Visibility stricter(elf::Visibility a, elf::Visibility b) {
  return a == elf::Visibility::normal || b == elf::Visibility::normal ? std::max(a, b)
                                                                      : std::min(a, b);
}

void rebase(SectionId& id, SectionId base) {
  if (id != kNone) id += base;
}

}  // namespace

Resolver::Resolver(const Options& options, const Admit& admit, Inputs& inputs, SymbolTable& symbols,
                   Diagnostics& diagnostics)
    : options_(options),
      admit_(admit),
      inputs_(inputs),
      symbols_(symbols),
      diagnostics_(diagnostics),
      duplicates_(inputs) {
  for (const std::string& name : options.wrapped) {
    const SymbolId real = symbols.intern_copy(name);
    wraps_[real] = symbols.intern_copy("__wrap_" + name);
    wraps_[symbols.intern_copy("__real_" + name)] = real;
  }
}

void Resolver::restart(std::span<const SymbolId> withheld) {
  // The table views names in these.
  for (const ObjectFile& file : inputs_.files) inputs_.buffers.push_back(file.content);
  inputs_.files.clear();
  inputs_.sections.clear();
  inputs_.twins.clear();
  duplicates_.forget();
  lost_ = {withheld.begin(), withheld.end()};
  clashes_ = 0;
  for (SymbolId id = 0; id < symbols_.size(); ++id) symbols_[id] = {.name = symbols_[id].name};
  for (const SymbolId id : std::exchange(asked_for_, {})) want(symbols_[id].name);
}

void Resolver::add(Object object) {
  if (object.file.intermediate != Intermediate::none &&
      object.file.kind != InputFile::Kind::optimised) {
    object = admit_(std::move(object));
  }
  const FileId id = inputs_.files.size();
  const SectionId base = inputs_.sections.size();
  ObjectFile& file = inputs_.files.emplace_back(std::move(object.file));
  for (SectionId& section : file.section_at) rebase(section, base);
  for (SectionGroup& group : file.groups) rebase(group.member, base);
  file.sections.resize(object.sections.size());
  std::iota(file.sections.begin(), file.sections.end(), base);
  inputs_.sections.insert(inputs_.sections.end(), object.sections.begin(), object.sections.end());
  for (InputSection& section : std::span(inputs_.sections).subspan(base)) {
    section.file = id;
    rebase(section.linked_to, base);
    rebase(section.next_in_group, base);
  }
  inputs_.buffers.insert(inputs_.buffers.end(), object.buffers.begin(), object.buffers.end());
  for (ComdatGroup& group : object.groups) {
    rebase(group.member, base);
    duplicates_.add(group);
  }

  file.globals.reserve(object.hashes.size());
  constexpr size_t kAhead = 8;
  for (size_t index = 0; index < object.hashes.size(); ++index) {
    if (index + kAhead < object.hashes.size()) symbols_.prefetch(object.hashes[index + kAhead]);
    file.globals.push_back(add_symbol(id, file.first_global + index, object.hashes[index]));
  }
}

SymbolId Resolver::add_symbol(FileId file_id, uint32_t index, uint32_t hash) {
  const ObjectFile& file = inputs_.files[file_id];
  const SymbolEntry& entry = file.symbols[index];
  Symbol candidate{.name = file.name_of(entry),
                   .value = value_of(entry),
                   .size = entry.size,
                   .section = file.section_of(index),
                   .file = file_id,
                   .type = type_of(entry),
                   .thumb = is_thumb(entry),
                   .weak = binding_of(entry) == elf::Binding::weak};
  if (entry.section == elf::kAbsoluteIndex) {
    candidate.definition = Definition::absolute;
  } else if (entry.section == elf::kCommonIndex) {
    candidate.definition = Definition::common;
    candidate.value = entry.value;
  } else if (candidate.section != kNone && !is_lost(inputs_.sections[candidate.section])) {
    candidate.definition = Definition::section;
  }

  SymbolId id = symbols_.intern(candidate.name, hash);
  if (entry.section == elf::kUndefinedIndex && !wraps_.empty()) {
    if (const auto wrap = wraps_.find(id); wrap != wraps_.end()) id = wrap->second;
  }
  Symbol& symbol = symbols_[id];
  symbol.visibility = stricter(symbol.visibility, static_cast<elf::Visibility>(entry.other & 3));

  const bool was_wanted = may_come_from_an_archive(symbol);
  if (candidate.is_defined()) {
    define(symbol, candidate);
  } else {
    if (!symbol.is_defined() && (!symbol.referenced || (symbol.weak && !candidate.weak))) {
      symbol.weak = candidate.weak;
      symbol.file = file_id;
    }
    // A later link insists that a reference to such a variable says so.
    if (!symbol.is_defined() && options_.relocatable && candidate.type == elf::SymbolType::tls) {
      symbol.type = candidate.type;
    }
    if (!symbol.is_defined() && candidate.section != kNone) lost_.insert(id);
    symbol.referenced = true;
  }
  if (!was_wanted && may_come_from_an_archive(symbol)) newly_wanted_.push_back(id);
  return id;
}

void Resolver::define(Symbol& symbol, const Symbol& candidate) {
  const bool common = symbol.definition == Definition::common;
  if (options_.warn_common && symbol.is_defined() &&
      (common || candidate.definition == Definition::common)) {
    report_common(symbol, candidate);
  }
  if (strength_of(candidate) > strength_of(symbol)) {
    const Symbol before = std::exchange(symbol, candidate);
    symbol.visibility = before.visibility;
    symbol.referenced = before.referenced;
  } else if (common && candidate.definition == Definition::common) {
    if (candidate.size > symbol.size) symbol.file = candidate.file;
    symbol.size = std::max(symbol.size, candidate.size);
    symbol.value = std::max(symbol.value, candidate.value);
  } else if (strength_of(candidate) == strength_of(symbol) && !symbol.weak) {
    report_clash(symbol, candidate);
  }
}

void Resolver::report_clash(const Symbol& symbol, const Symbol& candidate) {
  const bool same = symbol.section == candidate.section && symbol.value == candidate.value;
  if (same || options_.allow_multiple_definitions || ++clashes_ > kMostReports) return;
  const auto place_of = [&](const Symbol& each) {
    return "in " + (each.section != kNone ? describe(inputs_, each.section)
                                          : to_string(inputs_.files[each.file]));
  };
  const bool zeroed = symbol.section != kNone && !inputs_.sections[symbol.section].has_content();
  diagnostics_.add({Severity::error,
                    fmt::format("multiple definition of {}", demangled(symbol.name)),
                    {place_of(symbol), place_of(candidate)},
                    zeroed ? "declare it extern in its header and define it in one file, or "
                             "compile with -fcommon"
                           : "remove one, or make it static or weak"});
}

void Resolver::report_common(const Symbol& symbol, const Symbol& candidate) {
  const auto line_of = [&](const Symbol& each) {
    return fmt::format("{} in {}, {} bytes",
                       each.definition == Definition::common ? "common" : "defined",
                       to_string(inputs_.files[each.file]), each.size);
  };
  diagnostics_.add({Severity::warning,
                    fmt::format("the common symbol {} is in two files", demangled(symbol.name)),
                    {line_of(symbol), line_of(candidate)}});
}

void Resolver::add_addresses(const InputFile& program) {
  const auto table =
      within(program.name, [&] { return elf::read_symbols(elf::read_elf(program.bytes)); });
  const FileId file = inputs_.files.size();
  inputs_.files.push_back({program});
  for (const elf::Symbol& each : table) {
    if (each.binding == elf::Binding::local || each.section == elf::kUndefinedIndex) continue;
    const bool thumb = arm::has_thumb_bit(each.type, each.value);
    Symbol& symbol = symbols_[symbols_.intern(each.name)];
    // Two programs have many names in common, such as main. Each object's own wins.
    define(symbol, {.name = symbol.name,
                    .value = static_cast<uint32_t>(each.value - (thumb ? 1 : 0)),
                    .size = static_cast<uint32_t>(each.size),
                    .file = file,
                    .definition = Definition::absolute,
                    .type = each.type,
                    .thumb = thumb,
                    .weak = true});
  }
}

void Resolver::want(std::string_view name) {
  const SymbolId id = asked_for_.emplace_back(symbols_.intern_copy(name));
  Symbol& symbol = symbols_[id];
  if (!symbol.is_defined() && !is_lacking(symbol)) newly_wanted_.push_back(id);
  symbol.referenced = true;
  if (!symbol.is_defined()) symbol.weak = false;
}

void Resolver::expect_from_script(std::string_view name) {
  assigned_.insert(symbols_.intern_copy(name));
}

bool Resolver::wants(SymbolId id) const {
  const Symbol& symbol = symbols_[id];
  return may_come_from_an_archive(symbol) && !assigned_.contains(id) &&
         (symbol.is_defined() || !lost_.contains(id));
}

void Resolver::allocate_commons() {
  // One that the script assigns needs no room.
  for (const SymbolId id : assigned_) {
    if (symbols_[id].definition == Definition::common)
      symbols_[id].definition = Definition::absolute;
  }
  link::allocate_commons(options_.sort_common, inputs_, symbols_);
}

}  // namespace piggy::link
