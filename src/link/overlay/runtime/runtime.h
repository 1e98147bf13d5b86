// The manager as an input of the link.
//
// Two files are added. One is the manager's object for the program's core. The other is made here,
// and has the veneers, the table and the state, which are empty until the overlays are known.
// All their sections are named .text or .bss, so that any script keeps them resident.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "link/arm/cortex.h"
#include "link/input/object.h"
#include "link/input/symbols.h"
#include "link/options/overlay_options.h"

namespace piggy::link::overlay {

constexpr std::string_view kRowPrefix = "__piggy_overlay_row_";
constexpr std::string_view kEnter = "__piggy_overlay_enter";
constexpr std::string_view kAfterUse = "__piggy_overlay_after_use";
constexpr std::string_view kVerify = "__piggy_overlay_verify";
constexpr std::string_view kLoadCount = "piggy_overlay_load_count";
constexpr std::string_view kUnpackData = "piggy_unpack_data";
constexpr std::string_view kTable = "__piggy_overlay_table";
constexpr std::string_view kState = "__piggy_overlay_state";
constexpr std::string_view kFirstContext = "__piggy_overlay_first_context";
constexpr std::string_view kSwitch = "piggy_overlay_switch_sized";
constexpr std::string_view kFaultHook = "piggy_overlay_fault";
// What a program may define to have it called during a load.
constexpr std::string_view kHooks[] = {"piggy_overlay_read", kFaultHook,
                                       "piggy_overlay_lock", "piggy_overlay_unlock",
                                       "piggy_overlay_sync", "_ovly_debug_event"};

// Functions of the manager, by name.
using Parts = std::vector<std::string_view>;

struct Runtime {
  arm::Processor processor;
  FileId manager = kNone;
  FileId generated = kNone;
  SectionId veneers = kNone;
  SectionId table = kNone;
  SectionId state = kNone;
  Parts parts = {};  // those that the linker's own code and tables refer to

  bool owns(const InputSection& section) const {
    return section.file == manager || section.file == generated;
  }
};

// Whether an option asks for the manager, or the program uses piggy/overlay.h.
bool wants_runtime(const Options& options, const SymbolTable& symbols);

// The two files. They come after the last input.
std::array<Object, 2> runtime_objects(arm::Cortex cortex);

// Finds them among the inputs, and defines the symbols of the table and the state.
Runtime adopt_runtime(const Options& options, arm::Processor processor, const Inputs& inputs,
                      SymbolTable& symbols);

// For each symbol, whether live code or data outside the manager refers to it.
std::vector<bool> used_symbols(const Runtime& runtime, const Inputs& inputs,
                               const SymbolTable& symbols);

// The manager's sections that its parts, `more` of them and the program's own references lead to.
std::vector<SectionId> needed_sections(const Runtime& runtime, const Parts& more,
                                       const Inputs& inputs, const SymbolTable& symbols);

// Makes those live, and drops the manager's other sections.
Edits keep_only(const std::vector<SectionId>& needed, const Runtime& runtime, const Inputs& inputs);

// What the sections take of flash, or of RAM.
uint32_t size_of(const std::vector<SectionId>& sections, bool in_flash, const Inputs& inputs);

// Defines a hidden symbol in a section of the generated file.
SymbolId define(SymbolTable& symbols, const Runtime& runtime, std::string_view name,
                SectionId section, uint32_t offset, uint32_t size, elf::SymbolType type);

}  // namespace piggy::link::overlay
