// ELF as it lies in a file, for readers and writers alike.
//
// There are four layouts: 32 or 64 bits, in either byte order. Each struct is a template over the
// layout, and is made of endian integers, so a table can be viewed in place at any alignment.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "base/endian.h"

namespace piggy::elf {

constexpr std::string_view kMagic = "\177ELF";
constexpr uint8_t kClass32 = 1;
constexpr uint8_t kClass64 = 2;
constexpr uint8_t kDataLittle = 1;
constexpr uint8_t kDataBig = 2;

enum class FileType : uint16_t { relocatable = 1, executable = 2, shared = 3, core = 4 };
enum class Machine : uint16_t { arm = 40, aarch64 = 183 };
enum class SegmentType : uint32_t {
  null = 0,
  load = 1,
  dynamic = 2,
  interpreter = 3,
  note = 4,
  program_headers = 6,
  tls = 7,
  gnu_stack = 0x6474e551,
  arm_exidx = 0x70000001,
};
enum class SectionType : uint32_t {
  null = 0,
  progbits = 1,
  symtab = 2,
  strtab = 3,
  rela = 4,
  hash = 5,
  dynamic = 6,
  note = 7,
  nobits = 8,
  rel = 9,
  dynsym = 11,
  init_array = 14,
  fini_array = 15,
  preinit_array = 16,
  group = 17,
  symtab_shndx = 18,
  llvm_address_significance = 0x6fff4c03,
  llvm_call_graph = 0x6fff4c09,
  arm_exidx = 0x70000001,
  arm_attributes = 0x70000003,
};
enum class SymbolType : uint8_t {
  none = 0,
  object = 1,
  function = 2,
  section = 3,
  file = 4,
  common = 5,
  tls = 6,
  indirect_function = 10,
};
enum class Visibility : uint8_t { normal = 0, internal = 1, hidden = 2, protected_ = 3 };
enum class Binding : uint8_t { local = 0, global = 1, weak = 2 };

constexpr uint64_t kSectionWrite = 0x1;
constexpr uint64_t kSectionAlloc = 0x2;
constexpr uint64_t kSectionExecute = 0x4;
constexpr uint64_t kSectionMerge = 0x10;
constexpr uint64_t kSectionStrings = 0x20;
constexpr uint64_t kSectionInfoLink = 0x40;
constexpr uint64_t kSectionLinkOrder = 0x80;
constexpr uint64_t kSectionGroup = 0x200;
constexpr uint64_t kSectionTls = 0x400;
constexpr uint64_t kSectionCompressed = 0x800;
constexpr uint64_t kSectionRetain = 0x200000;
constexpr uint64_t kSectionPureCode = 0x20000000;  // ARM: may be executed but not read
constexpr uint64_t kSectionExclude = 0x80000000;

constexpr uint32_t kSegmentExecute = 0x1;
constexpr uint32_t kSegmentWrite = 0x2;
constexpr uint32_t kSegmentRead = 0x4;

constexpr uint16_t kUndefinedIndex = 0;
constexpr uint16_t kFirstReservedIndex = 0xff00;
constexpr uint16_t kAbsoluteIndex = 0xfff1;
constexpr uint16_t kCommonIndex = 0xfff2;
// The true index or count does not fit 16 bits, and is kept elsewhere.
constexpr uint16_t kExtendedIndex = 0xffff;

template <bool kIsWide, std::endian kOrder>
struct Layout {
  static constexpr bool kWide = kIsWide;
  using Half = Ordered<uint16_t, kOrder>;
  using Word = Ordered<uint32_t, kOrder>;
  using Address = Ordered<std::conditional_t<kIsWide, uint64_t, uint32_t>, kOrder>;
};

using Little32 = Layout<false, std::endian::little>;
using Big32 = Layout<false, std::endian::big>;
using Little64 = Layout<true, std::endian::little>;
using Big64 = Layout<true, std::endian::big>;

struct Identity {
  char magic[4];
  uint8_t file_class;
  uint8_t data;
  uint8_t version;
  uint8_t os_abi;
  uint8_t padding[8];
};

template <class L>
struct FileHeader {
  Identity identity;
  typename L::Half type, machine;
  typename L::Word version;
  typename L::Address entry, segment_table, section_table;
  typename L::Word flags;
  typename L::Half header_size, segment_entry_size, segment_count;
  typename L::Half section_entry_size, section_count, names_index;
};

template <class L>
struct SectionHeader {
  typename L::Word name, type;
  typename L::Address flags, address, offset, size;
  typename L::Word link, info;
  typename L::Address alignment, entry_size;
};

// The 64-bit layouts reorder the fields of these two, to keep them aligned.
template <class L, bool = L::kWide>
struct SegmentHeader {
  typename L::Word type, offset, address, load_address, file_size, memory_size, flags, alignment;
};

template <class L>
struct SegmentHeader<L, true> {
  typename L::Word type, flags;
  typename L::Address offset, address, load_address, file_size, memory_size, alignment;
};

template <class L, bool = L::kWide>
struct SymbolEntry {
  typename L::Word name, value, size;
  uint8_t info, other;
  typename L::Half section;
};

template <class L>
struct SymbolEntry<L, true> {
  typename L::Word name;
  uint8_t info, other;
  typename L::Half section;
  typename L::Address value, size;
};

// With its addend in the place that it changes. Only the 32-bit layouts are described.
template <class L>
struct RelocationEntry {
  static_assert(!L::kWide);
  typename L::Word offset, info;

  uint32_t symbol() const { return info >> 8; }
  uint8_t type() const { return info & 0xff; }
};

static_assert(sizeof(FileHeader<Little32>) == 52 && sizeof(FileHeader<Big64>) == 64);
static_assert(sizeof(SectionHeader<Little32>) == 40 && sizeof(SectionHeader<Big64>) == 64);
static_assert(sizeof(SegmentHeader<Little32>) == 32 && sizeof(SegmentHeader<Big64>) == 56);
static_assert(sizeof(SymbolEntry<Little32>) == 16 && sizeof(SymbolEntry<Big64>) == 24);

}  // namespace piggy::elf
