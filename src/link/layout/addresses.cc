#include "link/layout/addresses.h"

#include <algorithm>

namespace piggy::link {

Addresses::Addresses(const Inputs& inputs, const SymbolTable& symbols, const MergedSections& merged,
                     const Redirections& redirections, const Layout& layout)
    : inputs_(inputs),
      symbols_(symbols),
      merged_(merged),
      redirections_(redirections),
      layout_(layout) {
  uint32_t control_block = arm::kThreadControlBlockSize;
  bool is_first = true;
  for (const OutputSection& section : layout.sections) {
    if ((section.flags & elf::kSectionTls) == 0) continue;
    if (std::exchange(is_first, false)) tls_start_ = section.address;
    control_block = std::max(control_block, section.alignment);
  }
  thread_pointer_ = tls_start_ - control_block;
}

// The global symbols have been moved once and for all.
inline SectionOffset Addresses::home_of_local(const Referent& local, int32_t addend) const {
  SectionOffset home{local.section, local.value};
  if (!is_placed(home.section) && inputs_.sections[home.section].fate == Fate::duplicate) {
    const auto twin = inputs_.twins.find(home.section);
    if (twin != inputs_.twins.end()) home.section = twin->second;
  }
  if (merged_.contains(home.section)) {
    const uint32_t choice = local.type == elf::SymbolType::section ? addend : 0;
    home = merged_.locate({home.section, home.offset + choice});
    home.offset -= choice;
  }
  return home;
}

Target Addresses::of(SymbolRef symbol, int32_t addend) const {
  const Referent referent = referent_of(inputs_, symbols_, symbol);
  // One file may do without a symbol that another, or -u, has asked for in vain.
  Target target{.type = referent.type,
                .thumb = referent.thumb,
                .weak = referent.is_weakly_defined || referent.is_weakly_wanted,
                .is_bare_address = referent.is_bare_address};
  switch (referent.definition) {
    case Definition::section: {
      const SectionOffset home = referent.global == kNone
                                     ? home_of_local(referent, addend)
                                     : SectionOffset{referent.section, referent.value};
      target.section = home.section;
      if (!is_placed(home.section) && !inputs_.sections[home.section].is_live()) {
        target.status = Target::Status::gone;
        break;
      }
      target.output = layout_.inputs[home.section].output;
      target.address = layout_.inputs[home.section].address + home.offset;
      break;
    }
    case Definition::absolute: target.address = referent.value; break;
    case Definition::script:
      target.output = layout_.symbols[referent.global].output;
      target.address = layout_.symbols[referent.global].address;
      break;
    default: target.status = Target::Status::undefined;
  }
  return target;
}

SectionId Addresses::section_at(const Target& target, uint32_t address) const {
  if (target.output == kNone) return kNone;
  const std::vector<SectionId>& ids = layout_.sections[target.output].inputs;
  const auto next =
      std::ranges::upper_bound(ids, address, {}, [&](SectionId id) { return of_section(id); });
  return next == ids.begin() ? kNone : next[-1];
}

bool Addresses::stands_for_a_section(SymbolRef symbol) const {
  const Referent referent = referent_of(inputs_, symbols_, symbol);
  return referent.global == kNone && referent.section != kNone &&
         (referent.type == elf::SymbolType::section ||
          inputs_.sections[referent.section].fate == Fate::duplicate);
}

std::string Addresses::name_of(SymbolRef symbol) const {
  const Referent referent = referent_of(inputs_, symbols_, symbol);
  if (referent.global != kNone) return std::string(symbols_[referent.global].name);
  const ObjectFile& file = inputs_.files[symbol.file];
  const std::string_view name = file.name_of(file.symbols[symbol.index]);
  const bool is_section = name.empty() && referent.section != kNone;
  return std::string(is_section ? inputs_.sections[referent.section].name : name);
}

}  // namespace piggy::link
