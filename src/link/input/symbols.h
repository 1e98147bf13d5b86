// The global symbols of a link, one for each name. Local symbols stay in their files.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "link/input/inputs.h"

namespace piggy::link {

enum class Definition : uint8_t {
  none,
  section,   // `value` is an offset in `section`
  absolute,  // `value` is the address
  common,    // `value` is the alignment; only until the inputs are loaded
  script,    // the layout has the value. If an object defines it too, `section` and `value` stay.
};

struct Symbol {
  std::string_view name;
  // Never has the Thumb bit, just as a script's expressions see it.
  uint32_t value = 0;
  uint32_t size = 0;
  SectionId section = kNone;
  // The file that defines it or, while none does, the first that wants it.
  FileId file = kNone;
  Definition definition = Definition::none;
  elf::SymbolType type = elf::SymbolType::none;
  elf::Visibility visibility = elf::Visibility::normal;
  bool thumb : 1 = false;       // a function in Thumb state
  bool weak : 1 = false;        // defined weakly or, if undefined, only wanted weakly
  bool referenced : 1 = false;  // by an object, -u, EXTERN or ENTRY
  // Made by a script from numbers or the location counter, not from a symbol of an object.
  bool is_bare_address : 1 = false;

  bool is_defined() const { return definition != Definition::none; }
};

class SymbolTable {
 public:
  // kNone if nothing has mentioned the name.
  SymbolId find(std::string_view name) const { return find(name, hash_of(name)); }
  SymbolId find(std::string_view name, uint32_t hash) const;
  // The symbol of that name, undefined if it is new. References to symbols go stale.
  // `name` must outlive the table.
  SymbolId intern(std::string_view name) { return intern(name, hash_of(name)); }
  SymbolId intern(std::string_view name, uint32_t hash);
  // The same for a name that does not.
  SymbolId intern_copy(std::string_view name);

  void reserve(size_t count);
  // For a name that is soon to be looked up.
  void prefetch(uint32_t hash) const { __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]); }

  Symbol& operator[](SymbolId id) { return symbols_[id]; }
  const Symbol& operator[](SymbolId id) const { return symbols_[id]; }
  // Ids run from 0, in the order of first mention.
  uint32_t size() const { return symbols_.size(); }

  static uint32_t hash_of(std::string_view name) { return std::hash<std::string_view>{}(name); }

 private:
  struct Slot {
    uint32_t hash = 0;
    SymbolId id = kNone;
  };

  size_t slot_for(std::string_view name, uint32_t hash) const;
  void grow(size_t slots);

  std::vector<Symbol> symbols_;
  std::vector<Slot> slots_ = std::vector<Slot>(1024);
  std::deque<std::string> copied_names_;
};

// GNU ld lays common symbols and secure gateways out as it meets them in a hash table, the latest
// first in each bucket. So the same addresses take the same hash, and as many buckets.
uint64_t bucket_of(std::string_view name, uint32_t symbol_count);

// "ns::f(int)" for "_ZN2ns1fEi"; any other name as it is.
std::string demangled(std::string_view name);

}  // namespace piggy::link
