#include "link/fold/identities.h"

#include <algorithm>

#include "link/arm/abi/sections.h"

namespace piggy::link {
namespace {

bool is_for_the_language(const InputSection& section) {
  const auto is_named = [&](std::string_view part) {
    return section.name.find(part) != std::string_view::npos;
  };
  return !section.is_code() &&
         (arm::is_for_unwinding(section.name) || section.name == ".eh_frame" || is_named("._ZTV") ||
          is_named("._ZTC"));
}

}  // namespace

Identities::Identities(const Inputs& inputs, const SymbolTable& symbols, Folding folding)
    : inputs_(inputs), stays_apart_(inputs.sections.size()), listed_(inputs.files.size()) {
  for (FileId id = 0; id < inputs.files.size(); ++id) read_list(id, symbols);
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    const InputSection& section = inputs.sections[id];
    if (!section.is_live() || !section.is_allocated()) continue;
    if (!section.is_code() && !is_for_the_language(section) &&
        !inputs.files[section.file].significant_addresses) {
      stays_apart_[id] = true;
    }
    for (const Relocation relocation : inputs.relocations_of(section)) {
      const Referent referent = referent_of(inputs, symbols, relocation.symbol);
      if (referent.section == kNone || !shows_address(id, relocation, referent)) continue;
      const InputSection& target = inputs.sections[referent.section];
      if (target.is_code() ? folding == Folding::safe : !is_for_the_language(target))
        stays_apart_[referent.section] = true;
    }
  }
}

// It holds indexes of symbols, in LEB128.
void Identities::read_list(FileId id, const SymbolTable& symbols) {
  const ObjectFile& file = inputs_.files[id];
  uint64_t index = 0;
  int shift = 0;
  for (const uint8_t byte : file.significant_addresses.value_or(ByteView())) {
    index |= uint64_t{byte & 0x7fU} << std::min(shift, 32);
    shift = std::min(shift + 7, 32);
    if ((byte & 0x80) != 0) continue;
    const SectionId section =
        index < file.symbols.size()
            ? referent_of(inputs_, symbols, {id, static_cast<uint32_t>(index)}).section
            : kNone;
    if (section != kNone) listed_[id].push_back(section);
    // A script may find such data, with no reference to it.
    if (section != kNone && !inputs_.sections[section].is_code()) stays_apart_[section] = true;
    index = shift = 0;
  }
  std::ranges::sort(listed_[id]);
}

bool Identities::shows_address(SectionId from, const Relocation& relocation,
                               const Referent& referent) const {
  const InputSection& section = inputs_.sections[from];
  const arm::Formula formula = arm::relocation_type(relocation.type).formula;
  // A function's table of jumps holds its own labels.
  const bool is_own_label = referent.section == from && section.is_code() &&
                            referent.type == elf::SymbolType::section && relocation.addend != 0;
  if (formula == arm::Formula::branch || formula == arm::Formula::none || is_own_label)
    return false;
  // A type is known by the address of its description.
  if (is_for_the_language(section))
    return !inputs_.sections[referent.section].is_code() &&
           !is_for_the_language(inputs_.sections[referent.section]);
  return !inputs_.files[section.file].significant_addresses ||
         std::ranges::binary_search(listed_[section.file], referent.section);
}

}  // namespace piggy::link
