#include "link/output/symbol_table_writer.h"

#include <algorithm>

#include "base/parallel.h"
#include "elf/writer.h"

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

SymbolEntry file_entry() {
  return {.info = elf::symbol_info(Binding::local, SymbolType::file),
          .section = elf::kAbsoluteIndex};
}

}  // namespace

SymbolEntry SymbolTableWriter::entry_for(const Target& target, uint32_t size,
                                         Binding binding) const {
  uint16_t section = target.output == kNone ? elf::kAbsoluteIndex : target.output + 1;
  if (target.status == Target::Status::undefined) section = elf::kUndefinedIndex;
  return {.value = target.value() - (target.type == SymbolType::tls ? addresses_.tls_start() : 0),
          .size = size,
          .info = elf::symbol_info(binding, target.type),
          .section = section};
}

SymbolEntry SymbolTableWriter::entry_for(const MadeSymbol& symbol) const {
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

// A debugger takes the FILE symbol before a local one for its source.
template <class Emit>
void SymbolTableWriter::visit_file(FileId id, Emit emit) const {
  const ObjectFile& file = addresses_.inputs().files[id];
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
    if (!keeps_local(name) ||
        (section != kNone && addresses_.inputs().sections[section].fate == Fate::duplicate)) {
      continue;
    }
    const Target target = addresses_.of({id, index});
    if (target.status == Target::Status::gone) continue;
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
    if (is_hidden(symbol, addresses_.inputs()) != hidden) continue;
    const Target target = addresses_.of_global(id);
    if (target.status == Target::Status::gone ||
        (!symbol.is_defined() && !(options_.emit_relocations && symbol.file != kNone))) {
      continue;
    }
    const Binding binding = hidden ? Binding::local : symbol.weak ? Binding::weak : Binding::global;
    SymbolEntry entry = entry_for(target, symbol.size, binding);
    entry.other = hidden ? 0 : static_cast<uint8_t>(symbol.visibility);
    emit(symbol.name, entry, id);
  }
}

template <class Emit>
void SymbolTableWriter::visit(const Run& run, Emit emit) const {
  const Layout& layout = addresses_.layout();
  switch (run.kind) {
    case Run::Kind::sections:
      emit("", SymbolEntry{}, 0);
      for (OutputId id = 0; id < layout.sections.size(); ++id) {
        const Target target{layout.sections[id].address, id, kNone, SymbolType::section};
        emit("", entry_for(target, 0, Binding::local), 0);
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
                                     const std::vector<MadeSymbol>& made, const Options& options)
    : addresses_(addresses), options_(options) {
  for (const MadeSymbol& symbol : made) {
    const FileId file = addresses.inputs().sections[symbol.section].file;
    if (keeps_local(symbol.name)) made_[file].push_back(&symbol);
  }
  runs_.push_back({Run::Kind::sections});
  for (FileId id = 0; id < addresses.inputs().files.size(); ++id)
    runs_.push_back({Run::Kind::file, id});
  runs_.push_back({Run::Kind::made});
  runs_.push_back({Run::Kind::hidden});
  first_global_run_ = runs_.size();
  for (SymbolId id = 0; id < addresses.symbols().size(); id += kGlobalsInRun) {
    runs_.push_back({Run::Kind::globals, id});
  }

  starts_.resize(runs_.size() + 1);
  starts_[0].names_size = 1;
  parallel_for(runs_.size(), options.threads, [&](size_t run) {
    Extent extent;
    visit(runs_[run], [&](std::string_view name, const SymbolEntry&, uint32_t) {
      ++extent.count;
      extent.names_size += name.empty() ? 0 : name.size() + 1;
    });
    starts_[run + 1] = extent;
  });
  for (size_t run = 1; run < starts_.size(); ++run) {
    starts_[run].count += starts_[run - 1].count;
    starts_[run].names_size += starts_[run - 1].names_size;
  }
}

void SymbolTableWriter::write(uint8_t* entries, uint8_t* names) {
  if (options_.emit_relocations) {
    global_indexes_.resize(addresses_.symbols().size());
    for (const ObjectFile& file : addresses_.inputs().files)
      local_indexes_.emplace_back(file.first_global);
  }
  parallel_for(runs_.size(), options_.threads, [&](size_t index) {
    const Run& run = runs_[index];
    Extent next = starts_[index];
    visit(run, [&](std::string_view name, SymbolEntry entry, uint32_t source) {
      if (!name.empty()) {
        entry.name = next.names_size;
        std::memcpy(names + next.names_size, name.data(), name.size());
        next.names_size += name.size() + 1;
      }
      if (options_.emit_relocations && run.kind >= Run::Kind::hidden) {
        global_indexes_[source] = next.count;
      } else if (options_.emit_relocations && run.kind == Run::Kind::file && source != 0) {
        local_indexes_[run.first][source] = next.count;
      }
      std::memcpy(entries + next.count++ * sizeof entry, &entry, sizeof entry);
    });
  });
}

std::vector<RelocationRecord> SymbolTableWriter::relocations_of(const OutputSection& output) const {
  std::vector<RelocationRecord> relocations;
  for (const SectionId id : output.inputs) {
    for (const Relocation relocation : addresses_.relocations_of(id)) {
      const auto [file, index] = addresses_.identity_of(relocation.symbol);
      uint32_t symbol = file == kNone ? global_indexes_[index] : local_indexes_[file][index];
      const Target target = addresses_.of(relocation.symbol);
      if (symbol == 0 && target.output != kNone) symbol = target.output + 1;
      const bool gone = target.status == Target::Status::gone;
      relocations.push_back({addresses_.of_section(id) + relocation.offset,
                             gone ? 0 : symbol << 8 | relocation.type});
    }
  }
  return relocations;
}

}  // namespace piggy::link
