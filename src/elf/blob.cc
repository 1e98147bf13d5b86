#include "elf/blob.h"

#include <cctype>

#include "base/error.h"

namespace piggy::elf {
namespace {

enum Index : uint16_t { kBlob = 1, kSymbols, kSymbolNames, kSectionNames, kSectionCount };

constexpr uint8_t kOsAbiArm = 97;

uint32_t add_name(std::string& table, std::string_view name) {
  table += name;
  table += '\0';
  return table.size() - name.size() - 1;
}

template <class L>
Bytes write(const BlobObject& object, ByteView blob) {
  constexpr size_t kWord = sizeof(typename L::Address);
  Bytes symbols(sizeof(SymbolEntry<L>));
  std::string symbol_names(1, '\0');
  const auto add_symbol = [&](const std::string& name, uint64_t value, uint16_t section) {
    SymbolEntry<L> symbol{};
    symbol.name = add_name(symbol_names, name);
    symbol.value = value;
    symbol.info = static_cast<uint8_t>(Binding::global) << 4;
    symbol.section = section;
    append(symbols, bytes_of(symbol));
  };
  add_symbol(object.start_symbol, 0, kBlob);
  add_symbol(object.end_symbol, blob.size(), kBlob);
  if (!object.size_symbol.empty()) add_symbol(object.size_symbol, blob.size(), kAbsoluteIndex);

  SectionHeader<L> sections[kSectionCount] = {};
  std::string names(1, '\0');
  sections[kSymbols].name = add_name(names, ".symtab");
  sections[kSymbolNames].name = add_name(names, ".strtab");
  sections[kSectionNames].name = add_name(names, ".shstrtab");
  sections[kBlob].name = add_name(names, object.section);

  Bytes file(sizeof(FileHeader<L>));
  const auto add_section = [&](Index index, SectionType type, uint32_t alignment,
                               ByteView content) {
    pad_to_multiple(file, alignment);
    sections[index].type = static_cast<uint32_t>(type);
    sections[index].offset = file.size();
    sections[index].size = content.size();
    sections[index].alignment = alignment;
    append(file, content);
  };
  file.reserve(object.alignment + blob.size() + symbol_names.size() + names.size() + 1024);
  add_section(kBlob, SectionType::progbits, object.alignment, blob);
  add_section(kSymbols, SectionType::symtab, kWord, symbols);
  add_section(kSymbolNames, SectionType::strtab, 1, ByteView(symbol_names));
  add_section(kSectionNames, SectionType::strtab, 1, ByteView(names));
  sections[kBlob].flags = object.flags;
  sections[kSymbols].link = kSymbolNames;
  sections[kSymbols].info = 1;  // the first global symbol
  sections[kSymbols].entry_size = sizeof(SymbolEntry<L>);
  pad_to_multiple(file, kWord);

  FileHeader<L> header{.identity = {.file_class = L::kWide ? kClass64 : kClass32,
                                    .data = kDataLittle,
                                    .version = 1,
                                    .os_abi = L::kWide ? uint8_t{0} : kOsAbiArm},
                       .type = static_cast<uint16_t>(FileType::relocatable),
                       .machine = static_cast<uint16_t>(object.machine),
                       .version = 1,
                       .header_size = sizeof header,
                       .section_entry_size = sizeof sections[0],
                       .section_count = kSectionCount,
                       .names_index = kSectionNames};
  kMagic.copy(header.identity.magic, kMagic.size());
  header.section_table = file.size();
  overwrite(file, 0, bytes_of(header));
  append(file, bytes_of(sections));
  if (!L::kWide && file.size() > UINT32_MAX) throw Error("a 32-bit object cannot hold 4 GiB");
  return file;
}

}  // namespace

BlobObject gnu_blob_object(const std::string& path, Machine machine) {
  std::string stem = "_binary_";
  for (const unsigned char letter : path) stem += std::isalnum(letter) != 0 ? letter : '_';
  return {machine,       ".data",       kSectionAlloc | kSectionWrite, 1, stem + "_start",
          stem + "_end", stem + "_size"};
}

Bytes write_object(const BlobObject& object, ByteView blob) {
  return object.machine == Machine::aarch64 ? write<Little64>(object, blob)
                                            : write<Little32>(object, blob);
}

}  // namespace piggy::elf
