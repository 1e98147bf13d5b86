#include "link/input/object.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "compress/compress.h"
#include "compress/zlib.h"
#include "elf/damage.h"
#include "elf/reader.h"
#include "elf/section_table.h"
#include "elf/writer.h"
#include "link/arm/abi/relocations.h"
#include "link/arm/abi/sections.h"
#include "link/input/symbols.h"

namespace piggy::link {
namespace {

using elf::fail_damaged;
using elf::SectionType;
using FileHeader = elf::FileHeader<elf::Little32>;
using SectionHeader = elf::SectionHeader<elf::Little32>;

constexpr std::string_view kLinkonce = ".gnu.linkonce";

FileHeader read_header(ByteView bytes) {
  if (!elf::is_elf(bytes)) throw Error("this is not an ELF object", "build it again for ARM");
  const auto header = bytes.read<FileHeader>(0, "the ELF header");
  if (header.identity.data == elf::kDataBig) {
    throw Unsupported("big-endian objects are not supported",
                      "compile with -mlittle-endian, or link with GNU ld");
  }
  if (header.identity.file_class != elf::kClass32 || header.identity.data != elf::kDataLittle ||
      elf::Machine{header.machine.value()} != elf::Machine::arm) {
    throw Error(fmt::format("this object is not for 32-bit ARM (its ELF machine is {})",
                            header.machine.value()),
                "build it again with the cross compiler");
  }
  switch (elf::FileType{header.type.value()}) {
    case elf::FileType::relocatable: return header;
    case elf::FileType::shared:
      throw Unsupported("shared objects are not supported",
                        "link with -static and the library's .a file, or with GNU ld");
    default:
      throw Error("this is a linked program, not an object",
                  "to use the addresses of its symbols, give it with --just-symbols");
  }
}

class Reader {
 public:
  Reader(InputFile file, ReadMode mode)
      : object_{.file = {std::move(file)}},
        header_(read_header(object_.file.bytes)),
        table_(object_.file.bytes, header_),
        mode_(mode) {}

  Object read() && {
    if (!table_.has_names()) fail_damaged("the ELF header does not describe a section table");
    file().section_at.assign(table_.size(), kNone);
    object_.sections.reserve(table_.size());
    for (uint32_t index = 1; index < table_.size(); ++index) read_section(index);
    check_abi_version(header_.flags);
    read_symbols();
    for (uint32_t index = 1; index < table_.size(); ++index) connect_section(index);
    return std::move(object_);
  }

 private:
  ObjectFile& file() { return object_.file; }

  // kNone if that section is a table.
  SectionId id_at(uint32_t index) {
    table_.at(index);
    return file().section_at[index];
  }

  void read_section(uint32_t index) {
    const SectionHeader& header = table_.at(index);
    const SectionType type{header.type.value()};
    switch (type) {
      case SectionType::symtab:
        file().symbols = table_.entries_of<SymbolEntry>(header);
        file().symbol_names = table_.content_of(table_.at(header.link));
        file().first_global = header.info;
        return;
      case SectionType::symtab_shndx:
        file().extended_indexes = table_.entries_of<Le32>(header);
        return;
      case arm::kAttributesType: file().attributes = table_.content_of(header); return;
      case SectionType::rela:
        if (header.size == 0) return;
        throw Unsupported("relocations with explicit addends (RELA) are not supported",
                          "assemble it with GNU as or clang, or link with GNU ld");
      case SectionType::null:
      case SectionType::strtab:
      case SectionType::rel:
      case SectionType::group: return;
      default: break;
    }

    const SectionId id = file().section_at[index] = object_.sections.size();
    InputSection& section = object_.sections.emplace_back();
    section.name = table_.name_of(header);
    section.content = table_.content_of(header);
    section.type = type;
    section.flags = header.flags;
    section.size = header.size;
    section.alignment = header.alignment;
    section.entry_size = header.entry_size;
    if (is_remark_for_linkers(section) ||
        (!mode_.keeps_debug_information && section.is_debug_information())) {
      section.fate = Fate::dropped;
    } else if ((section.flags & elf::kSectionCompressed) != 0) {
      unpack(section);
    } else if (section.name.starts_with(".zdebug")) {
      unpack_old_style(section);
    }
    if (section.name.starts_with(kLinkonce) && section.is_live() &&
        (section.flags & elf::kSectionGroup) == 0) {
      const size_t dot = section.name.find('.', kLinkonce.size() + 1);
      object_.groups.push_back(
          {section.name.substr(dot == std::string_view::npos ? 0 : dot + 1), id, true});
    }
    section.alignment = std::max(section.alignment, 1U);
    if (!std::has_single_bit(section.alignment)) {
      fail_damaged(fmt::format("the alignment of {} is {}, which is not a power of two",
                               section.name, section.alignment));
    }
  }

