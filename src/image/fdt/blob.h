// A device tree as it is stored: a header, memory reservations, a structure block of tokens, and a
// table with the names of properties.
#pragma once

#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace piggy::image::fdt {

constexpr uint32_t kMagic = 0xd00dfeed;
constexpr uint32_t kVersion = 17;
constexpr size_t kReservationSize = 16;
constexpr size_t kPropertyHeaderSize = 12;

struct StoredHeader {
  Be32 magic, size, structure_offset, names_offset, reservations_offset;
  Be32 version, oldest_reader, boot_cpu, names_size, structure_size;
};

struct Token {
  enum Tag : uint32_t { begin_node = 1, end_node = 2, property = 3, nop = 4, end = 9 };

  Tag tag = nop;
  ByteView bytes;
  std::string_view name;
  ByteView value;
  size_t closer = 0;  // for begin_node, the index of its end_node
};

struct Blob {
  std::vector<Token> tokens;
  ByteView names;
};

// Every token, which is what a signature covers. As strict as read_tree().
Blob read_blob(ByteView input);

}  // namespace piggy::image::fdt
