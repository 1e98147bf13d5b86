#include "image/fdt/tree.h"

#include <algorithm>

namespace piggy::image::fdt {
namespace {

template <class Items>
auto* find_named(Items& items, std::string_view name) {
  const auto found =
      std::find_if(items.begin(), items.end(), [&](const auto& item) { return item.name == name; });
  return found == items.end() ? nullptr : &*found;
}

}  // namespace

std::optional<ByteView> Node::value(std::string_view property) const {
  const Property* found = find_named(properties, property);
  return found != nullptr ? std::optional(found->value.bytes()) : std::nullopt;
}

std::optional<std::string> Node::text(std::string_view property) const {
  const std::optional<ByteView> bytes = value(property);
  if (!bytes) return std::nullopt;
  return std::string(bytes->text().substr(0, bytes->text().find('\0')));
}

std::vector<std::string> Node::texts(std::string_view property) const {
  std::vector<std::string> list;
  std::string_view rest = value(property).value_or(ByteView()).text();
  for (size_t end = 0; (end = rest.find('\0')) != std::string_view::npos;) {
    list.emplace_back(rest.substr(0, end));
    rest.remove_prefix(end + 1);
  }
  return list;
}

std::optional<uint64_t> Node::number(std::string_view property) const {
  const ByteView bytes = value(property).value_or(ByteView());
  if (bytes.size() == 4) return bytes.read<Be32>(0).value();
  if (bytes.size() == 8) return bytes.read<Be64>(0).value();
  return std::nullopt;
}

void Node::set(std::string_view property, FileContent value) {
  if (Property* found = find_named(properties, property)) {
    found->value = std::move(value);
  } else {
    properties.push_back({std::string(property), std::move(value)});
  }
}

void Node::set_text(std::string_view property, std::string_view text) {
  set_texts(property, {std::string(text)});
}

void Node::set_texts(std::string_view property, const std::vector<std::string>& texts) {
  Bytes bytes;
  for (const std::string& text : texts) append(bytes, ByteView(text + '\0'));
  set(property, FileContent(std::move(bytes)));
}

void Node::set_number(std::string_view property, uint64_t number, unsigned cells) {
  set(property, FileContent(bytes_of(Be64(number)).from(cells == 1 ? 4 : 0).copy()));
}

FileContent Node::remove(std::string_view property) {
  const Property* found = find_named(properties, property);
  FileContent old = found != nullptr ? found->value : FileContent();
  std::erase_if(properties, [&](const Property& each) { return each.name == property; });
  return old;
}

const Node* Node::child(std::string_view wanted) const { return find_named(children, wanted); }
Node* Node::child(std::string_view wanted) { return find_named(children, wanted); }

const Node* Node::child_at_any_address(std::string_view wanted) const {
  for (const Node& each : children) {
    if (std::string_view(each.name).substr(0, each.name.find('@')) == wanted) return &each;
  }
  return nullptr;
}

Node& Node::ensure_child(std::string_view wanted) {
  Node* found = child(wanted);
  return found != nullptr ? *found : children.emplace_back(Node{std::string(wanted)});
}

}  // namespace piggy::image::fdt
