#include "link/arm/got.h"

#include <fmt/core.h>

#include <algorithm>

#include "link/arm/abi/instructions.h"

namespace piggy::link::arm {
namespace {

constexpr uint32_t kHeaderSize = 12;  // three words that a dynamic loader would use
constexpr uint32_t kOnlyModule = 1;

bool may_use_got(const ObjectFile& file, const Options& options) {
  return file.uses_got || (file.uses_target2 && options.target2 == Target2::got_relative);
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

Got::Key Got::key_of(const Inputs& inputs, Formula formula, SymbolRef symbol) {
  if (formula == Formula::tls_local_dynamic) return {Kind::module, {}};
  return {formula == Formula::tls_dynamic        ? Kind::module_and_offset
          : formula == Formula::tls_initial_exec ? Kind::thread_offset
                                                 : Kind::address,
          identity_of(inputs, symbol)};
}

void Got::create(const Options& options, Inputs& inputs, SymbolTable& symbols) {
  const SymbolId id = symbols.intern("_GLOBAL_OFFSET_TABLE_");
  Symbol& symbol = symbols[id];
  header_is_wanted_ = symbol.referenced && !symbol.is_defined();
  if (!header_is_wanted_ &&
      std::none_of(inputs.files.begin(), inputs.files.end(),
                   [&](const ObjectFile& file) { return may_use_got(file, options); })) {
    return;
  }
  InputSection section{.name = ".got",
                       .file = inputs.synthetic_file(),
                       .flags = elf::kSectionAlloc | elf::kSectionWrite,
                       .alignment = 4,
                       .entry_size = 4};
  table_ = inputs.add(section);
  section.name = ".got.plt";
  section.size = kHeaderSize;
  section.content = inputs.keep(Bytes(kHeaderSize));
  header_ = inputs.add(section);
  if (symbol.is_defined()) return;
  symbol = {.name = symbol.name,
            .section = header_,
            .file = section.file,
            .definition = Definition::section,
            .type = elf::SymbolType::object,
            .visibility = elf::Visibility::hidden,
            .referenced = symbol.referenced};
}

void Got::allocate(const Options& options, Inputs& inputs) {
  if (table_ == kNone) return;
  entries_.clear();
  SectionId user = kNone;
  uint32_t size = 0;
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    const InputSection& section = inputs.sections[id];
    if (!section.is_live() || !may_use_got(inputs.files[section.file], options)) continue;
    for (const Relocation& relocation : section.relocations) {
      const Formula formula = formula_of(relocation_type(relocation.type()), options);
      if (formula >= Formula::got_origin) user = id;
      if (formula < Formula::entry_absolute) continue;
      const SymbolRef symbol{section.file, relocation.symbol()};
      const Key key = key_of(inputs, formula, symbol);
      if (entries_.try_emplace(key, Entry{symbol, size}).second) {
        size += key.first >= Kind::module_and_offset ? 8 : 4;
      }
    }
  }
  InputSection& table = inputs.sections[table_];
  table.size = size;
  if (user != kNone && !table.is_live()) {
    throw Error(fmt::format("{} needs .got, which the script discards", describe(inputs, user)),
                "give .got a place in the script, or compile without -fpic");
  }
  if (user == kNone && !header_is_wanted_) {
    table.fate = inputs.sections[header_].fate = Fate::dropped;
  }
}

void Got::fill(const Addresses& addresses, Inputs& inputs) const {
  if (table_ == kNone) return;
  Bytes content(inputs.sections[table_].size);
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
  inputs.sections[table_].content = inputs.keep(std::move(content));
}

uint32_t Got::origin(const Addresses& addresses) const {
  const Layout& layout = addresses.layout();
  const Position& position = layout.inputs[table_];
  return position.output == kNone ? position.address : layout.sections[position.output].address;
}

uint32_t Got::entry_address(const Addresses& addresses, Formula formula, SymbolRef symbol) const {
  return addresses.of_section(table_) +
         entries_.at(key_of(addresses.inputs(), formula, symbol)).offset;
}

}  // namespace piggy::link::arm
