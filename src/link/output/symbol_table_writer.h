// The output's .symtab and .strtab, and with -r or --emit-relocs the relocations that index them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "link/layout/maker.h"
#include "link/options/options.h"
#include "link/output/groups.h"

namespace piggy::link {

// The table is cut into runs, which are measured and then written side by side.
class SymbolTableWriter {
 public:
  SymbolTableWriter(const Addresses& addresses, const std::vector<MadeSymbol>& made,
                    const std::vector<OutputGroup>& groups, const Options& options);

  uint64_t count() const { return starts_.back().count; }
  uint64_t names_size() const { return starts_.back().names_size; }
  uint32_t first_global() const { return starts_[first_global_run_].count; }

  uint32_t signature_of(uint32_t group) const;

  // `extended` takes the sections' indexes that do not fit 16 bits.
  void write(uint8_t* entries, uint8_t* names, uint8_t* extended) const;

  // Of an output section's inputs, with the program's addresses and symbols.
  std::vector<RelocationRecord> relocations_of(const OutputSection& output) const;

 private:
  struct Run {
    enum class Kind : uint8_t { sections, signatures, file, made, hidden, globals } kind;
    uint32_t first = 0;  // the file, or the first global
  };
  // The reserved indexes are negative here, which leaves room for any number of sections.
  struct Entry {
    uint32_t value = 0;
    uint32_t size = 0;
    int32_t section = 0;
    uint8_t info = 0;
    uint8_t other = 0;
  };
  struct Extent {
    uint64_t count = 0;
    uint64_t names_size = 0;
  };

  // Calls `emit(name, entry, source)`; the source is the index in the file, the SymbolId, or the
  // group.
  template <class Emit>
  void visit(const Run& run, Emit emit) const;
  template <class Emit>
  void visit_file(FileId id, Emit emit) const;
  template <class Emit>
  void visit_globals(const Run& run, Emit emit) const;
  void index_symbols();
  SymbolId global_signature(const OutputGroup& group) const;
  static Entry file_entry();
  Entry entry_for(const Target& target, uint32_t size, elf::Binding binding) const;
  Entry entry_for(const MadeSymbol& symbol) const;
  std::span<const MadeSymbol* const> made_in(FileId file) const;
  bool keeps_local(std::string_view name) const;
  std::vector<bool> locals_in_use(const ObjectFile& file) const;

  const Addresses& addresses_;
  const std::vector<OutputGroup>& groups_;
  const Options& options_;
  std::map<FileId, std::vector<const MadeSymbol*>> made_;  // by the file of their section
  std::vector<Run> runs_;
  std::vector<Extent> starts_;  // of each run, and the end
  size_t first_global_run_ = 0;
  // For the relocations, where each symbol went; 0 if it was left out.
  std::vector<uint32_t> signature_indexes_;
  std::vector<uint32_t> global_indexes_;
  std::vector<std::vector<uint32_t>> local_indexes_;
};

}  // namespace piggy::link
