#include "elf/writer.h"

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

}  // namespace piggy::elf
