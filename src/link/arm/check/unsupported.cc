#include "link/arm/check/unsupported.h"

#include <fmt/core.h>

#include <algorithm>

#include "link/input/referent.h"

namespace piggy::link::arm {

void refuse_unsupported(const Inputs& inputs, const SymbolTable& symbols) {
  const auto is_suspect = [](const ObjectFile& file) { return file.needs.more_than_piggy_has; };
  if (std::ranges::none_of(inputs.files, is_suspect)) return;
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    const InputSection& section = inputs.sections[id];
    if (!section.is_live()) continue;
    for (const Relocation relocation : inputs.relocations_of(section)) {
      const Formula formula = relocation_type(relocation.type).formula;
      if (formula == Formula::unsupported) {
        throw Unsupported(fmt::format("{}: a relocation of type {} is not supported",
                                      describe(inputs, id, relocation.offset), relocation.type),
                          "link with GNU ld");
      }
      if (section.is_allocated() && formula != Formula::none &&
          referent_of(inputs, symbols, relocation.symbol).type ==
              elf::SymbolType::indirect_function) {
        throw Unsupported(fmt::format("{}: indirect functions (IFUNC) are not supported",
                                      describe(inputs, id, relocation.offset)),
                          "use a C library for bare metal, or link with GNU ld");
      }
    }
  }
}

}  // namespace piggy::link::arm
