// References that lead elsewhere than their object says, as calls into overlays lead to veneers.
// The objects stay as they are.
#pragma once

#include <unordered_map>
#include <vector>

#include "link/input/inputs.h"

namespace piggy::link {

struct Redirection {
  SectionId section = kNone;
  // Of the relocation that gives way. kNone where the assembler left none.
  uint32_t index = kNone;
  Relocation relocation = {};  // to a global symbol
};

class Redirections {
 public:
  Redirections() = default;
  Redirections(const Inputs& inputs, const std::vector<Redirection>& all);

  // The section's relocations, as the program is to have them.
  Relocations apply_to(const Inputs& inputs, SectionId id) const {
    const auto found = by_section_.empty() ? by_section_.end() : by_section_.find(id);
    if (found != by_section_.end()) return Relocations(found->second);
    return inputs.relocations_of(inputs.sections[id]);
  }

  // The symbols that references of the file now lead to, each once.
  std::span<const SymbolId> symbols_of(FileId file) const;

 private:
  std::unordered_map<SectionId, std::vector<Relocation>> by_section_;
  std::unordered_map<FileId, std::vector<SymbolId>> by_file_;
};

}  // namespace piggy::link
