// An object that the linker puts together, so that every pass treats it like one of the user's.
#pragma once

#include "elf/writer.h"
#include "link/input/object.h"

namespace piggy::link {

struct NamedSymbol {
  std::string_view name;
  SymbolEntry entry = {};  // its section counts from 1
};

// The symbols are numbered from 1, the local ones first.
Object make_object(InputFile file, std::vector<InputSection> sections,
                   const std::vector<NamedSymbol>& locals, const std::vector<NamedSymbol>& globals);

// Copies a table into the object's buffers.
template <class Entry>
std::span<const Entry> keep_in(Object& object, const std::vector<Entry>& table) {
  const ByteView bytes = object.buffers.emplace_back(elf::bytes_of_all(table).copy()).bytes();
  return {reinterpret_cast<const Entry*>(bytes.data()), table.size()};
}

}  // namespace piggy::link
