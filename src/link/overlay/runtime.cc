#include "link/overlay/runtime.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "elf/attributes.h"

namespace piggy::link::overlay {
namespace {

// What the objects' build attributes say of the core.
struct Processor {
  std::set<uint64_t> architectures;
  std::set<uint64_t> profiles;
  uint32_t float_registers = 0;  // of 64 bits
  bool has_mve = false;
  bool has_landing_pads = false;
};

Processor read_processor(const Inputs& inputs) {
  constexpr elf::Tag kMveArch{48}, kBtiUse{74};
  Processor processor;
  for (const ObjectFile& file : inputs.files) {
    if (file.attributes.empty()) continue;
    const elf::Attributes attributes = within(to_string(file), [&] {
      return elf::read_attributes(file.attributes, std::endian::little);
    });
    processor.architectures.insert(attributes.number(elf::Tag::cpu_arch).value_or(0));
    processor.profiles.insert(attributes.number(elf::Tag::cpu_arch_profile).value_or(0));
    // VFPv3, VFPv4 and ARMv8 are 3, 5 and 7, and their 16-register forms follow each.
    const uint64_t fp = attributes.number(elf::Tag::fp_arch).value_or(0);
    const uint32_t registers = fp == 0 ? 0 : fp >= 3 && fp % 2 == 1 ? 32 : 16;
    processor.float_registers = std::max(processor.float_registers, registers);
    processor.has_mve |= attributes.number(kMveArch).value_or(0) != 0;
    processor.has_landing_pads |= attributes.number(kBtiUse).value_or(0) != 0;
  }
  return processor;
}

Core core_of(const Processor& processor) {
  enum : uint64_t { kV7 = 10, kV6M, kV6SM, kV7EM, kV8A, kV8R, kV8MBase, kV8MMain, kV81M = 21 };
  const auto has = [&](auto... any) { return (processor.architectures.contains(any) || ...); };
  const bool is_v7em = has(kV7EM, kV8MMain, kV81M);
  if (is_v7em || (has(kV7) && processor.profiles.contains('M'))) {
    return processor.has_landing_pads ? Core::bti : is_v7em ? Core::v7em : Core::v7m;
  }
  if (has(kV6M, kV6SM, kV8MBase)) return Core::v6m;
  if (has(kV7, kV8A, kV8R)) return Core::v7ar;
  throw Error("the overlay manager needs a Cortex core, and no object was compiled for one",
              "compile with -mcpu=cortex-..., or copy the overlays by hand from __load_start_NAME");
}

Floats floats_of(const Processor& processor, Core core) {
  if (core == Core::v7ar && processor.float_registers == 32) return Floats::d32;
  if (core == Core::v6m) return Floats::none;
  if (core != Core::v7ar && processor.has_mve) return Floats::mve;
  return processor.float_registers != 0 ? Floats::d16 : Floats::none;
}

// The files' names stay clear of patterns such as *overlay*(.text).
Object manager_object(Core core) {
  Object object = read_object({.name = "piggy runtime"}, manager_for(core), false);
  // It passes no floating-point value and no enum, so it suits every variant of the ABI.
  object.file.attributes = {};
  for (InputSection& section : object.sections) {
    if (!section.is_allocated() || section.name.starts_with(".ARM.ex")) {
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
  Object object{.file = {.name = "piggy tables", .section_at = {kNone, 0, 1, 2}}};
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
void for_each_use(const Runtime& runtime, const Inputs& inputs, Visit visit) {
  for (const InputSection& section : inputs.sections) {
    if (!section.is_live() || !section.is_allocated() || runtime.owns(section)) continue;
    const ObjectFile& file = inputs.files[section.file];
    for (const Relocation& each : section.relocations) {
      if (each.symbol() >= file.first_global)
        visit(file.globals[each.symbol() - file.first_global]);
    }
  }
}

}  // namespace

SectionId section_of(const ObjectFile& file, uint32_t index, const SymbolTable& symbols) {
  const SymbolId global = file.global_at(index);
  if (global == kNone) return file.section_of(index);
  return symbols[global].definition == Definition::section ? symbols[global].section : kNone;
}

std::string_view decoder_of(abi::OverlayCodec codec) {
  return codec == abi::OverlayCodec::lz4 ? "__piggy_overlay_unpack_lz4"
                                         : "__piggy_overlay_unpack_deflate";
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

std::optional<Runtime> add_runtime(const Options& options, Resolver& resolver, Inputs& inputs,
                                   SymbolTable& symbols) {
  if (!wants_runtime(options, symbols)) return {};
  const Processor processor = read_processor(inputs);
  const Core core = core_of(processor);
  resolver.add(manager_object(core));
  resolver.add(generated_object());

  const FileId generated = inputs.files.size() - 1;
  const std::vector<SectionId>& sections = inputs.files[generated].sections;
  const Runtime runtime{
      core,       floats_of(processor, core), generated - 1, generated, sections[0], sections[1],
      sections[2]};
  define(symbols, runtime, kTable, runtime.table, 0, 0, elf::SymbolType::object);
  define(symbols, runtime, kState, runtime.state, 0, 0, elf::SymbolType::object);
  define(symbols, runtime, kFirstContext, runtime.state, 0, 0, elf::SymbolType::object);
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
  for_each_use(runtime, inputs, [&](SymbolId id) { is_used[id] = true; });
  return is_used;
}

std::vector<SectionId> needed_sections(const std::vector<std::string_view>& roots,
                                       const Runtime& runtime, const Inputs& inputs,
                                       const SymbolTable& symbols) {
  std::vector<SectionId> needed;
  const auto need = [&](SectionId id) {
    if (id == kNone || inputs.sections[id].file != runtime.manager) return;
    if (std::ranges::find(needed, id) == needed.end()) needed.push_back(id);
  };
  for (const std::string_view name : roots) need(symbols[symbols.find(name)].section);
  for_each_use(runtime, inputs, [&](SymbolId id) { need(symbols[id].section); });
  for (size_t next = 0; next < needed.size(); ++next) {
    for (const Relocation& each : inputs.sections[needed[next]].relocations) {
      need(section_of(inputs.files[runtime.manager], each.symbol(), symbols));
    }
  }
  return needed;
}

void keep_only(const std::vector<SectionId>& needed, const Runtime& runtime, Inputs& inputs) {
  for (const SectionId id : inputs.files[runtime.manager].sections) {
    Fate& fate = inputs.sections[id].fate;
    if (fate == Fate::discarded) continue;
    fate = std::ranges::find(needed, id) != needed.end() ? Fate::live : Fate::dropped;
  }
}

}  // namespace piggy::link::overlay
