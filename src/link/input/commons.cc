#include "link/input/commons.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace piggy::link {
namespace {

int64_t rank_of(uint32_t alignment, SortCommon order) {
  if (order == SortCommon::no) return 0;
  return order == SortCommon::ascending ? std::min(alignment, 32U)
                                        : -int64_t{std::min(alignment, 16U)};
}

}  // namespace

void allocate_commons(SortCommon order, Inputs& inputs, SymbolTable& symbols) {
  std::vector<SymbolId> commons;
  for (SymbolId id = symbols.size(); id-- > 0;) {
    if (symbols[id].definition == Definition::common) commons.push_back(id);
  }
  std::ranges::stable_sort(commons, {}, [&](SymbolId id) {
    return std::pair(rank_of(symbols[id].value, order),
                     bucket_of(symbols[id].name, symbols.size()));
  });

  std::unordered_map<FileId, SectionId> rooms;
  for (const SymbolId id : commons) {
    Symbol& symbol = symbols[id];
    const auto [room, is_new] = rooms.try_emplace(symbol.file);
    if (is_new) {
      room->second = inputs.add({.name = "COMMON",
                                 .file = symbol.file,
                                 .type = elf::SectionType::nobits,
                                 .flags = elf::kSectionAlloc | elf::kSectionWrite});
    }
    InputSection& section = inputs.sections[room->second];
    const uint64_t offset = align_up(section.size, symbol.value);
    if (offset + symbol.size > UINT32_MAX) {
      throw Error(fmt::format("{}: the common symbols do not fit in 4 GiB",
                              to_string(inputs.files[symbol.file])));
    }
    section.alignment = std::max(section.alignment, symbol.value);
    section.size = offset + symbol.size;
    symbol.definition = Definition::section;
    symbol.section = room->second;
    symbol.value = offset;
    symbol.type = elf::SymbolType::object;
  }
}

}  // namespace piggy::link
