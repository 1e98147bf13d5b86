#include "link/input/symbols.h"

#include <cxxabi.h>

#include <bit>
#include <cstdlib>
#include <memory>

namespace piggy::link {

// Open addressing. A slot keeps the hash, so a probe seldom touches a name.
size_t SymbolTable::slot_for(std::string_view name, uint32_t hash) const {
  const size_t mask = slots_.size() - 1;
  for (size_t at = hash & mask;; at = (at + 1) & mask) {
    const Slot& slot = slots_[at];
    if (slot.id == kNone || (slot.hash == hash && symbols_[slot.id].name == name)) return at;
  }
}

void SymbolTable::reserve(size_t count) {
  symbols_.reserve(count);
  if (count * 2 > slots_.size()) grow(std::bit_ceil(count * 2));
}

void SymbolTable::grow(size_t slots) {
  std::vector<Slot> larger(slots);
  const size_t mask = larger.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.id == kNone) continue;
    size_t at = slot.hash & mask;
    while (larger[at].id != kNone) at = (at + 1) & mask;
    larger[at] = slot;
  }
  slots_ = std::move(larger);
}

SymbolId SymbolTable::find(std::string_view name, uint32_t hash) const {
  return slots_[slot_for(name, hash)].id;
}

SymbolId SymbolTable::intern(std::string_view name, uint32_t hash) {
  if (symbols_.size() * 2 > slots_.size()) grow(slots_.size() * 4);
  Slot& slot = slots_[slot_for(name, hash)];
  if (slot.id == kNone) {
    slot = {hash, size()};
    symbols_.push_back({.name = name});
  }
  return slot.id;
}

SymbolId SymbolTable::intern_copy(std::string_view name) {
  const SymbolId known = find(name);
  return known != kNone ? known : intern(copied_names_.emplace_back(name));
}

uint64_t bucket_of(std::string_view name, uint32_t symbol_count) {
  uint64_t hash = 0;
  const auto mix = [&](uint64_t value) {
    hash += value * 0x20001;
    hash ^= hash >> 2;
  };
  for (const uint8_t letter : name) mix(letter);
  mix(name.size());
  for (const uint32_t buckets : {4051, 4093, 8191, 16381, 32749, 65521, 131071, 262139}) {
    if (symbol_count <= buckets * 3 / 4) return hash % buckets;
  }
  return hash;
}

std::string demangled(std::string_view name) {
  std::string text(name);
  if (!name.starts_with("_Z")) return text;
  const std::unique_ptr<char, decltype(&std::free)> plain(
      ::abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr), &std::free);
  return plain ? plain.get() : text;
}

}  // namespace piggy::link
