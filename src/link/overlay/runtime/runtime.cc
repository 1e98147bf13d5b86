#include "link/overlay/runtime/runtime.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "elf/attributes.h"
#include "link/arm/abi/sections.h"
#include "link/input/referent.h"
#include "link/overlay/runtime/managers.h"

namespace piggy::link::overlay {
namespace {

// The files' names stay clear of patterns such as *overlay*(.text).
Object manager_object(arm::Cortex cortex) {
  Object object = read_object({.name = "piggy runtime", .bytes = manager_for(cortex)},
                              {.keeps_debug_information = false});
  // It passes no floating-point value and no enum, so it suits every variant of the ABI.
  object.file.attributes = {};
  for (InputSection& section : object.sections) {
    if (!section.is_allocated() || arm::is_for_unwinding(section.name)) {
      section.fate = Fate::dropped;
    }
    section.name = section.has_content() ? ".text" : ".bss";
    section.flags |= elf::kSectionRetain;
    section.next_in_group = kNone;
  }
  object.groups.clear();
  return object;
}

Object generated_object() {
  constexpr uint32_t kKept = elf::kSectionAlloc | elf::kSectionRetain;
  Object object{.file = {{.name = "piggy tables"}}};
  object.sections = {
      {.name = ".text", .flags = kKept | elf::kSectionExecute, .alignment = 4},
      {.name = ".text", .flags = kKept, .size = sizeof(abi::OverlayTable), .alignment = 4},
      {.name = ".bss",
       .type = elf::SectionType::nobits,
       .flags = kKept | elf::kSectionWrite,
       .size = sizeof(abi::OverlayState),
       .alignment = 4}};
  return object;
}

// Calls `visit` with each global symbol that the live program refers to.
template <class Visit>
void for_each_use(const Runtime& runtime, const Inputs& inputs, const SymbolTable& symbols,
                  Visit visit) {
  for (const InputSection& section : inputs.sections) {
    if (!section.is_live() || !section.is_allocated() || runtime.owns(section)) continue;
    for (const Relocation each : inputs.relocations_of(section)) {
      const SymbolId id = referent_of(inputs, symbols, each.symbol).global;
      if (id != kNone) visit(id);
    }
  }
}

// For a program that includes piggy/freertos.h.
void adopt_freertos(Runtime& runtime, SymbolTable& symbols) {
  for (const std::string_view name :
       {kFreeRtosSwitch, {"pxCurrentTCB"}, {"vTaskSuspendAll"}, {"xTaskResumeAll"}}) {
    if (symbols[symbols.find(name)].is_defined()) continue;
    throw Error(fmt::format("piggy/freertos.h is included, but nothing defines {}", name),
                "link the FreeRTOS kernel, built for one core");
  }
  if (runtime.has_default(kLockHook, symbols) && runtime.has_default(kUnlockHook, symbols)) {
    put_in_place(kLockHook, "__piggy_overlay_freertos_lock", symbols);
    put_in_place(kUnlockHook, "__piggy_overlay_freertos_unlock", symbols);
  }
  runtime.threads = Threads::freertos;
}

}  // namespace

void Runtime::need(std::string_view part) {
  if (!part.empty() && std::ranges::find(parts, part) == parts.end()) parts.push_back(part);
}

bool Runtime::has_default(std::string_view hook, const SymbolTable& symbols) const {
  if (threads == Threads::freertos && (hook == kLockHook || hook == kUnlockHook)) return false;
  const Symbol& symbol = symbols[symbols.find(hook)];
  return symbol.definition == Definition::section && symbol.file == manager;
}

void put_in_place(std::string_view name, std::string_view function, SymbolTable& symbols) {
  Symbol& symbol = symbols[symbols.find(name)];
  name = symbol.name;
  symbol = symbols[symbols.find(function)];
  symbol.name = name;
}

SymbolId define(SymbolTable& symbols, const Runtime& runtime, std::string_view name,
                SectionId section, uint32_t offset, uint32_t size, elf::SymbolType type) {
  const SymbolId id = symbols.intern_copy(name);
  symbols[id] = {.name = symbols[id].name,
                 .value = offset,
                 .size = size,
                 .section = section,
                 .file = runtime.generated,
                 .definition = Definition::section,
                 .type = type,
                 .visibility = elf::Visibility::hidden,
                 .thumb = type == elf::SymbolType::function,
                 .referenced = true};
  return id;
}

bool wants_runtime(const Options& options, const SymbolTable& symbols) {
  if (options.automatic || options.compress_overlays || options.compress_data) return true;
  for (SymbolId id = 0; id < symbols.size(); ++id) {
    const Symbol& symbol = symbols[id];
    if (symbol.is_defined() || !symbol.referenced || symbol.weak) continue;
    if (symbol.name.starts_with("piggy_overlay_") || symbol.name == kUnpackData) return true;
  }
  return false;
}

std::array<Object, 2> runtime_objects(arm::Cortex cortex) {
  return {manager_object(cortex), generated_object()};
}

Runtime adopt_runtime(const Options& options, arm::Processor processor, const Inputs& inputs,
                      SymbolTable& symbols) {
  const FileId generated = inputs.synthetic_file() - 1;
  const std::vector<SectionId>& sections = inputs.files[generated].sections;
  Runtime runtime{processor, generated - 1, generated, sections[0], sections[1], sections[2]};
  if (options.automatic) runtime.parts.push_back(kEnter.plain);
  if (options.automatic && symbols.find("__piggy_overlay_freertos") != kNone) {
    adopt_freertos(runtime, symbols);
  }
  if (options.checksums) runtime.parts.push_back(kVerify);
  define(symbols, runtime, kTable, runtime.table, 0, 0, elf::SymbolType::object);
  define(symbols, runtime, kState, runtime.state, 0, 0, elf::SymbolType::object);
  define(symbols, runtime, kOutermostCalls, runtime.state, 0, 0, elf::SymbolType::object);
  define(symbols, runtime, kPointerCalls, runtime.veneers, 0, 0, elf::SymbolType::none);
  // Which overlays there are is known only after the check for undefined symbols.
  for (SymbolId id = 0; id < symbols.size(); ++id) {
    if (symbols[id].is_defined() || !symbols[id].name.starts_with(kRowPrefix)) continue;
    define(symbols, runtime, symbols[id].name, runtime.table, 0, 0, elf::SymbolType::object);
  }
  return runtime;
}

std::vector<bool> used_symbols(const Runtime& runtime, const Inputs& inputs,
                               const SymbolTable& symbols) {
  std::vector<bool> is_used(symbols.size());
  for_each_use(runtime, inputs, symbols, [&](SymbolId id) { is_used[id] = true; });
  return is_used;
}

Runtime with_threads(Runtime runtime, const Inputs& inputs, const SymbolTable& symbols) {
  if (!used_symbols(runtime, inputs, symbols)[symbols.find(kSwitch)]) return runtime;
  if (runtime.threads == Threads::freertos) {
    throw Error(
        "piggy/freertos.h is included, and piggy_overlay_switch is called too",
        "remove that call, which may be in traceTASK_SWITCHED_IN: the header does its work");
  }
  runtime.threads = Threads::by_calls;
  return runtime;
}

std::vector<SectionId> needed_sections(const Runtime& runtime, const Parts& more,
                                       const Inputs& inputs, const SymbolTable& symbols) {
  std::vector<SectionId> needed;
  const auto need = [&](SectionId id) {
    if (id == kNone || inputs.sections[id].file != runtime.manager) return;
    if (std::ranges::find(needed, id) == needed.end()) needed.push_back(id);
  };
  for (const Parts* parts : {&runtime.parts, &more}) {
    for (const std::string_view name : *parts) need(symbols[symbols.find(name)].section);
  }
  for_each_use(runtime, inputs, symbols, [&](SymbolId id) { need(symbols[id].section); });
  for (size_t next = 0; next < needed.size(); ++next) {
    for (const Relocation each : inputs.relocations_of(inputs.sections[needed[next]])) {
      need(referent_of(inputs, symbols, each.symbol).section);
    }
  }
  return needed;
}

Edits keep_only(const std::vector<SectionId>& needed, const Runtime& runtime,
                const Inputs& inputs) {
  Edits edits;
  for (const SectionId id : inputs.files[runtime.manager].sections) {
    if (inputs.sections[id].fate == Fate::discarded) continue;
    const bool is_needed = std::ranges::find(needed, id) != needed.end();
    edits.fates.emplace_back(id, is_needed ? Fate::live : Fate::dropped);
  }
  return edits;
}

uint32_t size_of(const std::vector<SectionId>& sections, bool in_flash, const Inputs& inputs) {
  uint32_t size = 0;
  for (const SectionId id : sections) {
    const InputSection& section = inputs.sections[id];
    if (section.has_content() == in_flash) size = align_up(size, section.alignment) + section.size;
  }
  return size;
}

}  // namespace piggy::link::overlay
