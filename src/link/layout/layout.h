// Where everything goes: addresses, the values of symbols, segments and file offsets.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "link/input/inputs.h"
#include "link/input/symbols.h"
#include "link/layout/place/placement.h"
#include "link/layout/place/script_symbols.h"
#include "link/options/options.h"
#include "script/script.h"

namespace piggy::link {

// An index in Layout::sections.
using OutputId = uint32_t;

// Bytes that the script itself writes: `pattern`, repeated and cut to `size`.
struct Patch {
  uint32_t offset = 0;
  uint32_t size = 0;
  Bytes pattern;
};

struct OutputSection {
  std::string name;
  elf::SectionType type = elf::SectionType::progbits;
  uint32_t flags = 0;
  uint32_t address = 0;
  uint32_t load_address = 0;
  uint32_t size = 0;
  uint32_t stored_size = 0;  // at the load address and in the file; 0 for NOBITS
  uint32_t alignment = 1;
  uint32_t entry_size = 0;
  uint32_t file_offset = 0;
  uint32_t region = kNone;  // in Layout::regions
  uint32_t load_region = kNone;
  uint32_t placed = kNone;        // in Placement::sections
  std::vector<SectionId> inputs;  // the live ones, by address
  std::vector<Patch> patches;     // what neither these nor the inputs cover is zero

  bool is_allocated() const { return (flags & elf::kSectionAlloc) != 0; }
  bool has_content() const { return type != elf::SectionType::nobits; }
  // .tbss has a size, but its addresses belong to what follows it.
  bool takes_memory() const {
    return is_allocated() && size > 0 && (has_content() || !(flags & elf::kSectionTls));
  }
  bool is_packed() const { return has_content() && stored_size != size; }
  bool is_stored_elsewhere() const { return has_content() && load_address != address; }
  bool is_loaded() const { return is_allocated() && stored_size > 0; }
};

// Where an input section or a script's symbol is. Empty output sections are left out of the file,
// and what was in one belongs to a neighbour.
struct Position {
  OutputId output = kNone;  // kNone if it is absolute, or not live
  uint32_t address = 0;
};

struct Segment {
  elf::SegmentType type = elf::SegmentType::null;
  uint32_t flags = 0;
  uint32_t file_offset = 0;
  uint32_t address = 0;
  uint32_t load_address = 0;
  uint32_t file_size = 0;
  uint32_t memory_size = 0;
  uint32_t alignment = 0;
  bool holds_file_header = false;
  bool holds_program_headers = false;
  std::vector<OutputId> sections = {};
};

struct Region {
  const script::MemoryRegion* declaration = nullptr;
  uint64_t origin = 0;
  uint64_t length = 0;
  uint64_t used = 0;  // from the origin to the end of the last thing in it; may exceed `length`

  const std::string& name() const { return declaration->name.text; }
};

// Two or more sections whose run addresses overlap, however the script wrote them.
struct Window {
  uint32_t address = 0;
  uint32_t size = 0;
  std::vector<OutputId> members = {};
};

// One line of a map file.
struct Record {
  struct Output {
    uint32_t placed;  // in Placement::sections
    OutputId output;  // kNone if it was left out for being empty
  };
  struct OutputEnd {};
  // With no padding between those that are live. It views the placement.
  struct Run {
    std::span<const SectionId> sections;
  };
  struct Padding {
    uint32_t patch;  // in the output section's patches; kNone for zeros
  };
  struct Assigned {
    const script::Assignment* assignment;
    bool happened;  // not for a PROVIDE that nothing needs
  };

  std::variant<Output, OutputEnd, Run, Padding, Assigned, const script::InputSections*,
               const script::Data*, const script::Fill*, const script::Assertion*>
      what;
  uint32_t address = 0;
  uint32_t size = 0;
  uint64_t value = 0;  // of an assignment or a data command
};

struct Layout {
  // In the script's order. The ELF index of a section is its OutputId plus one.
  std::vector<OutputSection> sections;
  std::vector<Position> inputs;  // by SectionId
  // By SymbolId. Only those of Definition::script are filled in.
  std::vector<Position> symbols;
  // The program headers follow the ELF header, and the sections' contents end at `file_size`.
  std::vector<Segment> segments;
  uint32_t file_size = 0;
  std::optional<uint32_t> text_address;  // even if .text is empty, and so left out

  std::vector<Region> regions;
  std::vector<Window> windows;
  std::vector<Record> records;
  // What went wrong on the way, such as a failed ASSERT. link() reports it.
  std::vector<Diagnostic> problems;
};

// Uses each live section's present size, and changes nothing, so it can be repeated after sizes or
// the placement's lists have changed.
Layout assign_addresses(const Placement& placement, const ScriptSymbols& script_symbols,
                        const Inputs& inputs, const SymbolTable& symbols, const Options& options);

}  // namespace piggy::link
