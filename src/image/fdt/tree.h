// A device tree in memory: a FIT, a board's tree, or U-Boot's own with its keys.
//
// Values are views, so a kernel is copied once, when the tree is flattened. A signature covers the
// offsets of property names too, so a tree keeps its table of names and only ever adds to it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace piggy::image::fdt {

struct Property {
  std::string name;
  FileContent value;
  std::optional<uint32_t> name_offset;  // unset until the tree is flattened
  size_t alignment = 4;  // of the value in the blob; one property of a node may ask for more
};

struct Node {
  std::string name;
  std::vector<Property> properties;
  std::vector<Node> children;

  std::optional<ByteView> value(std::string_view property) const;
  // The first string of a value.
  std::optional<std::string> text(std::string_view property) const;
  std::vector<std::string> texts(std::string_view property) const;
  // Unset unless the value is one cell or two.
  std::optional<uint64_t> number(std::string_view property) const;

  void set(std::string_view property, FileContent value);
  void set_text(std::string_view property, std::string_view text);
  void set_texts(std::string_view property, const std::vector<std::string>& texts);
  void set_number(std::string_view property, uint64_t number, unsigned cells = 1);
  // Returns the value that it had.
  FileContent remove(std::string_view property);

  // Null if there is none.
  const Node* child(std::string_view wanted) const;
  Node* child(std::string_view wanted);
  // As libfdt finds one: "chosen" may also be "chosen@0".
  const Node* child_at_any_address(std::string_view wanted) const;
  // Adds the child if it is missing, which moves the other children.
  Node& ensure_child(std::string_view wanted);
};

struct Tree {
  Node root;
  std::string names;
  Bytes reservations;  // without the entry that ends them
  uint32_t boot_cpu = 0;
  size_t stored_size = 0;  // of the blob that it was read from
};

// For a tree that is to be changed or trusted. The result views `input`.
Tree read_tree(ByteView input);

// For one that is only described, and has passed checked_view(): the root and `levels` of nodes
// below it, as libfdt sees them, in any version that it reads. The result views `checked`.
Node read_outline(ByteView checked, size_t levels);

// Enters new names in the tree's table. The blob is padded with zeros to `least_size`, and then to
// a multiple of `alignment`.
Bytes flatten(Tree& tree, size_t alignment = 1, size_t least_size = 0);

}  // namespace piggy::image::fdt
