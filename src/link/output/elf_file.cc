#include "link/output/elf_file.h"

#include <algorithm>

#include "link/output/symbol_table_writer.h"

namespace piggy::link {
namespace {

using elf::SectionType;
using SegmentHeader = elf::SegmentHeader<elf::Little32>;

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

// As with GNU ld, a program that may move says so only if it is linked for address 0.
elf::FileType file_type(const Layout& layout, const Options& options) {
  if (options.relocatable) return elf::FileType::relocatable;
  const bool starts_at_zero = std::ranges::any_of(layout.segments, [](const Segment& each) {
    return each.type == elf::SegmentType::load && each.address == 0;
  });
  return options.position_independent && starts_at_zero ? elf::FileType::shared
                                                        : elf::FileType::executable;
}

// The headers of the groups come first, then the layout's, then those of the other tables.
class TableWriter {
 public:
  TableWriter(const Addresses& addresses, const std::vector<MadeSymbol>& made,
              const Options& options)
      : addresses_(addresses),
        layout_(addresses.layout()),
        options_(options),
        groups_(find_groups(addresses)),
        table_(layout_.file_size),
        relocation_tables_(layout_.sections.size()) {
    for (const OutputGroup& group : groups_) {
      const size_t tables = std::ranges::count_if(
          group.members, [&](OutputId id) { return relocation_count(id) != 0; });
      table_.append(".group", SectionType::group, 1 + group.members.size() + tables, sizeof(Le32));
    }
    for (const OutputSection& section : layout_.sections) table_.add(section);
    if (options.emit_relocations || options.relocatable) add_relocation_tables();
    if (options.strip != Strip::all)
      add_symbol_table(symbols_.emplace(addresses, made, groups_, options));
    for (OutputId id = 0; id < layout_.sections.size(); ++id) link_section(id);
  }

  OutputFile write(HeaderValues values) {
    auto header = elf::arm_file_header(file_type(layout_, options_));
    header.entry = values.entry;
    header.flags = values.flags;
    header.segment_table = layout_.segments.empty() ? 0 : sizeof header;
    header.segment_entry_size = options_.relocatable ? 0 : sizeof(SegmentHeader);
    header.segment_count = layout_.segments.size();
    if (options_.relocatable) pass_on_flags(header);
    if (symbols_) link_groups(*symbols_);
    OutputFile file = table_.finish(header);
    file.put(sizeof header, elf::bytes_of_all(headers_of(layout_.segments)));
    if (!symbols_) return file;

    const auto place_of = [&](uint32_t index) {
      return file.bytes().data() + table_[index].offset;
    };
    symbols_->write(place_of(symtab_), place_of(strtab_), place_of(extended_));
    for (OutputId id = 0; id < layout_.sections.size(); ++id) {
      if (relocation_tables_[id] == 0) continue;
      file.put(table_[relocation_tables_[id]].offset,
               elf::bytes_of_all(symbols_->relocations_of(layout_.sections[id])));
    }
    for (uint32_t group = 0; group < groups_.size(); ++group) {
      file.put(table_[group + 1].offset, elf::bytes_of_all(words_of(groups_[group])));
    }
    return file;
  }

 private:
  uint32_t index_of(OutputId id) const { return 1 + groups_.size() + id; }

  uint64_t relocation_count(OutputId id) const {
    uint64_t count = 0;
    for (const SectionId input : layout_.sections[id].inputs)
      count += addresses_.relocations_of(input).size();
    return layout_.sections[id].has_content() ? count : 0;
  }

  void add_relocation_tables() {
    for (OutputId id = 0; id < layout_.sections.size(); ++id) {
      const uint64_t count = relocation_count(id);
      if (count == 0) continue;
      const uint32_t index = table_.append(".rel" + layout_.sections[id].name, SectionType::rel,
                                           count, sizeof(RelocationRecord));
      relocation_tables_[id] = index;
      table_[index].flags = elf::kSectionInfoLink;
      table_[index].info = index_of(id);
    }
  }

