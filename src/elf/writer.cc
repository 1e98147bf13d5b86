#include "elf/writer.h"

#include <cctype>

#include "base/error.h"

namespace piggy::elf {

FileHeader<Little32> arm_file_header(FileType type) {
  FileHeader<Little32> header{};
  header.identity = {.file_class = kClass32, .data = kDataLittle, .version = 1};
  kMagic.copy(header.identity.magic, kMagic.size());
  header.type = static_cast<uint16_t>(type);
  header.machine = static_cast<uint16_t>(Machine::arm);
  header.version = 1;
  header.flags = kArmEabi5;
  header.header_size = sizeof header;
  header.section_entry_size = sizeof(SectionHeader<Little32>);
  return header;
}

uint32_t StringTable::add(std::string_view text) {
  const uint32_t offset = text_.size();
  text_ += text;
  text_ += '\0';
  return offset;
}

BlobOptions gnu_blob_options(std::string_view path) {
  std::string stem = "_binary_";
  for (const unsigned char letter : path) stem += std::isalnum(letter) != 0 ? letter : '_';
  return {.section = ".data",
          .writable = true,
          .start_symbol = stem + "_start",
          .end_symbol = stem + "_end",
          .size_symbol = stem + "_size"};
}

Bytes object_from_blob(ByteView blob, const BlobOptions& options) {
  constexpr uint16_t kBlobIndex = 1;
  constexpr uint16_t kNamesIndex = 4;
  constexpr uint64_t kRoomForTables = 1 << 24;
  if (blob.size() > UINT32_MAX - kRoomForTables) {
    throw Error("the file is too large for a 32-bit object");
  }

  StringTable names;  // of symbols and sections alike
  std::vector<SymbolEntry<Little32>> symbols(1);
  const auto add_symbol = [&](const std::string& name, uint32_t value, uint16_t section) {
    if (name.empty()) return;
    symbols.push_back(
        {names.add(name), value, 0, symbol_info(Binding::global, SymbolType::none), 0, section});
  };
  add_symbol(options.start_symbol, 0, kBlobIndex);
  add_symbol(options.end_symbol, blob.size(), kBlobIndex);
  add_symbol(options.size_symbol, blob.size(), kAbsoluteIndex);

  FileHeader<Little32> header = arm_file_header(FileType::relocatable);
  Bytes out(sizeof header);
  std::vector<SectionHeader<Little32>> sections(1);
  const auto add_section = [&](uint32_t name, SectionType type, ByteView content) -> auto& {
    pad_to_multiple(out, 4);
    sections.push_back({.name = name,
                        .type = static_cast<uint32_t>(type),
                        .offset = static_cast<uint32_t>(out.size()),
                        .size = static_cast<uint32_t>(content.size()),
                        .alignment = 1});
    append(out, content);
    return sections.back();
  };

  auto& data = add_section(names.add(options.section), SectionType::progbits, blob);
  data.flags = kSectionAlloc | (options.writable ? kSectionWrite : 0) |
               (options.executable ? kSectionExecute : 0);
  data.alignment = options.alignment;
  // Without this note, GNU ld takes the object to need an executable stack.
  add_section(names.add(".note.GNU-stack"), SectionType::progbits, {});
  auto& table = add_section(names.add(".symtab"), SectionType::symtab, bytes_of_all(symbols));
  table.link = kNamesIndex;
  table.info = 1;
  table.alignment = 4;
  table.entry_size = sizeof symbols[0];
  const uint32_t own_name = names.add(".strtab");
  add_section(own_name, SectionType::strtab, names.bytes());

  pad_to_multiple(out, 4);
  header.section_table = out.size();
  header.section_count = sections.size();
  header.names_index = kNamesIndex;
  append(out, bytes_of_all(sections));
  overwrite(out, 0, bytes_of(header));
  return out;
}

}  // namespace piggy::elf
