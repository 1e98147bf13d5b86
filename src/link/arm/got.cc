#include "link/arm/got.h"

#include <fmt/core.h>

#include <algorithm>

#include "link/arm/abi/instructions.h"

namespace piggy::link::arm {
namespace {

constexpr uint32_t kHeaderSize = 12;  // three words that a dynamic loader would use
constexpr uint32_t kOnlyModule = 1;

bool may_use_got(const ObjectFile& file, const Options& options) {
  return file.needs.got || (file.needs.target2 && options.target2 == Target2::got_relative);
}

}  // namespace

Formula formula_of(const RelocationType& type, const Options& options) {
  if (type.formula == Formula::target1) {
    return options.target1_is_relative ? Formula::relative : Formula::absolute;
  }
  if (type.formula != Formula::target2) return type.formula;
  if (options.target2 == Target2::got_relative) return Formula::entry_relative;
  return options.target2 == Target2::relative ? Formula::relative : Formula::absolute;
}

Got::Key Got::key_of(const Addresses& addresses, Formula formula, SymbolRef symbol) {
  if (formula == Formula::tls_local_dynamic) return {Kind::module, {}};
  return {formula == Formula::tls_dynamic        ? Kind::module_and_offset
          : formula == Formula::tls_initial_exec ? Kind::thread_offset
                                                 : Kind::address,
          addresses.identity_of(symbol)};
}

Edits Got::create(const Inputs& inputs, SymbolTable& symbols) {
  Symbol& symbol = symbols[symbols.intern("_GLOBAL_OFFSET_TABLE_")];
  header_is_wanted_ = symbol.referenced && !symbol.is_defined();
  if (!header_is_wanted_ && std::ranges::none_of(inputs.files, [&](const ObjectFile& file) {
        return may_use_got(file, options_);
      })) {
    return {};
  }
  const InputSection table{.name = ".got",
                           .file = inputs.synthetic_file(),
                           .flags = elf::kSectionAlloc | elf::kSectionWrite,
                           .alignment = 4,
                           .entry_size = 4};
  InputSection header = table;
  header.name = ".got.plt";
  header.size = kHeaderSize;
  table_ = inputs.sections.size();
  header_ = table_ + 1;
  if (!symbol.is_defined()) {
    symbol = {.name = symbol.name,
              .section = header_,
              .file = header.file,
              .definition = Definition::section,
              .type = elf::SymbolType::object,
              .visibility = elf::Visibility::hidden,
              .referenced = symbol.referenced};
  }
  return {.added = {table, header}};
}

void Got::require_table(const Inputs& inputs, SectionId user) const {
  if (inputs.sections[table_].is_live()) return;
  throw Error(fmt::format("{} needs .got, which the script discards", describe(inputs, user)),
              "give .got a place in the script, or compile without -fpic");
}

Edits Got::drop_if_unused(const Inputs& inputs) const {
  if (table_ == kNone) return {};
  for (SectionId id = inputs.sections.size(); id-- > 0;) {
    const InputSection& section = inputs.sections[id];
    if (!section.is_live() || !may_use_got(inputs.files[section.file], options_)) continue;
    for (const Relocation relocation : inputs.relocations_of(section)) {
      if (formula_of(relocation_type(relocation.type), options_) < Formula::got_origin) continue;
      require_table(inputs, id);
      return {};
    }
  }
  if (header_is_wanted_) return {};
  return {.fates = {{table_, Fate::dropped}, {header_, Fate::dropped}}};
}

Changes Got::resize(const View& view, Diagnostics&) {
  if (table_ == kNone) return {};
  const Inputs& inputs = view.addresses.inputs();
  entries_.clear();
  uint32_t size = 0;
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    const InputSection& section = inputs.sections[id];
    if (!section.is_live() || !may_use_got(inputs.files[section.file], options_)) continue;
    for (const Relocation relocation : view.addresses.relocations_of(id)) {
      const Formula formula = formula_of(relocation_type(relocation.type), options_);
      if (formula >= Formula::got_origin) require_table(inputs, id);
      if (formula < Formula::entry_absolute) continue;
      const Key key = key_of(view.addresses, formula, relocation.symbol);
      if (entries_.try_emplace(key, Entry{relocation.symbol, size}).second) {
        size += key.first >= Kind::module_and_offset ? 8 : 4;
      }
    }
  }
  if (size == inputs.sections[table_].size) return {};
  return {{.sizes = {{table_, size}}}};
}

void Got::write(const View& view, Made& made) const {
  if (table_ == kNone) return;
  const Addresses& addresses = view.addresses;
  Bytes content(addresses.inputs().sections[table_].size);
  for (const auto& [key, entry] : entries_) {
    const Target target = addresses.of(entry.symbol);
    uint8_t* place = &content[entry.offset];
    switch (key.first) {
      case Kind::address: store32(place, target.value()); break;
      case Kind::thread_offset: store32(place, target.address - addresses.thread_pointer()); break;
      case Kind::module_and_offset:
        store32(place + 4, target.address - addresses.tls_start());
        [[fallthrough]];
      case Kind::module: store32(place, kOnlyModule); break;
    }
  }
  made.contents[table_] = std::move(content);
  Bytes& header = made.contents[header_] = Bytes(kHeaderSize);
  const SymbolId dynamic = addresses.symbols().find("_DYNAMIC");
  if (dynamic != kNone &&
      addresses.symbols()[dynamic].file == addresses.inputs().synthetic_file()) {
    store32(header.data(), addresses.of_global(dynamic).address);
  }
}

std::map<uint32_t, SymbolRef> Got::addresses() const {
  std::map<uint32_t, SymbolRef> all;
  for (const auto& [key, entry] : entries_) {
    if (key.first == Kind::address) all[entry.offset] = entry.symbol;
  }
  return all;
}

uint32_t Got::origin(const Addresses& addresses) const {
  const Layout& layout = addresses.layout();
  const Position& position = layout.inputs[table_];
  return position.output == kNone ? position.address : layout.sections[position.output].address;
}

uint32_t Got::entry_address(const Addresses& addresses, Formula formula, SymbolRef symbol) const {
  return addresses.of_section(table_) + entries_.at(key_of(addresses, formula, symbol)).offset;
}

}  // namespace piggy::link::arm
