#include "link/arm/gateways.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "elf/reader.h"
#include "link/arm/abi/assembler.h"
#include "link/arm/abi/sections.h"
#include "link/input/made_object.h"

namespace piggy::link::arm {
namespace {

constexpr uint32_t kGatewaySize = 8;
// The security attribution unit marks memory in steps of this.
constexpr uint32_t kSecurityGranule = 32;

struct EntryFunction {
  std::string_view name;
  SymbolId code = kNone;
  bool needs_gateway = false;  // or its source has one of its own
};

std::vector<EntryFunction> find_entry_functions(const Objects& objects) {
  const SymbolTable& symbols = objects.symbols;
  std::vector<EntryFunction> found;
  for (SymbolId id = 0; id < symbols.size(); ++id) {
    const Symbol& code = symbols[id];
    if (code.definition != Definition::section || !code.name.starts_with(kSecureEntryPrefix))
      continue;
    const std::string_view name = code.name.substr(kSecureEntryPrefix.size());
    const SymbolId plain = symbols.find(name);
    const std::string file = to_string(objects.inputs.files[code.file]);
    if (plain == kNone || !symbols[plain].is_defined() || !code.thumb || !symbols[plain].thumb) {
      throw Error(
          fmt::format("{}: {} and {} must both be global Thumb functions", file, name, code.name),
          "give each .global, and .type NAME, %function");
    }
    if (symbols[plain].section != code.section) {
      throw Error(
          fmt::format("{}: {} is an entry function, but the definition that counts is in {}", file,
                      name, to_string(objects.inputs.files[symbols[plain].file])),
          "define both of its names in one section");
    }
    found.push_back({name, id, symbols[plain].value == code.value});
  }
  std::ranges::reverse(found);
  std::ranges::stable_sort(found, {},
                           [](const EntryFunction& each) { return bucket_of(each.name, 0); });
  return found;
}

// The names, by address.
using Imports = std::map<uint32_t, std::string>;

Imports read_imports(ByteView library, const std::vector<EntryFunction>& functions) {
  std::map<std::string_view, bool> needs_gateway;
  for (const EntryFunction& each : functions) needs_gateway[each.name] = each.needs_gateway;
  Imports imports;
  for (const elf::Symbol& symbol : elf::read_symbols(elf::read_elf(library))) {
    if (symbol.binding == elf::Binding::local) continue;
    if (symbol.section != elf::kAbsoluteIndex || !has_thumb_bit(symbol.type, symbol.value)) {
      throw Error(fmt::format("{} is not the address of a gateway, so this is no import library",
                              symbol.name),
                  "give the file that --cmse-implib --out-implib wrote");
    }
    const auto function = needs_gateway.find(symbol.name);
    if (function == needs_gateway.end()) {
      throw Error(
          fmt::format("{} is no longer an entry function, and non-secure code may still call it",
                      symbol.name),
          "keep it as a function that refuses, or drop --in-implib and link the non-secure image "
          "again");
    }
    if (!function->second) continue;
    if (symbol.size != kGatewaySize || symbol.value % kGatewaySize != 1 ||
        !imports.emplace(without_state(symbol.value), symbol.name).second) {
      throw Error(fmt::format("{} at {:#x} does not have {} aligned bytes of its own", symbol.name,
                              symbol.value - 1, kGatewaySize));
    }
  }
  constexpr uint32_t kWidest = 1 << 24;
  if (!imports.empty() && imports.rbegin()->first - imports.begin()->first > kWidest) {
    throw Error("its gateways are more than 16 MiB apart");
  }
  return imports;
}

// `offsets` are by name.
Object gateway_object(const std::vector<EntryFunction>& functions, const SymbolTable& symbols,
                      const std::map<std::string_view, uint32_t>& offsets, uint32_t size) {
  constexpr uint32_t kSecureGateway = 0xe97fe97f;
  constexpr uint32_t kBranchToSymbol = 0xf7ffbffe;
  const auto info = [](elf::Binding binding) {
    return elf::symbol_info(binding, elf::SymbolType::function);
  };
  Bytes code(align_up(size, kSecurityGranule));
  std::vector<NamedSymbol> locals;
  std::vector<NamedSymbol> globals;
  std::map<uint32_t, const EntryFunction*> in_order;
  for (const EntryFunction& each : functions) {
    if (each.needs_gateway) in_order[offsets.at(each.name)] = &each;
  }
  for (const auto& [offset, function] : in_order) {
    locals.push_back({"$t", {.value = offset, .section = 1}});
    if (offset + kGatewaySize < code.size() && !in_order.contains(offset + kGatewaySize)) {
      locals.push_back({kDataMark, {.value = offset + kGatewaySize, .section = 1}});
    }
  }
  std::vector<RelocationRecord> records;
  for (const auto& [offset, function] : in_order) {
    store_thumb32(&code[offset], kSecureGateway);
    store_thumb32(&code[offset + 4], kBranchToSymbol);
    const uint32_t index = 1 + locals.size() + globals.size();
    records.push_back({offset + 4, index << 8 | kThumbJump24});
    globals.push_back({symbols[function->code].name, {.info = info(elf::Binding::global)}});
    // Being weak, it counts only through with_gateways.
    globals.push_back({function->name,
                       {.value = offset | 1,
                        .size = kGatewaySize,
                        .info = info(elf::Binding::weak),
                        .section = 1}});
  }
  const InputSection section{
      .name = kGatewaysName,
      .flags = elf::kSectionAlloc | elf::kSectionExecute | elf::kSectionRetain,
      .size = static_cast<uint32_t>(code.size()),
      .alignment = kSecurityGranule};
  Object object = make_object({.name = "secure gateways"}, {section}, locals, globals);
  object.sections[0].content = object.buffers.emplace_back(std::move(code)).bytes();
  object.sections[0].records = keep_in(object, records);
  return object;
}

}  // namespace

GatewayPlan plan_gateways(const Objects& objects, const link::Options& options,
                          const FileReader& read, Diagnostics& diagnostics) {
  const std::vector<EntryFunction> functions = find_entry_functions(objects);
  GatewayPlan plan;
  Imports imports;
  if (const std::optional<std::string>& path = options.old_import_library) {
    const FoundFile library = FileFinder(options, *objects.script, read).at(*path);
    imports = within(*path, [&] { return read_imports(library.content.bytes(), functions); });
  }

  std::map<std::string_view, uint32_t> offsets;
  uint32_t size = 0;
  if (!imports.empty())
    plan.gateways.address = imports.begin()->first / kSecurityGranule * kSecurityGranule;
  for (const auto& [address, name] : imports) {
    size = (offsets[name] = address - plan.gateways.address.value_or(0)) + kGatewaySize;
  }
  std::vector<std::string> added;
  for (const EntryFunction& each : functions) {
    plan.gateways.functions.push_back(each.code);
    if (!each.needs_gateway || !offsets.try_emplace(each.name, size).second) continue;
    size += kGatewaySize;
    added.emplace_back(each.name);
  }
  if (options.old_import_library && !options.import_library && !added.empty()) {
    diagnostics.add({Severity::error,
                     "there are new entry functions, and no import library is written for them",
                     std::move(added), "add --out-implib FILE"});
  }
  if (size == 0) return plan;
  plan.object = gateway_object(functions, objects.symbols, offsets, size);
  plan.gateways.section = objects.inputs.sections.size();
  return plan;
}

SymbolTable with_gateways(SymbolTable symbols, const Gateways& gateways, const Inputs& inputs) {
  if (gateways.section == kNone) return symbols;
  const FileId id = inputs.sections[gateways.section].file;
  const ObjectFile& file = inputs.files[id];
  for (uint32_t index = file.first_global; index < file.symbols.size(); ++index) {
    if (file.section_of(index) == kNone) continue;
    Symbol& symbol = symbols[file.global_at(index)];
    symbol.file = id;
    symbol.section = gateways.section;
    symbol.value = value_of(file.symbols[index]);
    symbol.size = kGatewaySize;
  }
  return symbols;
}

void check_gateways(const Gateways& gateways, const Addresses& addresses,
                    const Placement& placement, Diagnostics& diagnostics) {
  const Layout& layout = addresses.layout();
  for (const SymbolId id : gateways.functions) {
    const auto holds_it = [&](const Window& window) {
      return std::ranges::count(window.members, addresses.of_global(id).output) != 0;
    };
    if (std::ranges::none_of(layout.windows, holds_it)) continue;
    diagnostics.add({Severity::error,
                     fmt::format("the entry function {} is in an overlay",
                                 addresses.symbols()[id].name.substr(kSecureEntryPrefix.size())),
                     {},
                     "keep it resident, and let it call the overlay"});
  }
  if (gateways.section == kNone) return;
  const Position& position = layout.inputs[gateways.section];
  const PlacedSection* output = position.output == kNone
                                    ? nullptr
                                    : &placement.sections[layout.sections[position.output].placed];
  if (output == nullptr || (output->statement == nullptr && !output->forced_address)) {
    diagnostics.add({Severity::error,
                     "the secure gateways have no address",
                     {},
                     fmt::format("give the script an output section {0} in non-secure callable "
                                 "memory, or add --section-start={0}=ADDRESS",
                                 kGatewaysName)});
  } else if (gateways.address && *gateways.address != position.address) {
    diagnostics.add(
        {Severity::error,
         fmt::format(
             "the secure gateways would start at {:#010x}, and --in-implib has them at {:#010x}",
             position.address, *gateways.address),
         {},
         fmt::format("give {} that address, or link the non-secure image again", kGatewaysName)});
  }
}

}  // namespace piggy::link::arm
