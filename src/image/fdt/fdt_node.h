// Reading a device tree that has passed checked_tree(). Nodes and what they return are views of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace piggy::image {

class Node {
 public:
  // The root.
  explicit Node(const Bytes& tree) : tree_(tree) {}

  std::string_view name() const;
  int offset() const { return offset_; }  // as libfdt counts
  std::vector<Node> children() const;
  // As in libfdt, "chosen" also finds "chosen@0".
  std::optional<Node> child(std::string_view name) const;

  // origin() is the value's offset in the tree.
  std::optional<ByteView> property(const char* name) const;
  // The strings of a property; none if it is missing.
  std::vector<std::string> texts(const char* name) const;
  // The first of them, or an empty one.
  std::string text(const char* name) const;
  // A property of one or two cells. Throws for one of another size.
  std::optional<uint64_t> number(const char* name) const;

 private:
  Node(ByteView tree, int offset) : tree_(tree), offset_(offset) {}

  ByteView tree_;
  int offset_ = 0;
};

}  // namespace piggy::image