  void add_symbol_table(const SymbolTableWriter& symbols) {
    symtab_ = table_.append(".symtab", SectionType::symtab, symbols.count(), sizeof(SymbolEntry));
    if (index_of(layout_.sections.size()) > elf::kFirstReservedIndex) {
      extended_ =
          table_.append(".symtab_shndx", SectionType::symtab_shndx, symbols.count(), sizeof(Le32));
      table_[extended_].link = symtab_;
    }
    strtab_ = table_.append(".strtab", SectionType::strtab, symbols.names_size(), 1);
    table_[symtab_].link = strtab_;
    table_[symtab_].info = symbols.first_global();
  }

  uint32_t first_of(SectionType type, uint32_t otherwise = 0) const {
    const auto found = std::ranges::find(layout_.sections, type, &OutputSection::type);
    return found == layout_.sections.end() ? otherwise : index_of(found - layout_.sections.begin());
  }

  uint32_t described_by(const OutputSection& output) const {
    for (const SectionId id : output.inputs) {
      const SectionId linked = addresses_.inputs().sections[id].linked_to;
      if (linked == kNone) break;
      if (const OutputId described = layout_.inputs[linked].output; described != kNone)
        return index_of(described);
    }
    return 0;
  }

  void link_section(OutputId id) {
    HeaderTable::Header& header = table_[index_of(id)];
    switch (layout_.sections[id].type) {
      case SectionType::dynsym: header.info = 1; [[fallthrough]];
      case SectionType::dynamic: header.link = first_of(SectionType::strtab); break;
      case SectionType::hash: header.link = first_of(SectionType::dynsym); break;
      case SectionType::rel: header.link = first_of(SectionType::dynsym, symtab_); break;
      default: header.link = described_by(layout_.sections[id]);
    }
    if (relocation_tables_[id] != 0) table_[relocation_tables_[id]].link = symtab_;
  }

  void add_flags(uint32_t index, uint32_t flags) {
    table_[index].flags = table_[index].flags | flags;
  }

  // These mean something only to a linker. GNU ld heeds its own only in a file that says it is
  // GNU's.
  void pass_on_flags(elf::FileHeader<elf::Little32>& header) {
    constexpr uint8_t kGnuAbi = 3;
    const Inputs& inputs = addresses_.inputs();
    for (OutputId id = 0; id < layout_.sections.size(); ++id) {
      uint32_t any = 0;
      uint32_t all = layout_.sections[id].inputs.empty() ? 0 : elf::kSectionExclude;
      for (const SectionId input : layout_.sections[id].inputs) {
        any |= inputs.sections[input].flags & elf::kSectionRetain;
        all &= inputs.sections[input].flags;
      }
      add_flags(index_of(id), any | all);
      if (any != 0) header.identity.os_abi = kGnuAbi;
    }
    for (const ObjectFile& file : inputs.files) {
      if (file.needs.more_than_piggy_has) header.identity.os_abi = kGnuAbi;
    }
  }

  std::vector<Le32> words_of(const OutputGroup& group) const {
    std::vector<Le32> words = {group.flags};
    for (const OutputId id : group.members) {
      words.emplace_back(index_of(id));
      if (relocation_tables_[id] != 0) words.emplace_back(relocation_tables_[id]);
    }
    return words;
  }

  void link_groups(const SymbolTableWriter& symbols) {
    for (uint32_t group = 0; group < groups_.size(); ++group) {
      table_[group + 1].link = symtab_;
      table_[group + 1].info = symbols.signature_of(group);
      const std::vector<Le32> words = words_of(groups_[group]);
      for (const uint32_t index : std::span(words).subspan(1)) add_flags(index, elf::kSectionGroup);
    }
  }

  const Addresses& addresses_;
  const Layout& layout_;
  const Options& options_;
  const std::vector<OutputGroup> groups_;
  HeaderTable table_;
  std::optional<SymbolTableWriter> symbols_;
  // Indexes of headers; 0 for none.
  std::vector<uint32_t> relocation_tables_;  // by OutputId
  uint32_t symtab_ = 0;
  uint32_t extended_ = 0;
  uint32_t strtab_ = 0;
};

}  // namespace

OutputFile write_tables(const Addresses& addresses, const std::vector<MadeSymbol>& made,
                        HeaderValues values, const Options& options) {
  return TableWriter(addresses, made, options).write(values);
}

}  // namespace piggy::link