  // Notes what it says, and returns whether it ends with this link.
  bool is_remark_for_linkers(const InputSection& section) {
    if (section.name == ".note.GNU-stack") {
      file().stack = section.is_code() ? ObjectFile::Stack::executable : ObjectFile::Stack::plain;
    } else if (section.name.starts_with(".gnu.warning")) {
      file().has_warnings = true;
    } else if (!section.is_excluded()) {
      return false;
    }
    if (section.name.starts_with(".gnu.lto_")) file().intermediate = Intermediate::fat;
    // These hold indexes in a symbol table, which a partial link renumbers.
    return !mode_.is_partial || section.type == SectionType::llvm_address_significance ||
           section.type == SectionType::llvm_call_graph;
  }

  ByteView keep(Bytes bytes) { return object_.buffers.emplace_back(std::move(bytes)).bytes(); }

  void unpack(InputSection& section) {
    constexpr uint32_t kZlib = 1, kZstd = 2;
    struct Header {
      Le32 method, size, alignment;
    };
    within(section.name, [&] {
      const auto header = section.content.read<Header>(0, "the compression header");
      const ByteView stream = section.content.from(sizeof header);
      if (header.method != kZlib && header.method != kZstd) {
        fail_damaged(fmt::format("compression method {} is unknown", header.method.value()));
      }
      const size_t limit = std::min<size_t>(header.size, kMaxUnpackedSize);
      section.content = keep(header.method == kZlib
                                 ? compress::decompress_zlib(stream, header.size)
                                 : compress::decompress(stream, compress::Codec::zstd, limit).data);
      section.alignment = header.alignment;
    });
    section.size = section.content.size();
    section.flags &= ~elf::kSectionCompressed;
  }

  // -gz=zlib-gnu renames .debug_info to .zdebug_info.
  void unpack_old_style(InputSection& section) {
    if (!section.content.has_at(0, "ZLIB")) return;
    const auto size = section.content.read<Be64>(4, "the compression header");
    section.content = keep(compress::decompress_zlib(section.content.from(12), size));
    section.size = section.content.size();
    section.name = keep(ByteView("." + std::string(section.name.substr(2))).copy()).text();
  }

  // Objects that objcopy makes of data have no version, and need none.
  void check_abi_version(uint32_t flags) const {
    constexpr uint32_t kEabi4 = 0x04000000;
    const auto holds_calls = [](const SectionHeader& each) {
      return SectionType{each.type.value()} == SectionType::rel;
    };
    if ((flags & elf::kArmEabiMask) < kEabi4 &&
        std::ranges::any_of(table_.headers(), holds_calls)) {
      throw Error("this object is for the old ARM ABI", "compile it again with -mabi=aapcs");
    }
  }

  void read_symbols() {
    const auto symbols = file().symbols;
    if (symbols.empty()) {
      file().first_global = 0;
      return;
    }
    if (file().first_global == 0 || file().first_global > symbols.size() ||
        !file().symbol_names.text().ends_with('\0')) {
      fail_damaged("the symbol table contradicts itself");
    }
    object_.hashes.reserve(symbols.size() - file().first_global);
    for (uint32_t index = 0; index < symbols.size(); ++index) {
      const SymbolEntry& symbol = symbols[index];
      if (symbol.name >= file().symbol_names.size() || !has_valid_section(index)) {
        fail_damaged(fmt::format("symbol {} has a name or a section that is not there", index));
      }
      file().needs.more_than_piggy_has |= type_of(symbol) == elf::SymbolType::indirect_function;
      if (index < file().first_global) continue;
      const std::string_view name = file().name_of(symbol);
      object_.hashes.push_back(SymbolTable::hash_of(name));
      if (symbol.section == elf::kCommonIndex) check_common(name, symbol);
    }
  }

