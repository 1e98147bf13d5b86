// The syntax tree of GNU linker scripts. One Script holds all the scripts of a link, in the order
// in which they were read.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include "script/expression.h"
#include "script/pattern.h"
#include "script/source.h"

namespace piggy::script {

struct Name {
  std::string text;
  Location location = {};
};

// `a += b` is held as `a = a + b`.
struct Assignment {
  Location location;
  std::string symbol;  // "." is the location counter
  Expression value;
  bool provide = false;
  bool hidden = false;
  bool from_command_line = false;  // --defsym

  bool moves_dot() const { return symbol == "."; }
};

// ASSERT as a statement.
struct Assertion {
  Expression check;  // an Operation::assertion
};

enum class Sort : uint8_t {
  unspecified,  // --sort-section may choose
  none,
  name,
  alignment,
  name_then_alignment,
  alignment_then_name,
  init_priority,
};

// "file", "archive:member", "archive:" or ":file".
struct FilePattern {
  std::optional<Pattern> archive;  // there if the text has a colon
  Pattern file;
};

struct SectionPattern {
  Pattern name;
  Sort sort = Sort::unspecified;
  std::vector<FilePattern> excluded_files = {};
};

// `KEEP(*crt0.o(.text .text.*))`
struct InputSections {
  Location location;
  FilePattern file;
  std::vector<FilePattern> excluded_files = {};
  std::vector<SectionPattern> sections = {};  // none stands for all
  bool keep = false;
  bool sort_files = false;
  uint64_t required_flags = 0;  // INPUT_SECTION_FLAGS
  uint64_t forbidden_flags = 0;
};

// BYTE, SHORT, LONG, QUAD and SQUAD.
struct Data {
  Location location;
  uint8_t size = 0;
  Expression value;
};

// `FILL(...)` or `=...`. A bare hex number gives as many bytes as it spells; anything else gives 4.
struct Fill {
  Expression value;
  std::vector<uint8_t> spelled_bytes = {};
};

using SectionCommand = std::variant<Assignment, Assertion, InputSections, Data, Fill>;

enum class SectionType : uint8_t {
  normal,
  no_load,
  not_allocated,  // DSECT, COPY, INFO and OVERLAY
};

enum class Constraint : uint8_t { none, only_if_read_only, only_if_writable };

// What follows the closing brace of a section or an overlay.
struct Destination {
  std::optional<Name> region;
  std::optional<Name> load_region;
  std::vector<Name> segments;
  std::optional<Fill> fill;
};

struct OutputSection {
  Location location;
  std::string name;
  std::optional<Expression> address;
  SectionType type = SectionType::normal;
  bool read_only = false;
  std::optional<Expression> elf_type;  // (TYPE = ...)
  std::optional<Expression> load_address;
  std::optional<Expression> alignment;
  bool align_with_input = false;
  std::optional<Expression> input_alignment;  // SUBALIGN
  Constraint constraint = Constraint::none;
  std::vector<SectionCommand> commands;
  Destination destination;

  bool discards() const { return name == "/DISCARD/"; }
};

struct Overlay {
  Location location;
  std::optional<Expression> address;
  bool no_cross_references = false;
  std::optional<Expression> load_address;
  std::optional<Expression> input_alignment;
  std::vector<OutputSection> members;
  // What the command implies: PROVIDE of __load_start_X and __load_stop_X, a pair for each member.
  std::vector<Assignment> load_symbols;
  Destination destination;
};

// Moves the statements before it, back to the previous INSERT, beside a section of a later script.
struct Insert {
  Name section;
  bool before = false;
};

using Statement = std::variant<Assignment, Assertion, OutputSection, Overlay, Insert>;

struct MemoryRegion {
  // The letters in parentheses, which draw in sections that name no region.
  enum Attribute : uint8_t { kReadOnly = 1, kData = 2, kCode = 4, kAllocated = 8, kLoaded = 16 };

  Name name;
  uint8_t attributes = 0;
  uint8_t negated_attributes = 0;
  Expression origin = {};
  Expression length = {};
};

struct RegionAlias {
  Name alias;
  Name region;
};

// An entry of PHDRS.
struct Segment {
  Name name;
  Expression type = {};
  bool holds_file_header = false;
  bool holds_program_headers = false;
  std::optional<Expression> load_address = {};
  std::optional<Expression> flags = {};
};

// NOCROSSREFS, or NOCROSSREFS_TO, which only forbids references to the first section.
struct NoCrossReferences {
  Location location;
  std::vector<std::string> sections = {};
  bool only_to_first = false;
};

// One INPUT or GROUP command. A file named "-lc" is a library to search for.
struct InputFiles {
  bool group = false;
  std::vector<Name> files = {};
};

struct Script {
  std::vector<std::shared_ptr<const Source>> sources;
  std::vector<Diagnostic> warnings;
  // The names given to --wrap. Set this before parsing: expressions then read __wrap_NAME.
  std::unordered_set<std::string> wrapped;

  // What is inside SECTIONS and the assignments around it, in order.
  std::vector<Statement> statements;
  bool has_sections = false;
  std::vector<MemoryRegion> regions;
  std::unordered_map<std::string, uint32_t> region_named;
  std::vector<RegionAlias> region_aliases;
  std::vector<Segment> segments;
  bool has_segments = false;
  std::vector<NoCrossReferences> no_cross_references;

  std::vector<InputFiles> inputs;
  std::vector<std::string> search_folders;
  std::optional<Name> startup;
  std::optional<Name> entry;
  std::vector<std::string> externs;
  std::optional<Name> output;
  std::optional<Name> map;
  std::optional<Name> output_format;  // of three, the little-endian one
  std::optional<Name> output_architecture;
  std::optional<Name> input_format;  // TARGET
  bool inhibit_common_allocation = false;
  bool force_common_allocation = false;  // these two matter to a partial link
  bool force_group_allocation = false;
  bool sane_expressions = false;  // LD_FEATURE("SANE_EXPR")

  // If so, the default script is read too, after the others.
  bool has_insert() const;
};

// Calls `visit` with each output section, the members of overlays among them, in order.
template <class Visit>
void for_each_output_section(const Script& script, Visit visit) {
  for (const Statement& statement : script.statements) {
    if (const auto* section = std::get_if<OutputSection>(&statement)) visit(*section);
    if (const auto* overlay = std::get_if<Overlay>(&statement)) {
      for (const OutputSection& member : overlay->members) visit(member);
    }
  }
}

// Every symbol that an expression reads, or asks DEFINED about.
std::unordered_set<std::string_view> symbols_read_by(const Script& script);

// As a map file shows them.
std::string to_string(const Assignment& assignment);
std::string to_string(const FilePattern& pattern);
std::string to_string(const InputSections& description);

}  // namespace piggy::script
