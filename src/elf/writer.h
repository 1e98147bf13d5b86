// The pieces that every little-endian 32-bit ARM ELF file is made of.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "elf/format.h"

namespace piggy::elf {

constexpr uint32_t kArmEabiMask = 0xff000000;
constexpr uint32_t kArmEabi5 = 0x05000000;
constexpr uint32_t kArmSoftFloat = 0x200;
constexpr uint32_t kArmHardFloat = 0x400;

// All but the entry point and the places and counts of the tables.
FileHeader<Little32> arm_file_header(FileType type);

constexpr uint8_t symbol_info(Binding binding, SymbolType type) {
  return static_cast<uint8_t>(binding) << 4 | static_cast<uint8_t>(type);
}

// A table of entries, as it lies in a file.
template <class Entry>
ByteView bytes_of_all(const std::vector<Entry>& table) {
  static_assert(alignof(Entry) == 1);
  return {reinterpret_cast<const uint8_t*>(table.data()), table.size() * sizeof(Entry)};
}

class StringTable {
 public:
  // Returns the offset of the new string.
  uint32_t add(std::string_view text);
  ByteView bytes() const { return ByteView(text_); }

 private:
  std::string text_ = std::string(1, '\0');
};

}  // namespace piggy::elf
