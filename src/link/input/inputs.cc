#include "link/input/inputs.h"

#include <fmt/core.h>

#include <algorithm>

#include "link/input/symbols.h"

namespace piggy::link {

bool InputSection::is_debug_information() const {
  constexpr std::string_view kPrefixes[] = {
      ".debug", ".zdebug", ".gnu.debuglto_.debug_", ".gnu.linkonce.wi.", ".line", ".stab"};
  return !is_allocated() &&
         (name == ".gdb_index" || std::ranges::any_of(kPrefixes, [&](std::string_view prefix) {
            return name.starts_with(prefix);
          }));
}

void Inputs::apply(Edits edits) {
  for (const InputSection& section : edits.added) add(section);
  for (Edits::Rewrite& rewrite : edits.rewrites) {
    InputSection& section = sections[rewrite.section];
    section.size = rewrite.content.size();
    section.content = buffers.emplace_back(std::move(rewrite.content)).bytes();
    if (relocations_of(section).empty() && rewrite.relocations.empty()) continue;
    section.rewrite = rewritten.size();
    rewritten.push_back(std::move(rewrite.relocations));
  }
  for (const SectionId id : edits.emptied) {
    InputSection& section = sections[id];
    section.size = 0;
    section.content = {};
    section.records = {};
    section.rewrite = kNone;
  }
  for (const auto& [id, size] : edits.sizes) sections[id].size = size;
  for (const auto& [id, fate] : edits.fates) sections[id].fate = fate;
  for (const auto& [id, kept] : edits.folds) {
    while (folded_into.size() <= id) folded_into.push_back(folded_into.size());
    folded_into[id] = kept;
    sections[id].fate = Fate::folded;
  }
}

std::string to_string(const InputFile& file) {
  return file.archive.empty() ? file.name : fmt::format("{}({})", file.archive, file.name);
}

std::string describe(const Inputs& inputs, SectionId section) {
  const InputSection& input = inputs.sections[section];
  return fmt::format("{}:({})", to_string(inputs.files[input.file]), input.name);
}

std::string describe(const Inputs& inputs, SectionId section, uint32_t offset) {
  const InputSection& input = inputs.sections[section];
  const ObjectFile& file = inputs.files[input.file];
  std::string text = fmt::format("{}:({}+{:#x})", to_string(file), input.name, offset);
  // Globals come last, and make the better names.
  for (uint32_t index = file.symbols.size(); index-- > 1;) {
    const SymbolEntry& symbol = file.symbols[index];
    if (file.section_of(index) == section && offset - value_of(symbol) < symbol.size) {
      return fmt::format("{} in {}", text, demangled(file.name_of(symbol)));
    }
  }
  return text;
}

}  // namespace piggy::link
