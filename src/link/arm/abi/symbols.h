// What ARM's ABI adds to ELF's symbols.
#pragma once

#include <cstdint>
#include <string_view>

#include "elf/format.h"

namespace piggy::link::arm {

// A function in Thumb state has an odd value.
constexpr bool has_thumb_bit(elf::SymbolType type, uint64_t value) {
  return type == elf::SymbolType::function && (value & 1) != 0;
}
constexpr uint32_t with_state(uint32_t address, bool thumb) { return address | (thumb ? 1 : 0); }
constexpr uint32_t without_state(uint32_t value) { return value & ~1U; }

// $a, $t and $d say where ARM code, Thumb code and data start. They name nothing.
constexpr bool is_mapping_symbol(std::string_view name) { return name.starts_with('$'); }
constexpr std::string_view kDataMark = "$d";

// With this before its name, a function may be called from the non-secure world.
constexpr std::string_view kSecureEntryPrefix = "__acle_se_";

// The thread pointer addresses a block of two words, which the thread-local variables follow.
constexpr uint32_t kThreadControlBlockSize = 8;

}  // namespace piggy::link::arm
