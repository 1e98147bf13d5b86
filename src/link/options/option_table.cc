#include "link/options/option_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "base/numbers.h"
#include "base/text.h"

namespace piggy::link {
namespace {

using Kind = InputArgument::Kind;
using State = OptionState;
using Value = const std::string&;

template <auto kField, auto kValue = true>
void set(State& state, Value /*none*/) {
  state.options.*kField = kValue;
}

template <auto kField, bool kValue = true>
void set_arm(State& state, Value) {
  state.options.arm.*kField = kValue;
}

template <auto kField>
void store(State& state, Value value) {
  state.options.*kField = value;
}

template <auto kField>
void collect(State& state, Value value) {
  (state.options.*kField).push_back(value);
}

template <Kind kKind>
void input(State& state, Value value) {
  state.add_input(kKind, value);
}

void ignore(State& /*state*/, Value /*value*/) {}

uint32_t number(std::string_view text, int base) {
  std::string_view digits = text;
  if (digits.starts_with("0x") || digits.starts_with("0X")) {
    digits.remove_prefix(2);
    base = 16;
  }
  uint32_t value = 0;
  const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (problem != std::errc{} || end != digits.end()) {
    throw UsageError(
        fmt::format("\"{}\" is not a 32-bit {}number", text, base == 16 ? "hex " : ""));
  }
  return value;
}

// The enumerator at the place that `value` has among `names`.
template <class Enum>
Enum choice(Value value, std::initializer_list<std::string_view> names) {
  std::string all;
  for (const std::string_view& name : names) {
    if (name.empty()) continue;
    if (name == lower_case(value)) return static_cast<Enum>(&name - names.begin());
    all += fmt::format("{}{}", all.empty() ? "" : ", ", name);
  }
  throw UsageError(fmt::format("\"{}\" is not one of {}", value, all));
}

void start_section(State& state, const std::string& name, std::string_view address) {
  auto& starts = state.options.section_starts;
  std::erase_if(starts, [&](const SectionStart& each) { return each.name == name; });
  starts.push_back({name, number(address, 16)});
}

void section_start(State& state, Value value) {
  const size_t equals = value.rfind('=');
  if (equals == std::string::npos) throw UsageError("the value must be SECTION=ADDRESS");
  start_section(state, value.substr(0, equals), std::string_view(value).substr(equals + 1));
}

void build_id(State& state, Value value) {
  Options& options = state.options;
  if (!value.starts_with("0x")) {
    if (value == "uuid") {
      throw UsageError("a random id would make each link differ", "use sha1, or give 0xHEX");
    }
    options.build_id =
        value.empty() ? BuildId::sha1 : choice<BuildId>(value, {"none", "sha1", "md5"});
    return;
  }
  std::string digits = value.substr(2);
  std::erase_if(digits, [](char each) { return each == '-' || each == ':'; });
  if (digits.empty() || digits.size() % 2 != 0) throw UsageError("the id must be whole bytes");
  options.build_id = BuildId::given;
  options.given_build_id.clear();
  for (size_t at = 0; at < digits.size(); at += 2) {
    options.given_build_id.push_back(number(digits.substr(at, 2), 16));
  }
}

template <auto kField>
void set_overlay(State& state, Value /*none*/) {
  state.options.overlays.*kField = true;
}

template <auto kField>
void collect_overlay(State& state, Value value) {
  (state.options.overlays.*kField).push_back(value);
}

// Calls nest as deep as the stack allows.
void overlay_depth(State& /*state*/, Value value) {
  if (number(value, 10) > UINT16_MAX) throw UsageError("the depth can be at most 65535");
}

void overlay_split(State& state, Value value) {
  overlay::Options& options = state.options.overlays;
  const size_t colon = value.rfind(':');
  if (colon == 0 || colon == std::string::npos) {
    throw UsageError("this needs a section and a size", "write --overlay-split=.paged:48K");
  }
  const uint64_t size = parse_size(std::string_view(value).substr(colon + 1));
  if (size == 0 || size > UINT32_MAX) throw UsageError("the size must be above 0 and below 4G");
  if (options.split && options.split->section != value.substr(0, colon)) {
    throw UsageError("a link splits one section", "let one output section take the code of both");
  }
  options.split = {value.substr(0, colon), static_cast<uint32_t>(size)};
  options.automatic = true;
}

template <auto kField>
void name_for_overlays(State& state, Value value) {
  state.options.overlays.*kField = value;
}

template <auto kField, auto kCodec>
void compress(State& state, Value value) {
  overlay::Options& options = state.options.overlays;
  options.*kField = true;
  if (value.empty()) return;
  const auto codec = choice<abi::OverlayCodec>(value, {"auto", "lz4", "deflate"});
  if (codec != abi::OverlayCodec::none) options.*kCodec = codec;
}

uint32_t page_size(std::string_view text) {
  const uint32_t size = number(text, 10);
  if (!std::has_single_bit(size)) throw UsageError("a page size must be a power of two");
  return size;
}

void report_undefined(State& state, Value /*none*/) {
  if (state.options.unresolved == Unresolved::ignore) state.options.unresolved = Unresolved::error;
}

void keyword(State& state, Value value) {
  // They concern dynamic linking, or ask for what is done anyway.
  constexpr std::string_view kIgnored =
      " combreloc lazy nocombreloc nocopyreloc norelro noseparate-code notext"
      " now relro separate-code text ";
  Options& options = state.options;
  const std::string name = value.substr(0, value.find('='));
  const std::string argument = value.substr(std::min(name.size() + 1, value.size()));
  if (name == "execstack" || name == "noexecstack") {
    options.executable_stack = name == "execstack";
  } else if (name == "defs") {
    report_undefined(state, value);
  } else if (name == "muldefs") {
    options.allow_multiple_definitions = true;
  } else if (name == "start-stop-gc" || name == "nostart-stop-gc") {
    options.boundaries_keep = name == "nostart-stop-gc";
  } else if (name == "max-page-size") {
    options.max_page_size = page_size(argument);
  } else if (name == "common-page-size") {
    options.common_page_size = page_size(argument);
  } else if (name == "stack-size") {
    options.stack_size = number(argument, 10);
  } else if (kIgnored.find(fmt::format(" {} ", name)) == std::string_view::npos) {
    state.diagnostics.warn(fmt::format("-z {} is ignored", value));
  }
}

void emulation(State& state, Value value) {
  if (value == "armelf_linux_eabi") {
    state.options.arm.target2 = arm::Target2::got_relative;
  } else if (value != "armelf") {
    throw Unsupported(fmt::format("{} is not supported, only armelf and armelf_linux_eabi", value),
                      "link with GNU ld");
  }
}

void input_format(State& state, Value value) {
  state.mode.binary = choice<int>(value, {"binary", "elf32-littlearm", "default"}) == 0;
}

void just_symbols(State& state, Value value) {
  state.options.inputs.push_back({.text = value, .symbols_only = true});
}

void start_group(State& state, Value /*none*/) {
  ++state.open_groups;
  state.add_input(Kind::start_group);
}

void end_group(State& state, Value /*none*/) {
  if (state.open_groups-- == 0) throw UsageError("no group is open");
  state.add_input(Kind::end_group);
}

void pop_state(State& state, Value /*none*/) {
  if (state.pushed_modes.empty()) throw UsageError("no state was pushed");
  state.mode = state.pushed_modes.back();
  state.pushed_modes.pop_back();
}

void unique(State& state, Value value) {
  state.options.unique_orphans |= value.empty();
  if (!value.empty()) state.options.unique.push_back(value);
}

void unresolved_symbols(State& state, Value value) {
  const int method = choice<int>(
      value, {"ignore-all", "ignore-in-object-files", "report-all", "ignore-in-shared-libs"});
  state.options.unresolved = method < 2 ? Unresolved::ignore : Unresolved::error;
}

void only_none(State& /*state*/, Value value) {
  if (value == "none") return;
  throw Unsupported(fmt::format("\"{}\" is not supported, only \"none\"", value),
                    "link with GNU ld");
}

void fix_stm32l4xx(State& state, Value value) {
  state.options.arm.fix_stm32l4xx =
      choice<arm::LoadFix>(value.empty() ? "default" : value, {"none", "default", "all"});
}

void compress_debug_sections(State& state, Value value) {
  if (value == "none") return;
  state.diagnostics.note("debug information is written uncompressed",
                         "objcopy --compress-debug-sections compresses it");
}

constexpr std::string_view kUseGnuLd = "link with GNU ld";

// clang-format off
constexpr OptionEntry kTable[] = {
    {"o output", "FILE", "The program to write (default: a.out)", store<&Options::output>},
    {"oformat", "FORMAT", "elf32-littlearm, binary, ihex or srec", store<&Options::output_format>},
    {"r i Ur relocatable", "", "Make an object that can be linked again", set<&Options::relocatable>},
    {"d dc dp", "", "Give common symbols their room even then", set<&Options::allocate_commons>},
    {"force-group-allocation", "", "Dissolve section groups even then", set<&Options::dissolve_groups>},
    {"pie pic-executable", "", "List the words that a program must change to move itself", set<&Options::position_independent>},
    {"no-pie", "", "Do not (the default)", set<&Options::position_independent, false>},
    {"out-implib", "FILE", "Write the addresses of the global symbols as an object", store<&Options::import_library>},
    {"cmse-implib", "", "Only those of the secure gateways", set<&Options::imports_only_gateways>},
    {"in-implib", "FILE", "Keep the gateways where this earlier one has them", store<&Options::old_import_library>},
    {"plugin", "FILE", "The compiler's plug-in for link-time optimisation", store<&Options::plugin>},
    {"plugin-opt", "WORD", "Pass it to the plug-in", collect<&Options::plugin_options>},
    {"T script", "FILE", "Read a linker script", input<Kind::script>},
    {"dT default-script", "FILE", "The script to use if there is no -T", store<&Options::default_script>},
    {"l library", "NAME", "Search libNAME.a, or with :NAME that file", input<Kind::library>},
    {"L library-path", "DIR", "Look here for libraries and scripts", collect<&Options::library_folders>},
    {"nostdlib", "", "Look only in the folders of -L", set<&Options::only_given_folders>},
    {"sysroot", "DIR", "What a path's leading = or $SYSROOT stands for", store<&Options::sysroot>},
    {"( start-group", "", "Search the archives of a group until they give no more", start_group},
    {") end-group", "", "End the group", end_group},
    {"whole-archive", "", "Link every member of the archives that follow",
     [](State& state, Value) { state.mode.whole_archive = true; }},
    {"no-whole-archive", "", "Link only the members that are wanted",
     [](State& state, Value) { state.mode.whole_archive = false; }},
    {"b format", "FORMAT", "The inputs that follow are binary, or elf32-littlearm", input_format},
    {"push-state", "", "Save the modes of --whole-archive and -b",
     [](State& state, Value) { state.pushed_modes.push_back(state.mode); }},
    {"pop-state", "", "Restore them", pop_state},
    {"R just-symbols", "FILE", "Use the addresses of another program's symbols", just_symbols},
    {"m", "EMULATION", "armelf or armelf_linux_eabi", emulation},

    {"e entry", "SYMBOL", "Where the program starts", store<&Options::entry>},
    {"u undefined", "SYMBOL", "Take it from an archive, and keep it", collect<&Options::undefined>},
    {"require-defined", "SYMBOL", "The same, and fail if it is not found", collect<&Options::required>},
    {"defsym", "SYMBOL=VALUE", "Define a symbol", input<Kind::definition>},
    {"wrap", "SYMBOL", "Send its uses to __wrap_SYMBOL, and __real_SYMBOL to it", collect<&Options::wrapped>},
    {"allow-multiple-definition", "", "Let the first definition win", set<&Options::allow_multiple_definitions>},
    {"unresolved-symbols", "METHOD", "report-all or ignore-all", unresolved_symbols},
    {"warn-unresolved-symbols", "", "Only warn of undefined symbols", set<&Options::unresolved, Unresolved::warn>},
    {"error-unresolved-symbols", "", "Fail on them (the default)", set<&Options::unresolved, Unresolved::error>},
    {"warn-common", "", "Warn when a common symbol is in two files", set<&Options::warn_common>},
    {"sort-common", "[ORDER]", "Sort common symbols by alignment: descending or ascending",
     [](State& state, Value value) {
       state.options.sort_common = choice<SortCommon>(value.empty() ? "descending" : value, {"", "ascending", "descending"});
     }},

    {"gc-sections", "", "Leave out the sections that nothing uses", set<&Options::gc_sections>},
    {"no-gc-sections", "", "Keep them (the default)", set<&Options::gc_sections, false>},
    {"gc-keep-exported", "", "Keep those that define visible global symbols", set<&Options::keep_exported>},
    {"init", "SYMBOL", "Keep it in place of _init", store<&Options::init_function>},
    {"fini", "SYMBOL", "Keep it in place of _fini", store<&Options::fini_function>},
    {"print-gc-sections", "", "List the sections that are left out", set<&Options::print_gc_sections>},
    {"no-print-gc-sections", "", "Do not", set<&Options::print_gc_sections, false>},


    {"orphan-handling", "MODE", "place, warn, error or discard",
     [](State& state, Value value) {
       state.options.orphan_handling = choice<OrphanHandling>(value, {"place", "warn", "error", "discard"});
     }},
    {"sort-section", "KEY", "Sort what wildcards match by name or alignment",
     [](State& state, Value value) {
       state.options.sort_sections = choice<SortSections>(value, {"", "name", "alignment"});
     }},
    {"unique", "[PATTERN]", "Give these sections, or all orphans, outputs of their own", unique},
    {"enable-non-contiguous-regions", "", "Let what does not fit go on to the next pattern that matches", set<&Options::spills>},
    {"enable-non-contiguous-regions-warnings", "", "Warn when it does", set<&Options::warn_of_spills>},
    {"section-start", "SECTION=HEX", "Set a section's address", section_start},
    {"Ttext", "HEX", "The address of .text", [](State& state, Value value) { start_section(state, ".text", value); }},
    {"Tdata", "HEX", "The address of .data", [](State& state, Value value) { start_section(state, ".data", value); }},
    {"Tbss", "HEX", "The address of .bss", [](State& state, Value value) { start_section(state, ".bss", value); }},
    {"Ttext-segment", "HEX", "Where the default script starts",
     [](State& state, Value value) { state.options.text_segment = number(value, 16); }},
    {"n nmagic", "", "Do not align segments to pages", set<&Options::paged, false>},
    {"N omagic", "", "The same, and make code writable",
     [](State& state, Value) { state.options.paged = false, state.options.writable_text = true; }},
    {"z", "KEYWORD", "[no]execstack, [no]start-stop-gc, muldefs, max-page-size=N, common-page-size=N, stack-size=N", keyword},
    {"check-sections", "", "Fail if sections overlap (the default)", set<&Options::check_sections>},
    {"no-check-sections", "", "Let them overlap", set<&Options::check_sections, false>},
    {"warn-rwx-segments", "", "Warn of a segment that is writable and executable", set<&Options::warn_rwx_segments>},
    {"no-warn-rwx-segments", "", "Do not (the default)", set<&Options::warn_rwx_segments, false>},
    {"warn-section-align", "", "Warn when alignment moves a section", set<&Options::warn_section_align>},

    {"pic-veneer", "", "Make veneers that work at any address", set_arm<&arm::Options::pic_veneers>},
    {"use-blx", "", "Use BLX whatever the objects' architecture", set_arm<&arm::Options::use_blx>},
    {"fix-arm1176", "", "Avoid BLX if the core may be an ARM1176 (the default)", set_arm<&arm::Options::fix_arm1176>},
    {"no-fix-arm1176", "", "Use it from ARMv5T on", set_arm<&arm::Options::fix_arm1176, false>},
    {"fix-cortex-a8", "", "Work round erratum 657417 (the default for ARMv7-A)", set_arm<&arm::Options::fix_cortex_a8>},
    {"no-fix-cortex-a8", "", "Do not", set_arm<&arm::Options::fix_cortex_a8, false>},
    {"fix-stm32l4xx-629360", "[MODE]", "Split loads of over eight words: default, all or none", fix_stm32l4xx},
    {"fix-v4bx", "", "Turn BX into MOV PC, for ARMv4", set_arm<&arm::Options::fix_v4bx>},
    {"no-merge-exidx-entries", "", "Keep equal neighbours in the unwind table", set_arm<&arm::Options::merge_exidx, false>},
    {"target1-rel", "", "R_ARM_TARGET1 is relative", set_arm<&arm::Options::target1_is_relative>},
    {"target1-abs", "", "It is absolute (the default)", set_arm<&arm::Options::target1_is_relative, false>},
    {"target2", "TYPE", "R_ARM_TARGET2 is rel (the default), abs or got-rel",
     [](State& state, Value value) { state.options.arm.target2 = choice<arm::Target2>(value, {"rel", "abs", "got-rel"}); }},
    {"no-warn-mismatch", "", "Link objects whose attributes conflict", set_arm<&arm::Options::warn_mismatch, false>},
    {"no-enum-size-warning", "", "Do not warn of mixed sizes of enums", set_arm<&arm::Options::warn_enum_size, false>},
    {"no-wchar-size-warning", "", "Do not warn of mixed sizes of wchar_t", set_arm<&arm::Options::warn_wchar_size, false>},

    {"s strip-all", "", "Write no symbols or debug information", set<&Options::strip, Strip::all>},
    {"S strip-debug", "", "Write no debug information", set<&Options::strip, Strip::debug>},
    {"x discard-all", "", "Write no local symbols", set<&Options::discard_locals, DiscardLocals::all>},
    {"X discard-locals", "", "Write none that start with .L (the default)", set<&Options::discard_locals, DiscardLocals::temporary>},
    {"discard-none", "", "Write them all", set<&Options::discard_locals, DiscardLocals::none>},
    {"q emit-relocs", "", "Keep the relocations in the program", set<&Options::emit_relocations>},
    {"build-id", "[STYLE]", "Add a note that identifies the build: sha1, md5, 0xHEX or none", build_id},

    {"Map", "FILE", "Write a map of the program", store<&Options::map>},
    {"M print-map", "", "Print it", [](State& state, Value) { state.options.map.emplace("-"); }},
    {"cref", "", "List the files that use each symbol", set<&Options::cross_references>},
    {"demangle", "[STYLE]", "Demangle C++ names in the map (the default)", set<&Options::demangle>},
    {"no-demangle", "", "Do not", set<&Options::demangle, false>},
    {"print-memory-usage", "", "Print how full each region is", set<&Options::print_memory_usage>},
    {"dependency-file", "FILE", "Write a make rule that lists the inputs", store<&Options::dependency_file>},
    {"t trace", "", "List the files that are linked", set<&Options::trace_files>},
    {"y trace-symbol", "SYMBOL", "List the files that define or use it", collect<&Options::traced_symbols>},
    {"verbose", "[N]", "List the files; with none, print the default script", set<&Options::verbose>},
    {"fatal-warnings", "", "Fail on a warning", set<&Options::fatal_warnings>},
    {"no-fatal-warnings", "", "Do not (the default)", set<&Options::fatal_warnings, false>},
    {"noinhibit-exec", "", "Write the program despite errors, which become warnings", set<&Options::write_despite_errors>},
    {"w no-warnings", "", "Print no warnings", set<&Options::no_warnings>},
    {"v V", "", "Print the version, and go on", set<&Options::print_version>},
    {"version", "", "Print the version", set<&Options::only_version>},
    {"help", "", "Print this help", set<&Options::only_help>},


    // From here to no-hand-over, GNU ld does not have them.
    {"icf", "MODE", "Store identical code once: safe, all or none",
     [](State& state, Value value) { state.options.folding = choice<Folding>(value, {"none", "safe", "all"}); }},
    {"keep-unique", "SYMBOL", "Let it keep an address of its own", collect<&Options::kept_unique>},
    {"print-icf-sections", "", "List the sections that are folded", set<&Options::print_icf_sections>},
    {"why-live", "SYMBOL", "Show what keeps it in the program; takes wildcards", collect<&Options::why_live>},
    {"overlay-manager", "", "Let calls load their overlays", set_overlay<&overlay::Options::automatic>},
    {"overlay-split", "SECTION:SIZE", "Cut it into overlays that take that much RAM", overlay_split},
    {"overlay-profile", "FILE", "Split and pack by what ran, as it lists it", collect_overlay<&overlay::Options::profiles>},
    {"overlay-script", "FILE", "Write the split as part of a script", name_for_overlays<&overlay::Options::split_script>},
    {"overlay-depth", "N", "", overlay_depth},
    {"overlay-handler", "FUNCTION", "Check it as an interrupt handler", collect_overlay<&overlay::Options::handlers>},
    {"overlay-pin", "OVERLAY", "Keep it once it is loaded, for handlers to use", collect_overlay<&overlay::Options::pinned>},
    {"overlay-base", "OVERLAY", "Load it before the others, which then call it directly", name_for_overlays<&overlay::Options::base>},
    {"overlay-wipe", "OVERLAY", "Wipe it after its first use", collect_overlay<&overlay::Options::wiped>},
    {"overlay-checksum", "", "Check each image as it is loaded", set_overlay<&overlay::Options::checksums>},
    {"overlay-counters", "", "Count the loads of each overlay", set_overlay<&overlay::Options::counters>},
    {"compress-overlays", "[CODEC]", "Pack their load images: lz4, deflate or auto", compress<&overlay::Options::compress_overlays, &overlay::Options::overlay_codec>},
    {"compress-data", "[CODEC]", "Pack .data and RAM functions", compress<&overlay::Options::compress_data, &overlay::Options::data_codec>},
    {"map-html", "FILE", "Draw load and run addresses in a web page", store<&Options::html_map>},
    {"threads", "[N]", "Use at most N threads (default: one a core)",
     [](State& state, Value value) { state.options.threads = value.empty() ? 0 : number(value, 10); }},
    {"no-hand-over", "", "Refuse what piggy cannot link, and start no other linker", ignore},

    // They make no difference to a static link, or ask for what is done anyway.
    {"EL static Bstatic dn non_shared Bdynamic dy call_shared Bsymbolic "
     "as-needed no-as-needed allow-shlib-undefined no-allow-shlib-undefined "
     "no-copy-dt-needed-entries E export-dynamic no-export-dynamic "
     "enable-new-dtags disable-new-dtags no-undefined-version g Qy relax no-relax "
     "warn-once warn-execstack no-warn-execstack no-warn-search-mismatch "
     "no-keep-memory reduce-memory-overheads stats no-omagic p no-pipeline-knowledge "
     "merge-exidx-entries no-apply-dynamic-relocs fno-lto", "", "", ignore},
    {"eh-frame-hdr", "", "", set<&Options::wants_frame_index>},
    {"no-eh-frame-hdr", "", "", set<&Options::wants_frame_index, false>},
    {"no-undefined", "", "", report_undefined},
    {"flto", "[STYLE]", "", ignore},
    {"O G rpath rpath-link hash-style hash-size exclude-libs stub-group-size "
     "A architecture fuse-ld flto-partition", "VALUE", "", ignore},
    {"compress-debug-sections", "TYPE", "", compress_debug_sections},
    {"vfp11-denorm-fix", "MODE", "", only_none},
    {"I dynamic-linker", "FILE", "", store<&Options::dynamic_linker>},
    {"no-dynamic-linker", "", "", [](State& state, Value) { state.options.dynamic_linker.reset(); }},

    {"shared Bshareable", "", kUseGnuLd, nullptr, "shared objects are"},
    {"h soname version-script dynamic-list", "VALUE", kUseGnuLd, nullptr, "shared objects are"},
    {"EB be8", "", kUseGnuLd, nullptr, "big-endian programs are"},
    {"fix-v4bx-interworking", "", "link with GNU ld if the core needs it", nullptr, "this workaround is"},
    {"retain-symbols-file", "FILE", "use objcopy --keep-symbols afterwards", nullptr, "a list of symbols to keep is"},
};
// clang-format on

}  // namespace

std::span<const OptionEntry> option_table() { return kTable; }

bool is_piggys_own(const OptionEntry& entry) {
  const auto place_of = [](std::string_view name) {
    return std::ranges::find(kTable, name, &OptionEntry::names);
  };
  static const std::pair range(place_of("icf"), place_of("no-hand-over"));
  return &entry >= range.first && &entry <= range.second;
}

}  // namespace piggy::link
