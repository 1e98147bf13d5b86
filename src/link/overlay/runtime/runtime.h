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
// A way into the manager, and its twin for programs with threads; see target/overlay/calls.S.
struct Way {
  std::string_view plain, noting;
};
constexpr Way kEnter{"__piggy_overlay_enter", "__piggy_overlay_enter_noting"};
constexpr Way kTranslate{"__piggy_overlay_translate", "__piggy_overlay_translate_noting"};
constexpr Way kResume{"__piggy_overlay_resume", "__piggy_overlay_resume_noting"};
constexpr std::string_view kLeave = "__piggy_overlay_leave";
constexpr std::string_view kEnterOnce = "__piggy_overlay_enter_once";
constexpr std::string_view kFreeRtosSwitch = "vTaskSwitchContext";
constexpr std::string_view kSwitchForFreeRtos = "__piggy_overlay_freertos_switch";
constexpr std::string_view kVerify = "__piggy_overlay_verify";
constexpr std::string_view kLoadCount = "piggy_overlay_load_count";
constexpr std::string_view kUnpackData = "piggy_unpack_data";
constexpr std::string_view kTable = "__piggy_overlay_table";
constexpr std::string_view kState = "__piggy_overlay_state";
constexpr std::string_view kOutermostCalls = "__piggy_overlay_outermost_calls";
constexpr std::string_view kBase = "__piggy_overlay_base";
constexpr std::string_view kPointerCalls = "__piggy_overlay_pointer_calls";
// For a debugger: the stubs and the return points lie between these.
constexpr std::string_view kReturns = "__piggy_overlay_returns";
constexpr std::string_view kReturnsEnd = "__piggy_overlay_returns_end";
constexpr std::string_view kSwitch = "piggy_overlay_switch_sized";
constexpr std::string_view kLoaders[] = {"piggy_overlay_load", "piggy_overlay_pin",
                                         "piggy_overlay_wipe", kSwitch};
constexpr std::string_view kReadHook = "piggy_overlay_read";
constexpr std::string_view kFaultHook = "piggy_overlay_fault";
constexpr std::string_view kLockHook = "piggy_overlay_lock";
constexpr std::string_view kUnlockHook = "piggy_overlay_unlock";
constexpr std::string_view kSyncHook = "piggy_overlay_sync";
// What a program may define to have it called during a load.
constexpr std::string_view kHooks[] = {kReadHook,   kFaultHook, kLockHook,
                                       kUnlockHook, kSyncHook,  "_ovly_debug_event"};

// How the manager learns of a switch.
enum class Threads : uint8_t { none, by_calls, freertos };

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
  Threads threads = Threads::none;

  void need(std::string_view part);
  bool has_threads() const { return threads != Threads::none; }
  // Whether the hook is one of the manager's that calls none of the program's code.
  bool has_default(std::string_view hook, const SymbolTable& symbols) const;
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

// As `name = function;` in a script would.
void put_in_place(std::string_view name, std::string_view function, SymbolTable& symbols);

// For each symbol, whether live code or data outside the manager refers to it.
std::vector<bool> used_symbols(const Runtime& runtime, const Inputs& inputs,
                               const SymbolTable& symbols);

// Only once garbage is collected is it known whether the program calls piggy_overlay_switch.
Runtime with_threads(Runtime runtime, const Inputs& inputs, const SymbolTable& symbols);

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
