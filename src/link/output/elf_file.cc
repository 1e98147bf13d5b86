#include "link/output/elf_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "elf/writer.h"

namespace piggy::link {
namespace {

using elf::SectionType;
using SectionHeader = elf::SectionHeader<elf::Little32>;
using SegmentHeader = elf::SegmentHeader<elf::Little32>;

void put(const OutputFile& file, size_t offset, ByteView bytes) {
  std::copy(bytes.begin(), bytes.end(), file.bytes().subspan(offset).begin());
}

// The section headers, and room in the file for the sections that the layout does not know.
class HeaderTable {
 public:
  explicit HeaderTable(uint32_t end) : end_(end) {}

  void add(const OutputSection& section, uint32_t link) {
    headers_.push_back({names_.add(section.name), static_cast<uint32_t>(section.type),
                        section.flags, section.address, section.file_offset, section.size, link, 0,
                        section.alignment, section.entry_size});
  }

  // Returns its index.
  uint32_t append(std::string_view name, SectionType type, uint64_t count, uint32_t entry_size) {
    const uint32_t alignment = entry_size > 1 ? 4 : 1;
    headers_.push_back({.name = names_.add(name),
                        .type = static_cast<uint32_t>(type),
                        .offset = reserve(count * entry_size, alignment),
                        .size = static_cast<uint32_t>(count * entry_size),
                        .alignment = alignment,
                        .entry_size = entry_size > 1 ? entry_size : 0});
    return headers_.size() - 1;
  }

  SectionHeader& operator[](uint32_t index) { return headers_[index]; }

  // Makes the file, with this table in it and entered in `header`.
  OutputFile finish(elf::FileHeader<elf::Little32>& header) {
    constexpr std::string_view kOwnName = ".shstrtab";
    const uint32_t names =
        append(kOwnName, SectionType::strtab, names_.bytes().size() + kOwnName.size() + 1, 1);
    if (headers_.size() >= elf::kFirstReservedIndex) {
      throw Error(fmt::format("{} output sections are over the limit of {}", headers_.size(),
                              elf::kFirstReservedIndex - 1),
                  "gather them in the script, with a pattern such as *(.text.*)");
    }
    header.names_index = names;
    header.section_count = headers_.size();
    header.section_table = reserve(headers_.size() * sizeof(SectionHeader), 4);
    OutputFile file(end_);
    put(file, headers_[names].offset, names_.bytes());
    put(file, header.section_table, elf::bytes_of_all(headers_));
    return file;
  }

 private:
  uint32_t reserve(uint64_t size, uint32_t alignment) {
    const uint64_t offset = align_up(end_, alignment);
    end_ = offset + size;
    if (end_ > UINT32_MAX) throw Error("the output would be over 4 GiB", "strip it, with -S");
    return offset;
  }

  std::vector<SectionHeader> headers_ = std::vector<SectionHeader>(1);
  elf::StringTable names_;
  uint64_t end_;
};

uint32_t link_of(const OutputSection& output, const Addresses& addresses) {
  for (const SectionId id : output.inputs) {
    const SectionId linked = addresses.inputs().sections[id].linked_to;
    if (linked == kNone) break;
    const OutputId described = addresses.layout().inputs[linked].output;
    if (described != kNone) return described + 1;
  }
  return 0;
}

// Returns the indexes of the new sections.
std::vector<uint32_t> add_relocation_sections(const Addresses& addresses, HeaderTable& table) {
  std::vector<uint32_t> added;
  const auto& sections = addresses.layout().sections;
  for (OutputId id = 0; id < sections.size(); ++id) {
    uint64_t count = 0;
    for (const SectionId input : sections[id].inputs) {
      count += addresses.relocations_of(input).size();
    }
    if (count == 0 || !sections[id].has_content()) continue;
    added.push_back(table.append(".rel" + sections[id].name, SectionType::rel, count,
                                 sizeof(RelocationRecord)));
    table[added.back()].flags = elf::kSectionInfoLink;
    table[added.back()].info = id + 1;
  }
  return added;
}

std::vector<SegmentHeader> headers_of(const std::vector<Segment>& segments) {
  std::vector<SegmentHeader> headers;
  headers.reserve(segments.size());
  for (const Segment& each : segments) {
    headers.push_back({static_cast<uint32_t>(each.type), each.file_offset, each.address,
                       each.load_address, each.file_size, each.memory_size, each.flags,
                       each.alignment});
  }
  return headers;
}

}  // namespace

OutputFile::OutputFile(size_t size)
    : memory_(static_cast<uint8_t*>(std::calloc(size, 1)), std::free), size_(size) {
  if (!memory_) throw std::bad_alloc();
}

OutputFile write_tables(const Addresses& addresses, const std::vector<MadeSymbol>& made,
                        HeaderValues values, const Options& options) {
  const Layout& layout = addresses.layout();
  HeaderTable table(layout.file_size);
  for (const OutputSection& section : layout.sections)
    table.add(section, link_of(section, addresses));
  std::vector<uint32_t> relocations;
  if (options.emit_relocations) relocations = add_relocation_sections(addresses, table);

  std::optional<SymbolTableWriter> symbols;
  uint32_t symtab = 0;
  uint32_t strtab = 0;
  if (options.strip != Strip::all) {
    symbols.emplace(addresses, made, options);
    symtab = table.append(".symtab", SectionType::symtab, symbols->count(), sizeof(SymbolEntry));
    strtab = table.append(".strtab", SectionType::strtab, symbols->names_size(), 1);
    table[symtab].link = strtab;
    table[symtab].info = symbols->first_global();
    for (const uint32_t index : relocations) table[index].link = symtab;
  }

  auto header = elf::arm_file_header(elf::FileType::executable);
  header.entry = values.entry;
  header.flags = values.flags;
  header.segment_table = layout.segments.empty() ? 0 : sizeof header;
  header.segment_entry_size = sizeof(SegmentHeader);
  header.segment_count = layout.segments.size();
  OutputFile file = table.finish(header);
  put(file, 0, bytes_of(header));
  put(file, sizeof header, elf::bytes_of_all(headers_of(layout.segments)));
  if (!symbols) return file;

  symbols->write(&file.bytes()[table[symtab].offset], &file.bytes()[table[strtab].offset]);
  for (const uint32_t index : relocations) {
    put(file, table[index].offset,
        elf::bytes_of_all(symbols->relocations_of(layout.sections[table[index].info - 1])));
  }
  return file;
}

}  // namespace piggy::link
