#include "image/fdt/fdt_node.h"

#include <fmt/core.h>
#include <libfdt.h>

#include <algorithm>

#include "base/error.h"

namespace piggy::image {

std::string_view Node::name() const {
  const char* name = fdt_get_name(tree_.data(), offset_, nullptr);
  return name != nullptr ? name : "";
}

std::vector<Node> Node::children() const {
  std::vector<Node> nodes;
  for (int at = fdt_first_subnode(tree_.data(), offset_); at >= 0;
       at = fdt_next_subnode(tree_.data(), at)) {
    nodes.push_back({tree_, at});
  }
  return nodes;
}

std::optional<Node> Node::child(std::string_view name) const {
  const int at = fdt_subnode_offset_namelen(tree_.data(), offset_, name.data(), name.size());
  return at >= 0 ? std::optional(Node(tree_, at)) : std::nullopt;
}

std::optional<ByteView> Node::property(const char* name) const {
  int size = 0;
  const auto* value = static_cast<const uint8_t*>(fdt_getprop(tree_.data(), offset_, name, &size));
  if (value == nullptr) return std::nullopt;
  return tree_.slice(value - tree_.data(), size, "a property");
}

std::vector<std::string> Node::texts(const char* name) const {
  std::vector<std::string> strings;
  const std::string_view all = property(name).value_or(ByteView()).text();
  for (size_t start = 0, end = 0; start < all.size(); start = end + 1) {
    end = std::min(all.find('\0', start), all.size());
    if (end != start) strings.emplace_back(all.substr(start, end - start));
  }
  return strings;
}

std::string Node::text(const char* name) const {
  const std::string_view all = property(name).value_or(ByteView()).text();
  return std::string(all.substr(0, all.find('\0')));
}

std::optional<uint64_t> Node::number(const char* name) const {
  const std::optional<ByteView> value = property(name);
  if (!value) return std::nullopt;
  if (value->size() == sizeof(Be32)) return value->read<Be32>(0);
  if (value->size() == sizeof(Be64)) return value->read<Be64>(0);
  throw Error(fmt::format("the property {} of the node \"{}\" has {} bytes, so it is no number",
                          name, this->name(), value->size()),
              fmt::format("write it as {} = <0x...> in the source", name));
}

}  // namespace piggy::image
