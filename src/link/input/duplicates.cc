#include "link/input/duplicates.h"

#include <algorithm>
#include <map>

namespace piggy::link {

void Duplicates::add(const ComdatGroup& group) {
  const auto [first, end] = seen_.equal_range(group.signature);
  for (auto each = first; each != end; ++each) {
    if (is_like(group, each->second)) return drop(group.member, each->second.member);
  }
  for (auto each = first; each != end; ++each) {
    if (is_same_in_the_other_way(group, each->second) ||
        belongs_to_other_code(group, each->second)) {
      drop(group.member, each->second.member);
    }
  }
  seen_.emplace(group.signature, group);
}

bool Duplicates::is_like(const ComdatGroup& a, const ComdatGroup& b) const {
  return a.is_linkonce == b.is_linkonce &&
         (!a.is_linkonce || inputs_.sections[a.member].name == inputs_.sections[b.member].name);
}

// A group of one section can stand for a linkonce section with the same symbols, and the reverse.
bool Duplicates::is_same_in_the_other_way(const ComdatGroup& a, const ComdatGroup& b) {
  const SectionId in_group = a.is_linkonce ? b.member : a.member;
  return a.is_linkonce != b.is_linkonce && inputs_.sections[in_group].next_in_group == in_group &&
         inputs_.sections[a.member].type == inputs_.sections[b.member].type &&
         !symbols_in(a.member).empty() && symbols_in(a.member) == symbols_in(b.member);
}

// The constants of a function go when another file supplies its code.
bool Duplicates::belongs_to_other_code(const ComdatGroup& group, const ComdatGroup& earlier) const {
  const InputSection& constants = inputs_.sections[group.member];
  const InputSection& code = inputs_.sections[earlier.member];
  return group.is_linkonce && earlier.is_linkonce && constants.file != code.file &&
         constants.name.starts_with(".gnu.linkonce.r.") &&
         code.name.starts_with(".gnu.linkonce.t.");
}

const Duplicates::Names& Duplicates::symbols_in(SectionId id) {
  if (symbols_.contains(id)) return symbols_[id];
  const ObjectFile& file = inputs_.files[inputs_.sections[id].file];
  for (uint32_t index = 1; index < file.symbols.size(); ++index) {
    const SymbolEntry& symbol = file.symbols[index];
    if (file.section_of(index) == kNone || type_of(symbol) == elf::SymbolType::section) continue;
    symbols_[file.section_of(index)].emplace_back(file.name_of(symbol), symbol.info, symbol.other);
  }
  for (const SectionId each : file.sections) std::ranges::sort(symbols_[each]);
  return symbols_[id];
}

// Debug information refers to the macro tables of a group by local symbols, so it needs the twins.
void Duplicates::drop(SectionId member, SectionId kept) {
  std::map<std::pair<std::string_view, uint32_t>, SectionId> unallocated;
  inputs_.for_each_member(member, [&](SectionId id) {
    InputSection& section = inputs_.sections[id];
    if (!section.is_live()) return;
    section.fate = Fate::duplicate;
    if (!section.is_allocated()) unallocated.try_emplace({section.name, section.size}, id);
  });
  if (unallocated.empty()) return;
  inputs_.for_each_member(kept, [&](SectionId id) {
    const auto found = unallocated.find({inputs_.sections[id].name, inputs_.sections[id].size});
    if (found != unallocated.end()) inputs_.twins[found->second] = id;
  });
}

}  // namespace piggy::link
