#include "link/layout/addresses.h"

#include <algorithm>

namespace piggy::link {

Addresses::Addresses(const Inputs& inputs, const SymbolTable& symbols, const MergedSections& merged,
                     const Layout& layout)
    : inputs_(inputs), symbols_(symbols), merged_(merged), layout_(layout) {
  // The thread pointer addresses a control block of two words, which the variables follow.
  uint32_t control_block = 8;
  bool is_first = true;
  for (const OutputSection& section : layout.sections) {
    if ((section.flags & elf::kSectionTls) == 0) continue;
    if (std::exchange(is_first, false)) tls_start_ = section.address;
    control_block = std::max(control_block, section.alignment);
  }
  thread_pointer_ = tls_start_ - control_block;
}

void Addresses::place(Target& target, SectionOffset place) const {
  target.section = place.section;
  if (!inputs_.sections[place.section].is_live()) {
    target.status = Target::Status::gone;
    return;
  }
  const Position& position = layout_.inputs[place.section];
  target.output = position.output;
  target.address = position.address + place.offset;
}

Target Addresses::of_global(SymbolId id) const {
  const Symbol& symbol = symbols_[id];
  Target target{.type = symbol.type,
                .thumb = symbol.thumb,
                .weak = symbol.weak,
                .is_bare_address = symbol.is_bare_address};
  switch (symbol.definition) {
    case Definition::section: place(target, {symbol.section, symbol.value}); break;
    case Definition::absolute: target.address = symbol.value; break;
    case Definition::script:
      target.address = layout_.symbols[id].address;
      target.output = layout_.symbols[id].output;
      break;
    default: target.status = Target::Status::undefined;
  }
  return target;
}

Target Addresses::of(SymbolRef symbol, int32_t addend) const {
  const ObjectFile& file = inputs_.files[symbol.file];
  if (const SymbolId global = file.global_at(symbol.index); global != kNone) {
    Target target = of_global(global);
    // One file may do without a symbol that another, or -u, has asked for in vain.
    target.weak |= binding_of(file.symbols[symbol.index]) == elf::Binding::weak;
    return target;
  }
  const SymbolEntry& entry = file.symbols[symbol.index];
  Target target{.address = value_of(entry), .type = type_of(entry), .thumb = is_thumb(entry)};
  SectionOffset where{file.section_of(symbol.index), target.address};
  if (where.section == kNone) return target;

  if (inputs_.sections[where.section].fate == Fate::duplicate) {
    const auto twin = inputs_.twins.find(where.section);
    if (twin != inputs_.twins.end()) where.section = twin->second;
  }
  if (merged_.contains(where.section)) {
    const uint32_t choice = target.type == elf::SymbolType::section ? addend : 0;
    where = merged_.locate({where.section, where.offset + choice});
    where.offset -= choice;
  }
  place(target, where);
  return target;
}

SectionId Addresses::section_at(const Target& target, uint32_t address) const {
  if (target.output == kNone) return kNone;
  const std::vector<SectionId>& ids = layout_.sections[target.output].inputs;
  const auto next =
      std::ranges::upper_bound(ids, address, {}, [&](SectionId id) { return of_section(id); });
  return next == ids.begin() ? kNone : next[-1];
}

std::string Addresses::name_of(SymbolRef symbol) const {
  const ObjectFile& file = inputs_.files[symbol.file];
  if (const SymbolId global = file.global_at(symbol.index); global != kNone) {
    return std::string(symbols_[global].name);
  }
  const std::string_view name = file.name_of(file.symbols[symbol.index]);
  const SectionId section = file.section_of(symbol.index);
  return std::string(name.empty() && section != kNone ? inputs_.sections[section].name : name);
}

}  // namespace piggy::link
