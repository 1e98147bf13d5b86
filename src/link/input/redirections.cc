#include "link/input/redirections.h"

#include <algorithm>

namespace piggy::link {

Redirections::Redirections(const Inputs& inputs, const std::vector<Redirection>& all) {
  for (const auto& [id, index, relocation] : all) {
    const InputSection& section = inputs.sections[id];
    const auto [entry, is_new] = by_section_.try_emplace(id);
    std::vector<Relocation>& list = entry->second;
    if (is_new) {
      for (const Relocation own : inputs.relocations_of(section)) list.push_back(own);
    }
    (index == kNone ? list.emplace_back() : list[index]) = relocation;
    by_file_[section.file].push_back(relocation.symbol.index);
  }
  for (auto& [file, symbols] : by_file_) {
    std::ranges::sort(symbols);
    symbols.erase(std::unique(symbols.begin(), symbols.end()), symbols.end());
  }
}

std::span<const SymbolId> Redirections::symbols_of(FileId file) const {
  const auto found = by_file_.find(file);
  if (found == by_file_.end()) return {};
  return found->second;
}

}  // namespace piggy::link
