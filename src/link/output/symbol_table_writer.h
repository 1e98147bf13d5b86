// The program's .symtab and .strtab, and with --emit-relocs the relocations that index them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "link/layout/maker.h"
#include "link/options/options.h"

namespace piggy::link {

// The table is cut into runs, which are measured and then written side by side.
class SymbolTableWriter {
 public:
  SymbolTableWriter(const Addresses& addresses, const std::vector<MadeSymbol>& made,
                    const Options& options);

  uint64_t count() const { return starts_.back().count; }
  uint64_t names_size() const { return starts_.back().names_size; }
  uint32_t first_global() const { return starts_[first_global_run_].count; }

  void write(uint8_t* entries, uint8_t* names);

  // Of an output section's inputs, with the program's addresses and symbols. Call write() first.
  std::vector<RelocationRecord> relocations_of(const OutputSection& output) const;

 private:
  struct Run {
    enum class Kind : uint8_t { sections, file, made, hidden, globals } kind;
    uint32_t first = 0;  // the file, or the first global
  };
  struct Extent {
    uint64_t count = 0;
    uint64_t names_size = 0;
  };

  // Calls `emit(name, entry, source)`; the source is the index in the file, or the SymbolId.
  template <class Emit>
  void visit(const Run& run, Emit emit) const;
  template <class Emit>
  void visit_file(FileId id, Emit emit) const;
  template <class Emit>
  void visit_globals(const Run& run, Emit emit) const;
  SymbolEntry entry_for(const Target& target, uint32_t size, elf::Binding binding) const;
  SymbolEntry entry_for(const MadeSymbol& symbol) const;
  std::span<const MadeSymbol* const> made_in(FileId file) const;
  bool keeps_local(std::string_view name) const;

  const Addresses& addresses_;
  const Options& options_;
  std::map<FileId, std::vector<const MadeSymbol*>> made_;  // by the file of their section
  std::vector<Run> runs_;
  std::vector<Extent> starts_;  // of each run, and the end
  size_t first_global_run_ = 0;
  // With --emit-relocs, where each symbol went; 0 if it was left out.
  std::vector<uint32_t> global_indexes_;
  std::vector<std::vector<uint32_t>> local_indexes_;
};

}  // namespace piggy::link
