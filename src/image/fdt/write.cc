// From a tree to its stored form.
#include <algorithm>
#include <map>

#include "base/error.h"
#include "image/fdt/blob.h"
#include "image/fdt/tree.h"

namespace piggy::image::fdt {
namespace {

constexpr uint32_t kOldestReader = 16;

uint64_t stored_size(const Property& property) {
  return kPropertyHeaderSize + align_up(property.value.bytes().size(), 4);
}

using NameOffsets = std::map<std::string, uint32_t>;

// Returns the most that the node can take in the structure block.
uint64_t enter_names(Node& node, std::string& names, NameOffsets& offsets) {
  uint64_t size = 8 + align_up(node.name.size() + 1, 4);
  for (Property& property : node.properties) {
    size += stored_size(property) + property.alignment - 4;
    if (property.name_offset) continue;
    if (!offsets.contains(property.name)) {
      const std::string stored = property.name + '\0';
      if (names.find(stored) == std::string::npos) names += stored;
      offsets[property.name] = names.find(stored);
    }
    property.name_offset = offsets[property.name];
  }
  for (Node& child : node.children) size += enter_names(child, names, offsets);
  return size;
}

// The no-ops go before the node and not into it, where a signature would cover them.
void align_node(const Node& node, Bytes& out) {
  uint64_t offset = 4 + align_up(node.name.size() + 1, 4) + kPropertyHeaderSize;
  for (const Property& property : node.properties) {
    while ((out.size() + offset) % property.alignment != 0) append(out, bytes_of(Be32(Token::nop)));
    offset += stored_size(property);
  }
}

void write_node(const Node& node, Bytes& out) {
  align_node(node, out);
  append(out, bytes_of(Be32(Token::begin_node)));
  append(out, ByteView(node.name));
  out.push_back(0);
  pad_to_multiple(out, 4);
  for (const Property& property : node.properties) {
    append(out, bytes_of(Be32(Token::property)));
    append(out, bytes_of(Be32(property.value.bytes().size())));
    append(out, bytes_of(Be32(property.name_offset.value_or(0))));
    append(out, property.value.bytes());
    pad_to_multiple(out, 4);
  }
  for (const Node& child : node.children) write_node(child, out);
  append(out, bytes_of(Be32(Token::end_node)));
}

}  // namespace

Bytes flatten(Tree& tree, size_t alignment, size_t least_size) {
  NameOffsets offsets;
  const uint64_t structure_offset =
      sizeof(StoredHeader) + tree.reservations.size() + kReservationSize;
  const uint64_t structure_room = enter_names(tree.root, tree.names, offsets) + 4;
  const auto padded = [&](uint64_t size) {
    return align_up(std::max<uint64_t>(size, least_size), alignment);
  };
  const uint64_t room = padded(structure_offset + structure_room + tree.names.size());
  if (room > INT32_MAX) {
    throw Error("the tree is over a device tree's limit of 2 GiB", "store the data outside it");
  }
  Bytes out(sizeof(StoredHeader));
  out.reserve(room);
  append(out, tree.reservations);
  out.resize(structure_offset);
  write_node(tree.root, out);
  append(out, bytes_of(Be32(Token::end)));
  const uint64_t names_offset = out.size();
  append(out, ByteView(tree.names));
  out.resize(padded(out.size()));
  overwrite(out, 0,
            bytes_of(StoredHeader{kMagic, out.size(), structure_offset, names_offset,
                                  sizeof(StoredHeader), kVersion, kOldestReader, tree.boot_cpu,
                                  tree.names.size(), names_offset - structure_offset}));
  return out;
}

}  // namespace piggy::image::fdt
