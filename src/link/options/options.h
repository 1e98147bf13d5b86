// What a link is asked to do, and GNU ld's way of asking.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "link/arm/abi/options.h"
#include "link/options/overlay_options.h"

namespace piggy::link {

// The entry point without -e or ENTRY. It is the default script that names _start.
constexpr const char* kDefaultEntry = "start";

// A word of the command line whose place among the others matters.
struct InputArgument {
  enum class Kind : uint8_t { file, library, script, definition, start_group, end_group };

  Kind kind = Kind::file;
  std::string text = {};  // a path, the NAME of -lNAME, or the "a=b" of --defsym
  bool whole_archive = false;
  bool symbols_only = false;  // --just-symbols
  bool binary = false;        // after -b binary
};

enum class OrphanHandling : uint8_t { place, warn, error, discard };
enum class SortSections : uint8_t { no, by_name, by_alignment };
enum class SortCommon : uint8_t { no, ascending, descending };
enum class Unresolved : uint8_t { error, warn, ignore };
enum class Strip : uint8_t { nothing, debug, all };
enum class DiscardLocals : uint8_t { none, temporary, all };
enum class Folding : uint8_t { none, safe, all };
enum class BuildId : uint8_t { none, sha1, md5, given };

// --section-start, -Ttext, -Tdata and -Tbss.
struct SectionStart {
  std::string name;
  uint32_t address = 0;
};

struct Options {
  // Inputs.
  std::vector<InputArgument> inputs;
  std::vector<std::string> library_folders;
  std::optional<std::string> default_script;  // -dT
  std::vector<std::string> option_files;      // @FILE
  std::string sysroot;
  bool only_given_folders = false;            // -nostdlib: SEARCH_DIR is ignored
  std::optional<std::string> dynamic_linker;  // a program that has one prefers shared libraries

  // Link-time optimisation.
  std::optional<std::string> plugin;
  std::vector<std::string> plugin_options;

  // Symbols.
  std::optional<std::string> entry;
  std::vector<std::string> undefined;  // -u
  std::vector<std::string> required;   // --require-defined
  std::vector<std::string> wrapped;
  Unresolved unresolved = Unresolved::error;
  bool allow_multiple_definitions = false;
  bool warn_common = false;
  SortCommon sort_common = SortCommon::no;

  // Garbage collection.
  bool gc_sections = false;
  bool keep_exported = false;
  bool boundaries_keep = true;  // __start_NAME keeps NAME; cleared by -z start-stop-gc
  std::string init_function = "_init";
  std::string fini_function = "_fini";
  Folding folding = Folding::none;  // --icf
  std::vector<std::string> kept_unique;

  // Layout.
  bool spills = false;  // --enable-non-contiguous-regions
  bool warn_of_spills = false;
  OrphanHandling orphan_handling = OrphanHandling::place;
  SortSections sort_sections = SortSections::no;
  std::vector<SectionStart> section_starts;
  std::optional<uint32_t> text_segment;  // -Ttext-segment
  std::vector<std::string> unique;       // --unique=PATTERN
  bool unique_orphans = false;           // a bare --unique
  bool paged = true;                     // cleared by -n and -N
  bool writable_text = false;            // -N
  uint32_t max_page_size = 0x1000;
  uint32_t common_page_size = 0x1000;
  bool check_sections = true;
  bool warn_rwx_segments = false;
  bool warn_section_align = false;
  std::optional<bool> executable_stack;  // -z execstack, -z noexecstack
  std::optional<uint32_t> stack_size;    // -z stack-size

  arm::Options arm;
  overlay::Options overlays;

  // The output.
  bool relocatable = false;       // -r
  bool allocate_commons = false;  // even so
  bool dissolve_groups = false;   // likewise
  bool position_independent = false;
  std::optional<std::string> import_library;      // --out-implib
  std::optional<std::string> old_import_library;  // --in-implib
  bool imports_only_gateways = false;             // --cmse-implib
  std::optional<std::string> output;
  std::optional<std::string> output_format;  // --oformat
  Strip strip = Strip::nothing;
  DiscardLocals discard_locals = DiscardLocals::temporary;
  BuildId build_id = BuildId::none;
  Bytes given_build_id;
  bool emit_relocations = false;
  bool wants_frame_index = false;     // --eh-frame-hdr
  bool write_despite_errors = false;  // --noinhibit-exec
  bool fatal_warnings = false;
  bool no_warnings = false;
  bool demangle = true;  // in the map
  unsigned threads = 0;

  // Reports. link() only keeps what they need; its caller writes them.
  std::optional<std::string> map;  // "-" for -M
  std::optional<std::string> html_map;
  std::optional<std::string> dependency_file;
  bool cross_references = false;
  bool print_memory_usage = false;
  bool print_gc_sections = false;
  bool print_icf_sections = false;
  bool trace_files = false;
  bool verbose = false;
  std::vector<std::string> traced_symbols;  // -y
  std::vector<std::string> why_live;
  bool print_version = false;  // -v: and go on, if there are inputs
  bool only_version = false;
  bool only_help = false;

  // The first thing that the command line asks for and piggy cannot do. link() throws it.
  std::optional<Unsupported> unsupported;
  // The first option that GNU ld does not have. With one, no other linker can take over.
  std::optional<std::string> own_option;
};

// `words` is a command line of GNU ld, without the program's name. Throws a UsageError.
Options parse_options(std::span<const std::string> words, Diagnostics& diagnostics);

// The options, one a line.
std::string describe_options();

}  // namespace piggy::link
