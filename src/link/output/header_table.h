// An ELF file as it is put together: its section headers, and its bytes.
#pragma once

#include <memory>
#include <span>

#include "base/file.h"
#include "elf/writer.h"
#include "link/layout/layout.h"

namespace piggy::link {

// Starts as zeros, whose pages cost nothing until some thread writes them.
class OutputFile {
 public:
  explicit OutputFile(size_t size);

  std::span<uint8_t> bytes() const { return {memory_.get(), size_}; }
  FileContent content() const { return {memory_, {memory_.get(), size_}}; }
  void put(size_t offset, ByteView some) const;

 private:
  std::shared_ptr<uint8_t> memory_;
  size_t size_;
};

// The section headers, and room in the file for the sections that the layout does not know.
class HeaderTable {
 public:
  using Header = elf::SectionHeader<elf::Little32>;

  explicit HeaderTable(uint32_t end) : end_(end) {}

  // These return its index.
  uint32_t add(const OutputSection& section);
  uint32_t append(std::string_view name, elf::SectionType type, uint64_t count,
                  uint32_t entry_size);

  Header& operator[](uint32_t index) { return headers_[index]; }

  // Makes the file, with this table and `header` in it.
  OutputFile finish(elf::FileHeader<elf::Little32> header);

 private:
  uint32_t reserve(uint64_t size, uint32_t alignment);

  std::vector<Header> headers_ = std::vector<Header>(1);
  elf::StringTable names_;
  uint64_t end_;
};

}  // namespace piggy::link
