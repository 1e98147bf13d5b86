#include "link/output/symbol_table_writer.h"

#include <algorithm>

#include "base/parallel.h"
#include "elf/writer.h"
#include "link/arm/abi/instructions.h"

namespace piggy::link {
namespace {

using elf::Binding;
using elf::SymbolType;

constexpr uint32_t kGlobalsInRun = 4096;

// Symbols that the linker or the script hides are written as local ones.
bool is_hidden(const Symbol& symbol, const Inputs& inputs) {
  return symbol.visibility == elf::Visibility::hidden &&
         (symbol.definition == Definition::script || symbol.file == inputs.synthetic_file());
}

constexpr int32_t kAbsolute = static_cast<int16_t>(elf::kAbsoluteIndex);
constexpr int32_t kCommon = static_cast<int16_t>(elf::kCommonIndex);

}  // namespace

SymbolTableWriter::Entry SymbolTableWriter::file_entry() {
  return {.section = kAbsolute, .info = elf::symbol_info(Binding::local, SymbolType::file)};
}

[[gnu::always_inline]] inline SymbolTableWriter::Entry SymbolTableWriter::entry_for(
    const Target& target, uint32_t size, Binding binding) const {
  const bool is_undefined = target.status == Target::Status::undefined;
  uint32_t base = 0;
  int32_t section = is_undefined ? elf::kUndefinedIndex : kAbsolute;
  if (target.output != kNone) {
    section = static_cast<int32_t>(1 + groups_.size() + target.output);
    if (target.type == SymbolType::tls) base = addresses_.tls_start();
    if (options_.relocatable) base = addresses_.layout().sections[target.output].address;
  }
  return {target.value() - base, size, section, elf::symbol_info(binding, target.type)};
}

SymbolTableWriter::Entry SymbolTableWriter::entry_for(const MadeSymbol& symbol) const {
  const Position& position = addresses_.layout().inputs[symbol.section];
  return entry_for({position.address + symbol.value, position.output, kNone, symbol.type},
                   symbol.size, Binding::local);
}

std::span<const MadeSymbol* const> SymbolTableWriter::made_in(FileId file) const {
  const auto found = made_.find(file);
  if (found == made_.end()) return {};
  return found->second;
}

bool SymbolTableWriter::keeps_local(std::string_view name) const {
  if (name.empty()) return false;
  if (options_.emit_relocations || options_.discard_locals == DiscardLocals::none) return true;
  return options_.discard_locals == DiscardLocals::temporary && !name.starts_with(".L");
}

// Whatever the options say, a later link needs these and the mapping symbols. Empty for a program.
std::vector<bool> SymbolTableWriter::locals_in_use(const ObjectFile& file) const {
  if (!options_.relocatable) return {};
  std::vector<bool> used(file.first_global);
  for (uint32_t index = 1; index < file.first_global; ++index)
    used[index] = arm::is_mapping_symbol(file.name_of(file.symbols[index]));
  for (const SectionId id : file.sections) {
    if (!addresses_.inputs().sections[id].is_live()) continue;
    for (const Relocation relocation : addresses_.relocations_of(id)) {
      if (relocation.symbol.index < file.first_global) used[relocation.symbol.index] = true;
    }
  }
  return used;
}

// kNone if the group needs a local symbol for its name.
SymbolId SymbolTableWriter::global_signature(const OutputGroup& group) const {
  const SymbolRef identity = addresses_.identity_of(group.signature);
  const bool is_written =
      identity.file == kNone && addresses_.of(identity).status == Target::Status::present;
  return is_written ? identity.index : kNone;
}

// A debugger takes the FILE symbol before a local one for its source.
template <class Emit>
void SymbolTableWriter::visit_file(FileId id, Emit emit) const {
  const ObjectFile& file = addresses_.inputs().files[id];
  const std::vector<bool> in_use = locals_in_use(file);
  bool announced = false;
  std::string_view source = std::string_view(file.name).substr(file.name.rfind('/') + 1);
  for (uint32_t index = 1; index < file.first_global; ++index) {
    const SymbolEntry& symbol = file.symbols[index];
    if (type_of(symbol) == SymbolType::section || symbol.section == elf::kUndefinedIndex) continue;
    const std::string_view name = file.name_of(symbol);
    if (type_of(symbol) == SymbolType::file) {
      source = name;
      announced = false;
      continue;
    }
    const SectionId section = file.section_of(index);
    // Such as the signature of a group, which lies in the group's own table.
    if (section == kNone && symbol.section != elf::kAbsoluteIndex) continue;
    if (!keeps_local(name) && !(options_.relocatable && in_use[index])) continue;
    const Target target = addresses_.of_local(id, index);
    const bool is_of_a_twin =
        target.section != section && addresses_.inputs().sections[section].fate == Fate::duplicate;
    if (target.status == Target::Status::gone || is_of_a_twin) continue;
    if (!std::exchange(announced, true)) emit(source, file_entry(), 0);
    emit(name, entry_for(target, symbol.size, Binding::local), index);
  }
  if (id == addresses_.inputs().synthetic_file()) return;
  for (const MadeSymbol* symbol : made_in(id)) {
    if (!std::exchange(announced, true)) emit(source, file_entry(), 0);
    emit(symbol->name, entry_for(*symbol), 0);
  }
}

template <class Emit>
void SymbolTableWriter::visit_globals(const Run& run, Emit emit) const {
  const SymbolTable& symbols = addresses_.symbols();
  const bool hidden = run.kind == Run::Kind::hidden;
  const SymbolId end =
      hidden ? symbols.size() : std::min(symbols.size(), run.first + kGlobalsInRun);
  for (SymbolId id = run.first; id < end; ++id) {
    const Symbol& symbol = symbols[id];
    if ((is_hidden(symbol, addresses_.inputs()) && !options_.relocatable) != hidden) continue;
    const Target target = addresses_.of_global(id);
    const bool is_wanted = options_.relocatable ? symbol.referenced
                                                : options_.emit_relocations && symbol.file != kNone;
    if (target.status == Target::Status::gone || (!symbol.is_defined() && !is_wanted)) continue;
    const Binding binding = hidden ? Binding::local : symbol.weak ? Binding::weak : Binding::global;
    Entry entry = entry_for(target, symbol.size, binding);
    if (symbol.definition == Definition::common) {
      entry.section = kCommon;
      entry.value = symbol.value;
    }
    entry.other = hidden ? 0 : static_cast<uint8_t>(symbol.visibility);
    emit(symbol.name, entry, id);
  }
}

template <class Emit>
void SymbolTableWriter::visit(const Run& run, Emit emit) const {
  const Layout& layout = addresses_.layout();
  switch (run.kind) {
    case Run::Kind::sections:
      emit("", Entry{}, 0);
      for (OutputId id = 0; id < layout.sections.size(); ++id) {
        const Target target{layout.sections[id].address, id, kNone, SymbolType::section};
        emit("", entry_for(target, 0, Binding::local), 0);
      }
      return;
    case Run::Kind::signatures:
      for (uint32_t group = 0; group < groups_.size(); ++group) {
        if (global_signature(groups_[group]) != kNone) continue;
        emit(addresses_.name_of(groups_[group].signature),
             Entry{.section = static_cast<int32_t>(group + 1)}, group);
      }
      return;
    case Run::Kind::file: return visit_file(run.first, emit);
    case Run::Kind::made:
      emit("", file_entry(), 0);
      for (const MadeSymbol* symbol : made_in(addresses_.inputs().synthetic_file())) {
        emit(symbol->name, entry_for(*symbol), 0);
      }
      return;
    case Run::Kind::hidden:
    case Run::Kind::globals: return visit_globals(run, emit);
  }
}

SymbolTableWriter::SymbolTableWriter(const Addresses& addresses,
                                     const std::vector<MadeSymbol>& made,
                                     const std::vector<OutputGroup>& groups, const Options& options)
    : addresses_(addresses), groups_(groups), options_(options) {
  for (const MadeSymbol& symbol : made) {
    const FileId file = addresses.inputs().sections[symbol.section].file;
    if (keeps_local(symbol.name)) made_[file].push_back(&symbol);
  }
  runs_.push_back({Run::Kind::sections});
  runs_.push_back({Run::Kind::signatures});
  for (FileId id = 0; id < addresses.inputs().files.size(); ++id)
    runs_.push_back({Run::Kind::file, id});
  if (!options.relocatable) runs_.push_back({Run::Kind::made});
  runs_.push_back({Run::Kind::hidden});
  first_global_run_ = runs_.size();
  for (SymbolId id = 0; id < addresses.symbols().size(); id += kGlobalsInRun) {
    runs_.push_back({Run::Kind::globals, id});
  }

  starts_.resize(runs_.size() + 1);
  starts_[0].names_size = 1;
  parallel_for(runs_.size(), options.threads, [&](size_t run) {
    Extent extent;
    visit(runs_[run], [&](std::string_view name, const Entry&, uint32_t) {
      ++extent.count;
      extent.names_size += name.empty() ? 0 : name.size() + 1;
    });
    starts_[run + 1] = extent;
  });
  for (size_t run = 1; run < starts_.size(); ++run) {
    starts_[run].count += starts_[run - 1].count;
    starts_[run].names_size += starts_[run - 1].names_size;
  }
  if (options.emit_relocations || options.relocatable) index_symbols();
}

void SymbolTableWriter::index_symbols() {
  global_indexes_.resize(addresses_.symbols().size());
  signature_indexes_.resize(groups_.size());
  for (const ObjectFile& file : addresses_.inputs().files)
    local_indexes_.emplace_back(file.first_global);
  parallel_for(runs_.size(), options_.threads, [&](size_t index) {
    const Run& run = runs_[index];
    uint32_t next = starts_[index].count;
    visit(run, [&](std::string_view, const Entry&, uint32_t source) {
      if (run.kind >= Run::Kind::hidden) global_indexes_[source] = next;
      if (run.kind == Run::Kind::signatures) signature_indexes_[source] = next;
      if (run.kind == Run::Kind::file && source != 0) local_indexes_[run.first][source] = next;
      ++next;
    });
  });
}

uint32_t SymbolTableWriter::signature_of(uint32_t group) const {
  const SymbolId global = global_signature(groups_[group]);
  return global != kNone ? global_indexes_[global] : signature_indexes_[group];
}

void SymbolTableWriter::write(uint8_t* entries, uint8_t* names, uint8_t* extended) const {
  parallel_for(runs_.size(), options_.threads, [&](size_t index) {
    Extent next = starts_[index];
    visit(runs_[index], [&](std::string_view name, Entry entry, uint32_t) {
      const bool fits = entry.section < elf::kFirstReservedIndex;
      if (!fits) arm::store32(extended + next.count * sizeof(Le32), entry.section);
      SymbolEntry& stored = reinterpret_cast<SymbolEntry*>(entries)[next.count++];
      stored.name = name.empty() ? 0 : next.names_size;
      stored.value = entry.value;
      stored.size = entry.size;
      stored.info = entry.info;
      stored.other = entry.other;
      stored.section = fits ? entry.section : elf::kExtendedIndex;
      if (name.empty()) return;
      std::memcpy(names + next.names_size, name.data(), name.size());
      next.names_size += name.size() + 1;
    });
  });
}

std::vector<RelocationRecord> SymbolTableWriter::relocations_of(const OutputSection& output) const {
  std::vector<RelocationRecord> relocations;
  const uint32_t base = options_.relocatable ? output.address : 0;
  for (const SectionId id : output.inputs) {
    for (const Relocation relocation : addresses_.relocations_of(id)) {
      const auto [file, index] = addresses_.identity_of(relocation.symbol);
      uint32_t symbol = file == kNone ? global_indexes_[index] : local_indexes_[file][index];
      const Target target = addresses_.of(relocation.symbol);
      if (symbol == 0 && target.output != kNone) symbol = target.output + 1;
      const bool gone = target.status == Target::Status::gone;
      relocations.push_back({addresses_.of_section(id) - base + relocation.offset,
                             gone ? 0 : symbol << 8 | relocation.type});
    }
  }
  return relocations;
}

}  // namespace piggy::link
