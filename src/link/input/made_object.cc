#include "link/input/made_object.h"

#include "link/input/symbols.h"

namespace piggy::link {

Object make_object(InputFile file, std::vector<InputSection> sections,
                   const std::vector<NamedSymbol>& locals,
                   const std::vector<NamedSymbol>& globals) {
  Object object{.file = {std::move(file)}, .sections = std::move(sections)};
  object.file.section_at = {kNone};
  for (SectionId id = 0; id < object.sections.size(); ++id) object.file.section_at.push_back(id);

  elf::StringTable names;
  std::vector<SymbolEntry> entries(1);
  for (const auto* symbols : {&locals, &globals}) {
    for (const NamedSymbol& symbol : *symbols)
      entries.emplace_back(symbol.entry).name = names.add(symbol.name);
  }
  for (const NamedSymbol& symbol : globals)
    object.hashes.push_back(SymbolTable::hash_of(symbol.name));
  object.file.first_global = 1 + locals.size();
  object.file.symbols = keep_in(object, entries);
  object.file.symbol_names = object.buffers.emplace_back(names.bytes().copy()).bytes();
  return object;
}

}  // namespace piggy::link