  bool has_valid_section(uint32_t index) {
    const uint32_t section = file().symbols[index].section;
    if (section == elf::kExtendedIndex) {
      return index < file().extended_indexes.size() &&
             file().extended_indexes[index] < table_.size();
    }
    if (section == elf::kCommonIndex) return index >= file().first_global;
    return section == elf::kAbsoluteIndex ||
           (section < elf::kFirstReservedIndex && section < table_.size());
  }

  void check_common(std::string_view name, const SymbolEntry& symbol) {
    if (name == kSlimMark) file().intermediate = Intermediate::slim;
    if (!std::has_single_bit(symbol.value.value())) {
      fail_damaged(fmt::format("the alignment of {} is not a power of two", name));
    }
  }

  void connect_section(uint32_t index) {
    const SectionHeader& header = table_.at(index);
    const SectionType type{header.type.value()};
    if (type == SectionType::rel) return attach_relocations(header);
    if (type == SectionType::group) return read_group(header);
    const SectionId id = file().section_at[index];
    // A tool that renumbers the symbols, and does not know this table, leaves it without a link.
    if (type == SectionType::llvm_address_significance && header.link != 0) {
      file().significant_addresses = table_.content_of(header);
    }
    if (id != kNone && (type == arm::kIndexType || (header.flags & elf::kSectionLinkOrder) != 0)) {
      object_.sections[id].linked_to = id_at(header.link);
    }
  }

  void attach_relocations(const SectionHeader& header) {
    const SectionId id = id_at(header.info);
    if (id == kNone || !object_.sections[id].records.empty()) {
      fail_damaged(fmt::format("the relocations at offset {:#x} are for no section of their own",
                               header.offset.value()));
    }
    InputSection& section = object_.sections[id];
    section.records = table_.entries_of<RelocationRecord>(header);
    if (!section.is_live()) return;
    for (const RelocationRecord& relocation : section.records) {
      const arm::RelocationType& type = arm::relocation_type(relocation.type());
      if (relocation.symbol() >= file().symbols.size() ||
          !section.content.holds(relocation.offset, type.size)) {
        fail_damaged(fmt::format("the relocation at {}+{:#x} has no such place or symbol",
                                 section.name, relocation.offset.value()));
      }
      file().needs.add(type);
    }
  }

  void read_group(const SectionHeader& header) {
    constexpr uint32_t kComdat = 1;
    const auto words = table_.entries_of<Le32>(header);
    if (words.empty() || header.info >= file().symbols.size()) {
      fail_damaged(fmt::format("the group at offset {:#x} has no name", header.offset.value()));
    }
    SectionId first = kNone;
    for (const uint32_t index : words.subspan(1)) {
      const SectionId id = id_at(index);
      if (id == kNone) continue;
      InputSection& member = object_.sections[id];
      if (member.next_in_group != kNone) {
        fail_damaged(fmt::format("{} is a member of two groups", member.name));
      }
      if (first == kNone) first = id;
      member.next_in_group = id;
      std::swap(member.next_in_group, object_.sections[first].next_in_group);
    }
    if (first == kNone) return;
    if (mode_.is_partial) file().groups.push_back({header.info, words[0], first});
    if ((words[0] & kComdat) == 0) return;
    const SymbolEntry& symbol = file().symbols[header.info];
    const SectionId named = file().section_of(header.info);
    const bool by_section = type_of(symbol) == elf::SymbolType::section && named != kNone;
    object_.groups.push_back(
        {by_section ? object_.sections[named].name : file().name_of(symbol), first});
  }

  Object object_;
  FileHeader header_;
  elf::SectionTable<elf::Little32> table_;
  ReadMode mode_;
};

}  // namespace

Object read_object(InputFile file, ReadMode mode) {
  if (is_bitcode(file.bytes)) {
    Object object{.file = {std::move(file)}};
    object.file.intermediate = Intermediate::bitcode;
    return object;
  }
  Object object = within(to_string(file), [&] { return Reader(std::move(file), mode).read(); });
  // Garbage collection is for objects.
  if (object.file.kind == InputFile::Kind::data && !mode.is_partial)
    object.sections.front().flags |= elf::kSectionRetain;
  return object;
}

bool is_bitcode(ByteView bytes) { return bytes.has_at(0, "BC\xc0\xde"); }

bool looks_compiled(ByteView bytes) {
  constexpr size_t kSample = 64;
  return elf::is_elf(bytes) || is_bitcode(bytes) ||
         bytes.text().substr(0, kSample).find('\0') != std::string_view::npos;
}

}  // namespace piggy::link
