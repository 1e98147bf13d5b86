#include "link/output/import_library.h"

#include <algorithm>

#include "link/output/header_table.h"

namespace piggy::link {
namespace {

bool is_imported(const Symbol& symbol, const SymbolTable& symbols, const Options& options) {
  if (symbol.definition != Definition::section && symbol.definition != Definition::absolute)
    return false;
  if (!options.imports_only_gateways) return symbol.visibility == elf::Visibility::normal;
  const SymbolId code =
      symbols.find(std::string(arm::kSecureEntryPrefix) + std::string(symbol.name));
  return code != kNone && symbols[code].definition == Definition::section;
}

}  // namespace

Bytes import_library(const Addresses& addresses, const Options& options) {
  const SymbolTable& symbols = addresses.symbols();
  elf::StringTable names;
  std::vector<SymbolEntry> entries(1);
  for (SymbolId id = 0; id < symbols.size(); ++id) {
    const Symbol& symbol = symbols[id];
    const Target target = addresses.of_global(id);
    if (!is_imported(symbol, symbols, options) || target.status != Target::Status::present)
      continue;
    entries.push_back({.name = names.add(symbol.name),
                       .value = target.value(),
                       .size = symbol.size,
                       .info = elf::symbol_info(
                           symbol.weak ? elf::Binding::weak : elf::Binding::global, symbol.type),
                       .section = elf::kAbsoluteIndex});
  }

  auto header = elf::arm_file_header(elf::FileType::relocatable);
  HeaderTable table(sizeof header);
  const uint32_t symtab =
      table.append(".symtab", elf::SectionType::symtab, entries.size(), sizeof(SymbolEntry));
  const uint32_t strtab =
      table.append(".strtab", elf::SectionType::strtab, names.bytes().size(), 1);
  table[symtab].link = strtab;
  table[symtab].info = 1;
  const OutputFile file = table.finish(header);
  file.put(table[symtab].offset, elf::bytes_of_all(entries));
  file.put(table[strtab].offset, names.bytes());
  return file.content().bytes().copy();
}

}  // namespace piggy::link
