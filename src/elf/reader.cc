#include "elf/reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "elf/damage.h"
#include "elf/section_table.h"

namespace piggy::elf {
namespace {

// Each section is looked up among the segments, so their number bounds the work.
constexpr size_t kMaxSegments = 4096;

template <class Work>
auto with_layout(const File& file, Work work) {
  const bool little = file.order == std::endian::little;
  if (file.is_64_bit) return little ? work(Little64{}) : work(Big64{});
  return little ? work(Little32{}) : work(Big32{});
}

template <class L>
std::vector<Segment> read_segments(ByteView input, const FileHeader<L>& header) {
  if (header.segment_count > kMaxSegments) {
    throw Error(fmt::format("{} segments are over the limit of {}", header.segment_count.value(),
                            kMaxSegments));
  }
  std::vector<Segment> segments;
  for (const auto& entry :
       read_table<SegmentHeader<L>>(input, header.segment_table, header.segment_count,
                                    header.segment_entry_size, "the segment table")) {
    segments.push_back({.type = SegmentType{entry.type.value()},
                        .flags = entry.flags,
                        .offset = entry.offset,
                        .address = entry.address,
                        .load_address = entry.load_address,
                        .file_size = entry.file_size,
                        .memory_size = entry.memory_size});
  }
  return segments;
}

template <class L>
std::vector<Section> read_sections(ByteView input, const FileHeader<L>& header) {
  const SectionTable<L> table(input, header);
  std::vector<Section> sections;
  for (const auto& entry : table.headers()) {
    sections.push_back({.name = table.has_names() ? table.name_of(entry) : std::string_view(),
                        .type = SectionType{entry.type.value()},
                        .flags = entry.flags,
                        .address = entry.address,
                        .load_address = entry.address,
                        .offset = entry.offset,
                        .size = entry.size,
                        .link = entry.link,
                        .info = entry.info,
                        .alignment = entry.alignment,
                        .content = table.content_of(entry)});
  }
  return sections;
}

bool lies_within(uint64_t start, uint64_t size, uint64_t outer_start, uint64_t outer_size) {
  return start >= outer_start && size <= outer_size && start - outer_start <= outer_size - size;
}

// Overlays share their addresses, so only the place in the file tells their segments apart.
uint64_t load_address_of(const Section& section, const std::vector<Segment>& segments) {
  const SegmentType type = (section.flags & kSectionTls) ? SegmentType::tls : SegmentType::load;
  for (const Segment& segment : segments) {
    if (segment.type != type ||
        !lies_within(section.address, section.size, segment.address, segment.memory_size)) {
      continue;
    }
    if (section.type == SectionType::nobits) {
      return segment.load_address + (section.address - segment.address);
    }
    if (lies_within(section.offset, section.size, segment.offset, segment.file_size)) {
      return segment.load_address + (section.offset - segment.offset);
    }
  }
  return section.address;
}

// Some linkers leave every load address at zero. Several segments cannot all mean that.
bool has_load_addresses(const std::vector<Segment>& segments) {
  size_t loads = 0;
  for (const Segment& segment : segments) {
    if (segment.load_address != 0) return true;
    if (segment.type == SegmentType::load && segment.memory_size != 0) ++loads;
  }
  return loads == 1;
}

template <class L>
std::vector<Symbol> read_symbol_table(const File& file, const Section& table) {
  if (table.link >= file.sections.size()) fail_no_section(table.link, file.sections.size());
  const ByteView names = file.sections[table.link].content;
  const Section* extended = file.section(SectionType::symtab_shndx);
  const size_t count = table.content.size() / sizeof(SymbolEntry<L>);
  std::vector<Symbol> symbols;
  symbols.reserve(count);
  for (const auto& entry : table.content.table<SymbolEntry<L>>(0, count, "the symbol table")) {
    uint32_t section = entry.section;
    if (section == kExtendedIndex && extended != nullptr) {
      section = extended->content.read<typename L::Word>(4 * symbols.size(), "a symbol's section");
    }
    symbols.push_back({.name = names.c_string(entry.name, "a symbol's name"),
                       .value = entry.value,
                       .size = entry.size,
                       .type = static_cast<SymbolType>(entry.info & 0xf),
                       .binding = static_cast<Binding>(entry.info >> 4),
                       .section = section});
  }
  return symbols;
}

}  // namespace

const Section* File::section(std::string_view name) const {
  const auto found = std::find_if(sections.begin(), sections.end(),
                                  [&](const Section& each) { return each.name == name; });
  return found == sections.end() ? nullptr : &*found;
}

const Section* File::section(SectionType wanted) const {
  const auto found = std::find_if(sections.begin(), sections.end(),
                                  [&](const Section& each) { return each.type == wanted; });
  return found == sections.end() ? nullptr : &*found;
}

File read_elf(ByteView input) {
  if (!is_elf(input)) throw Error("this is not an ELF file", "give the linker's output");
  const auto identity = input.read<Identity>(0, "the ELF header");
  if (identity.file_class != kClass32 && identity.file_class != kClass64) {
    fail_damaged(fmt::format("the ELF class at offset 0x4 is {}, not 1 or 2", identity.file_class));
  }
  if (identity.data != kDataLittle && identity.data != kDataBig) {
    fail_damaged(fmt::format("the byte order at offset 0x5 is {}, not 1 or 2", identity.data));
  }

  File file{.is_64_bit = identity.file_class == kClass64,
            .order = identity.data == kDataLittle ? std::endian::little : std::endian::big};
  with_layout(file, [&](auto layout) {
    const auto header = input.read<FileHeader<decltype(layout)>>(0, "the ELF header");
    file.type = FileType{header.type.value()};
    file.machine = Machine{header.machine.value()};
    file.flags = header.flags;
    file.entry = header.entry;
    file.segments = read_segments(input, header);
    file.sections = read_sections(input, header);
  });
  if (has_load_addresses(file.segments)) {
    for (Section& section : file.sections) {
      if (section.is_allocated()) section.load_address = load_address_of(section, file.segments);
    }
  }
  return file;
}

std::vector<Symbol> read_symbols(const File& file) {
  const Section* table = file.section(SectionType::symtab);
  if (table == nullptr) return {};
  return with_layout(
      file, [&](auto layout) { return read_symbol_table<decltype(layout)>(file, *table); });
}

std::optional<uint64_t> value_of(const std::vector<Symbol>& symbols, std::string_view name) {
  // The globals come last.
  const auto found = std::find_if(symbols.rbegin(), symbols.rend(), [&](const Symbol& each) {
    return each.section != kUndefinedIndex && each.name == name;
  });
  if (found == symbols.rend()) return std::nullopt;
  return found->value;
}

}  // namespace piggy::elf
