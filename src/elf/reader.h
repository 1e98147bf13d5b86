// An ELF file of any class and byte order, checked and turned into plain values.
// Names and contents are views of the input, which must outlive them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "elf/format.h"

namespace piggy::elf {

struct Segment {
  SegmentType type = SegmentType::null;
  uint32_t flags = 0;
  uint64_t offset = 0;
  uint64_t address = 0;
  uint64_t load_address = 0;
  uint64_t file_size = 0;
  uint64_t memory_size = 0;
};

struct Section {
  std::string_view name;
  SectionType type = SectionType::null;
  uint64_t flags = 0;
  uint64_t address = 0;       // where it runs
  uint64_t load_address = 0;  // where it is stored, according to the segment that holds it
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t link = 0;
  uint32_t info = 0;
  uint64_t alignment = 0;
  ByteView content;  // empty for a section that takes no room in the file

  bool is_allocated() const { return (flags & kSectionAlloc) != 0; }
};

struct Symbol {
  std::string_view name;
  uint64_t value = 0;
  uint64_t size = 0;
  SymbolType type = SymbolType::none;
  Binding binding = Binding::local;
  uint32_t section = kUndefinedIndex;
};

struct File {
  bool is_64_bit = false;
  std::endian order = std::endian::little;
  FileType type = FileType::executable;
  Machine machine = Machine::arm;
  uint32_t flags = 0;
  uint64_t entry = 0;
  std::vector<Segment> segments;
  std::vector<Section> sections;

  // The first section of that name or type; null if there is none.
  const Section* section(std::string_view name) const;
  const Section* section(SectionType wanted) const;
};

inline bool is_elf(ByteView input) { return input.has_at(0, kMagic); }

File read_elf(ByteView input);

// The symbol table in file order, with its null entry. Empty for a stripped file.
std::vector<Symbol> read_symbols(const File& file);

// The value of a defined symbol. A global one wins over locals of the same name.
std::optional<uint64_t> value_of(const std::vector<Symbol>& symbols, std::string_view name);

}  // namespace piggy::elf
