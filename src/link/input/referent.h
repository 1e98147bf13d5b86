// What a relocation refers to. Every pass finds that here; layout/addresses.h adds the address.
#pragma once

#include "link/input/inputs.h"
#include "link/input/symbols.h"

namespace piggy::link {

struct Referent {
  SymbolId global = kNone;  // kNone for a local symbol
  Definition definition = Definition::none;
  SectionId section = kNone;  // kNone unless that is the definition
  uint32_t value = 0;         // this and the rest are as in Symbol
  elf::SymbolType type = elf::SymbolType::none;
  bool thumb = false;
  bool is_bare_address = false;
  bool is_weakly_defined = false;  // or, if it is undefined, only wanted weakly by all
  bool is_weakly_wanted = false;   // by this file, whatever the others want
};

// It is inlined, so that a caller pays only for the fields that it reads.
[[gnu::always_inline]] inline Referent referent_of(const Inputs& inputs, const SymbolTable& symbols,
                                                   SymbolRef name) {
  SymbolId id = name.index;
  bool is_weakly_wanted = false;
  if (name.file != kNone) {
    const ObjectFile& file = inputs.files[name.file];
    const SymbolEntry& entry = file.symbols[name.index];
    id = file.global_at(name.index);
    if (id == kNone) {
      const SectionId section = inputs.after_folding(file.section_of(name.index));
      return {.definition = section != kNone ? Definition::section : Definition::absolute,
              .section = section,
              .value = value_of(entry),
              .type = type_of(entry),
              .thumb = is_thumb(entry)};
    }
    is_weakly_wanted = binding_of(entry) == elf::Binding::weak;
  }
  const Symbol& symbol = symbols[id];
  return {.global = id,
          .definition = symbol.definition,
          .section = symbol.definition == Definition::section ? symbol.section : kNone,
          .value = symbol.value,
          .type = symbol.type,
          .thumb = symbol.thumb,
          .is_bare_address = symbol.is_bare_address,
          .is_weakly_defined = symbol.weak,
          .is_weakly_wanted = is_weakly_wanted};
}

// Equal for all references to the same symbol.
inline SymbolRef identity_of(const Inputs& inputs, const SymbolTable& symbols, SymbolRef name) {
  const SymbolId global = referent_of(inputs, symbols, name).global;
  return global == kNone ? name : SymbolRef::global(global);
}

}  // namespace piggy::link
