// The object files of a link and their sections. Names and contents are views of the mapped files.
//
// What the linker makes itself (veneers, the GOT, the build id, room for common symbols) is an
// InputSection too, and is matched and placed like any other.
//
// Once the inputs are loaded, a pass only reads them. What it wants changed it returns as Edits.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/file.h"
#include "elf/format.h"
#include "link/arm/abi/symbols.h"
#include "link/input/relocation.h"

namespace piggy::link {

using SymbolEntry = elf::SymbolEntry<elf::Little32>;

enum class Fate : uint8_t {
  live,
  duplicate,  // an earlier file has the same COMDAT group
  discarded,  // by the script
  collected,  // by --gc-sections
  folded,     // by --icf, into a section that does the same
  dropped,    // not for the output: stripped, merged away, or a mere marker
};

struct InputSection {
  std::string_view name;  // "COMMON" for a file's common symbols
  // Empty for NOBITS, and for a section that the linker makes.
  ByteView content = {};
  // Read them with Inputs::relocations_of. Those of a section that is dropped as its file is read
  // are not checked.
  std::span<const RelocationRecord> records = {};
  FileId file = kNone;
  elf::SectionType type = elf::SectionType::progbits;
  uint32_t flags = 0;
  // In the output. Merging and the editing of unwind tables change it.
  uint32_t size = 0;
  uint32_t alignment = 1;  // a power of two
  uint32_t entry_size = 0;
  SectionId linked_to = kNone;      // with SHF_LINK_ORDER, the section that this one describes
  SectionId next_in_group = kNone;  // a ring through the members of a section group
  uint32_t rewrite = kNone;         // in Inputs::rewritten, which then stands for the records
  Fate fate = Fate::live;

  bool is_live() const { return fate == Fate::live; }
  bool is_allocated() const { return (flags & elf::kSectionAlloc) != 0; }
  bool is_writable() const { return (flags & elf::kSectionWrite) != 0; }
  bool is_code() const { return (flags & elf::kSectionExecute) != 0; }
  bool is_thread_local() const { return (flags & elf::kSectionTls) != 0; }
  bool is_excluded() const { return (flags & elf::kSectionExclude) != 0; }
  bool has_content() const { return type != elf::SectionType::nobits; }
  bool is_debug_information() const;
};

inline elf::SymbolType type_of(const SymbolEntry& symbol) {
  return static_cast<elf::SymbolType>(symbol.info & 0xf);
}
inline elf::Binding binding_of(const SymbolEntry& symbol) {
  return static_cast<elf::Binding>(symbol.info >> 4);
}
inline bool is_thumb(const SymbolEntry& symbol) {
  return arm::has_thumb_bit(type_of(symbol), symbol.value);
}
inline uint32_t value_of(const SymbolEntry& symbol) {
  return symbol.value - (is_thumb(symbol) ? 1 : 0);
}

// Whether an object holds a compiler's intermediate code, for link-time optimisation.
enum class Intermediate : uint8_t {
  none,
  fat,  // beside its machine code
  slim,
  bitcode,  // LLVM's, which is no ELF file
};

struct SectionGroup {
  uint32_t signature = 0;    // the index of a symbol of its file
  uint32_t flags = 0;        // the first word of its table
  SectionId member = kNone;  // the others are on its ring
};

// What an input is, before it is read.
struct InputFile {
  enum class Kind : uint8_t {
    object,
    data,       // after -b binary
    addresses,  // --just-symbols
    stand_in,   // intermediate code, of which the link has only the symbols so far
    optimised,  // what the compiler has made of such code
  };

  std::string name;     // the path as it was given, or the name of the member
  std::string archive;  // the path of the archive that holds it, if one does
  FileContent content;
  ByteView bytes;  // within the content, which may be a whole archive
  Kind kind = Kind::object;
  // For an archive member, the symbol that brought it in, and the file that wanted that.
  SymbolId wanted_for = kNone;
  FileId wanted_by = kNone;
};

struct ObjectFile : InputFile {
  // The file's sections in order, without tables of symbols, names, relocations and groups.
  std::vector<SectionId> sections;
  // By index in the file's section table; kNone for those tables.
  std::vector<SectionId> section_at;
  std::vector<SectionGroup> groups;  // only for a partial link

  std::span<const SymbolEntry> symbols;
  std::span<const Le32> extended_indexes;
  ByteView symbol_names;  // ends in a NUL, and every symbol's name starts inside it
  uint32_t first_global = 0;
  std::vector<SymbolId> globals;  // for the symbols from first_global on

