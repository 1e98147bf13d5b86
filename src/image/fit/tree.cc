#include "image/fit/tree.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"

namespace piggy::image::fit {
namespace {

constexpr uint32_t kMagic = 0xd00dfeed;
constexpr uint32_t kVersion = 17;
constexpr uint32_t kOldestReader = 16;
constexpr size_t kReservationSize = 16;
constexpr size_t kPropertyHeaderSize = 12;
constexpr size_t kMaxDepth = 256;
constexpr size_t kMaxNameSize = 1024;

struct StoredHeader {
  Be32 magic, size, structure_offset, names_offset, reservations_offset;
  Be32 version, oldest_reader, boot_cpu, names_size, structure_size;
};

[[noreturn]] void fail_corrupt(std::string_view what, ByteView at) {
  throw Error(fmt::format("the device tree has {} at offset {:#x}", what, at.origin()),
              "the file is damaged; copy or build it again");
}

StoredHeader read_header(ByteView input) {
  if (!input.holds(0, 4) || input.read<Be32>(0) != kMagic) {
    throw Error("this is not a FIT or a compiled device tree");
  }
  const auto header = input.read<StoredHeader>(0, "the device tree's header");
  if (header.version < kVersion || header.oldest_reader > kVersion) {
    throw Error(fmt::format("the device tree has format version {}", header.version.value()),
                "convert it with dtc -I dtb -O dtb -V 17");
  }
  return header;
}

std::string_view name_at(ByteView bytes, size_t offset) {
  const ByteView rest = bytes.from(offset, "a name in the device tree");
  return rest.slice(0, std::min(rest.size(), kMaxNameSize)).c_string(0, "a name");
}

Token read_token(ByteView rest, ByteView names) {
  Token token{Token::Tag{rest.read<Be32>(0, "the device tree's structure").value()}};
  size_t size = 4;
  if (token.tag == Token::begin_node) {
    token.name = name_at(rest, 4);
    size += token.name.size() + 1;
  } else if (token.tag == Token::property) {
    token.value = rest.slice(12, rest.read<Be32>(4, "a property"), "a property's value");
    token.name = name_at(names, rest.read<Be32>(8));
    size += 8 + token.value.size();
  } else if (token.tag != Token::end_node && token.tag != Token::nop && token.tag != Token::end) {
    fail_corrupt("an unknown token", rest);
  }
  token.bytes = rest.slice(0, align_up(size, 4), "the device tree's structure");
  return token;
}

Node read_node(const std::vector<Token>& tokens, size_t first) {
  Node node{std::string(tokens[first].name)};
  for (size_t index = first + 1; index < tokens[first].closer; ++index) {
    const Token& token = tokens[index];
    if (token.tag == Token::property) {
      // libfdt would not see it, so the tool and the board would differ on what the tree says.
      if (!node.children.empty()) fail_corrupt("a property after a node", token.bytes);
      node.properties.push_back(
          {std::string(token.name), {{}, token.value}, token.bytes.read<Be32>(8)});
    } else if (token.tag == Token::begin_node) {
      node.children.push_back(read_node(tokens, index));
      index = token.closer;
    }
  }
  return node;
}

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

Node& Node::ensure_child(std::string_view wanted) {
  Node* found = child(wanted);
  return found != nullptr ? *found : children.emplace_back(Node{std::string(wanted)});
}

Blob read_blob(ByteView input) {
  const StoredHeader header = read_header(input);
  const ByteView whole = input.slice(0, header.size, "the device tree");
  Blob blob{.names = whole.slice(header.names_offset, header.names_size, "the table of names")};
  ByteView rest =
      whole.slice(header.structure_offset, header.structure_size, "the device tree's structure");
  std::vector<size_t> open;
  do {
    const Token token = read_token(rest, blob.names);
    if (token.tag == Token::end || (open.empty() && token.tag != Token::begin_node)) {
      fail_corrupt("a token out of place", rest);
    }
    if (token.tag == Token::begin_node) {
      if (open.size() == kMaxDepth) fail_corrupt("nodes nested over 256 deep", rest);
      open.push_back(blob.tokens.size());
    } else if (token.tag == Token::end_node) {
      blob.tokens[open.back()].closer = blob.tokens.size();
      open.pop_back();
    }
    blob.tokens.push_back(token);
    rest = rest.from(token.bytes.size());
  } while (!open.empty());
  blob.tokens.push_back(read_token(rest, blob.names));
  if (blob.tokens.back().tag != Token::end || !blob.tokens[0].name.empty()) {
    fail_corrupt("more than its root", rest);
  }
  return blob;
}

Tree read_tree(ByteView input) {
  const StoredHeader header = read_header(input);
  const Blob blob = read_blob(input);
  Tree tree{.root = read_node(blob.tokens, 0),
            .names = std::string(blob.names.text()),
            .boot_cpu = header.boot_cpu,
            .stored_size = header.size};
  for (uint64_t offset = header.reservations_offset;; offset += kReservationSize) {
    const ByteView entry = input.slice(offset, kReservationSize, "a memory reservation");
    if (entry.read<Be64>(8) == 0) return tree;
    append(tree.reservations, entry);
  }
}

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

}  // namespace piggy::image::fit
