#include "link/output/header_table.h"

#include <fmt/core.h>

#include <cstdlib>

namespace piggy::link {

OutputFile::OutputFile(size_t size)
    : memory_(static_cast<uint8_t*>(std::calloc(size, 1)), std::free), size_(size) {
  if (!memory_) throw std::bad_alloc();
}

void OutputFile::put(size_t offset, ByteView some) const {
  std::copy(some.begin(), some.end(), bytes().subspan(offset).begin());
}

uint32_t HeaderTable::add(const OutputSection& section) {
  headers_.push_back({names_.add(section.name), static_cast<uint32_t>(section.type), section.flags,
                      section.address, section.file_offset, section.size, 0, 0, section.alignment,
                      section.entry_size});
  return headers_.size() - 1;
}

uint32_t HeaderTable::append(std::string_view name, elf::SectionType type, uint64_t count,
                             uint32_t entry_size) {
  const uint32_t alignment = entry_size > 1 ? 4 : 1;
  headers_.push_back({.name = names_.add(name),
                      .type = static_cast<uint32_t>(type),
                      .offset = reserve(count * entry_size, alignment),
                      .size = static_cast<uint32_t>(count * entry_size),
                      .alignment = alignment,
                      .entry_size = entry_size > 1 ? entry_size : 0});
  return headers_.size() - 1;
}

OutputFile HeaderTable::finish(elf::FileHeader<elf::Little32> header) {
  constexpr std::string_view kOwnName = ".shstrtab";
  const uint32_t names =
      append(kOwnName, elf::SectionType::strtab, names_.bytes().size() + kOwnName.size() + 1, 1);
  if (headers_.size() < elf::kFirstReservedIndex) {
    header.names_index = names;
    header.section_count = headers_.size();
  } else if (elf::FileType{header.type.value()} == elf::FileType::relocatable) {
    header.names_index = elf::kExtendedIndex;
    headers_[0].link = names;
    headers_[0].size = headers_.size();
  } else {
    throw Error(fmt::format("{} output sections are over the limit of {}", headers_.size(),
                            elf::kFirstReservedIndex - 1),
                "gather them in the script, with a pattern such as *(.text.*)");
  }
  header.section_table = reserve(headers_.size() * sizeof(Header), 4);
  OutputFile file(end_);
  file.put(0, bytes_of(header));
  file.put(headers_[names].offset, names_.bytes());
  file.put(header.section_table, elf::bytes_of_all(headers_));
  return file;
}

uint32_t HeaderTable::reserve(uint64_t size, uint32_t alignment) {
  const uint64_t offset = align_up(end_, alignment);
  end_ = offset + size;
  if (end_ > UINT32_MAX) throw Error("the output would be over 4 GiB", "strip it, with -S");
  return offset;
}

}  // namespace piggy::link