  ByteView attributes;                            // the content of its section of build attributes
  std::optional<ByteView> significant_addresses;  // clang's .llvm_addrsig
  arm::Needs needs;
  Intermediate intermediate = Intermediate::none;
  bool has_warnings = false;  // in sections .gnu.warning*
  // What .note.GNU-stack says.
  enum class Stack : uint8_t { unknown, plain, executable } stack = Stack::unknown;

  std::string_view name_of(const SymbolEntry& symbol) const {
    return reinterpret_cast<const char*>(symbol_names.data()) + symbol.name;
  }
  // kNone for a local symbol.
  SymbolId global_at(uint32_t index) const {
    return index < first_global ? kNone : globals[index - first_global];
  }
  // The section that holds the symbol at `index`; kNone if it is undefined, absolute or common.
  SectionId section_of(uint32_t index) const {
    const uint32_t section = symbols[index].section;
    if (section < elf::kFirstReservedIndex) return section_at[section];
    return section == elf::kExtendedIndex ? section_at[extended_indexes[index]] : kNone;
  }
};

// What a pass wants changed.
struct Edits {
  // A section that is put together anew from its pieces, such as an unwind table.
  struct Rewrite {
    SectionId section = kNone;
    Bytes content = {};
    std::vector<Relocation> relocations = {};
  };

  std::vector<InputSection> added = {};  // their ids follow those that there are
  std::vector<Rewrite> rewrites = {};
  std::vector<std::pair<SectionId, uint32_t>> sizes = {};
  std::vector<SectionId> emptied = {};  // of content and relocations
  std::vector<std::pair<SectionId, Fate>> fates = {};
  std::vector<std::pair<SectionId, SectionId>> folds = {};  // each with the one that stays

  bool empty() const {
    return added.empty() && rewrites.empty() && sizes.empty() && emptied.empty() && fates.empty() &&
           folds.empty();
  }
};

struct Inputs {
  // In the order of loading, which is the order in which a script's wildcards see them.
  // The last is "linker stubs", which owns the synthetic sections.
  std::vector<ObjectFile> files;
  std::vector<InputSection> sections;
  // Objects, archives and members of thin archives, as they were opened.
  std::vector<std::string> paths;
  // For a duplicate that is not allocated, its twin in the group that was kept.
  std::unordered_map<SectionId, SectionId> twins;
  // By SectionId, what a folded section's symbols now lie in; otherwise the section itself. It ends
  // after the last that is folded.
  std::vector<SectionId> folded_into;
  // Bytes that sections view and no file holds.
  std::vector<FileContent> buffers;
  std::vector<std::vector<Relocation>> rewritten;

  // Appends the section to `sections` and to its file's list. References to sections go stale.
  SectionId add(const InputSection& section) {
    files[section.file].sections.push_back(sections.size());
    sections.push_back(section);
    return sections.size() - 1;
  }
  void apply(Edits edits);

  SectionId after_folding(SectionId id) const {
    return id < folded_into.size() ? folded_into[id] : id;
  }

  FileId synthetic_file() const { return files.size() - 1; }

  Relocations relocations_of(const InputSection& section) const {
    if (section.rewrite != kNone) return Relocations(rewritten[section.rewrite]);
    return {section.records, section.content, section.file};
  }

  // Calls `visit(id, section)` for each. They are fetched ahead, since a long list of them is
  // spread over more memory than the caches hold.
  template <class Visit>
  void for_each(std::span<const SectionId> ids, Visit visit) const {
    constexpr size_t kAhead = 16;
    for (size_t at = 0; at < ids.size(); ++at) {
      const InputSection& soon = sections[ids[std::min(at + kAhead, ids.size() - 1)]];
      __builtin_prefetch(&soon.flags);
      __builtin_prefetch(&soon.fate);
      visit(ids[at], sections[ids[at]]);
    }
  }

  // Calls `visit` on a section and the rest of its group.
  template <class Visit>
  void for_each_member(SectionId first, Visit visit) const {
    SectionId id = first;
    do {
      visit(id);
      id = sections[id].next_in_group;
    } while (id != first && id != kNone);
  }
};

// "main.o" or "libc.a(printf.o)"
std::string to_string(const InputFile& file);
// "main.o:(.text.main)"
std::string describe(const Inputs& inputs, SectionId section);
// "main.o:(.text+0x1c) in main", if a function or a variable of that name covers the place.
std::string describe(const Inputs& inputs, SectionId section, uint32_t offset);

}  // namespace piggy::link
