// From the stored form to a tree.
//
// What is to be changed or trusted is read strictly: anything on which piggy and a board might
// differ is an error. What is only described is read as libfdt, and so U-Boot, would see it.
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "image/fdt/blob.h"
#include "image/fdt/tree.h"

namespace piggy::image::fdt {
namespace {

constexpr size_t kMaxDepth = 256;
constexpr size_t kMaxNameSize = 1024;
// Before it, a node is named by its whole path, and a value of 8 bytes or more is aligned to 8.
constexpr uint32_t kFirstCompactVersion = 16;

enum class Reading { strict, as_libfdt };

[[noreturn]] void fail_corrupt(std::string_view what, ByteView at) {
  throw Error(fmt::format("the device tree has {} at offset {:#x}", what, at.origin()),
              "the file is damaged; copy or build it again");
}

StoredHeader read_header(ByteView input, Reading reading) {
  if (!input.holds(0, 4) || input.read<Be32>(0) != kMagic) {
    throw Error("this is not a FIT or a compiled device tree");
  }
  const auto header = input.read<StoredHeader>(0, "the device tree's header");
  if (reading == Reading::strict &&
      (header.version < kVersion || header.oldest_reader > kVersion)) {
    throw Error(fmt::format("the device tree has format version {}", header.version.value()),
                "convert it with dtc -I dtb -O dtb -V 17");
  }
  return header;
}

// Steps through the structure block.
class Scanner {
 public:
  Scanner(ByteView input, Reading reading) : reading_(reading) {
    const StoredHeader header = read_header(input, reading);
    const ByteView whole = input.slice(0, header.size, "the device tree");
    // An older header does not give the size of each block.
    const auto block = [&](uint32_t offset, uint32_t size, std::string_view what) {
      return header.version < kVersion ? whole.from(offset, what) : whole.slice(offset, size, what);
    };
    names_ = block(header.names_offset, header.names_size, "the table of names");
    structure_ = block(header.structure_offset, header.structure_size, kStructure);
    is_compact_ = header.version >= kFirstCompactVersion;
  }

  ByteView names() const { return names_; }

  Token next() {
    const ByteView rest = structure_.from(offset_);
    Token token{Token::Tag{rest.read<Be32>(0, kStructure).value()}};
    size_t size = 4;
    if (token.tag == Token::begin_node) {
      token.name = reading_ == Reading::strict ? name_at(rest, 4) : rest.c_string(4, "a name");
      size += token.name.size() + 1;
      if (!is_compact_) token.name.remove_prefix(token.name.rfind('/') + 1);
    } else if (token.tag == Token::property) {
      const uint32_t length = rest.read<Be32>(4, "a property");
      size = kPropertyHeaderSize;
      if (!is_compact_ && length >= 8) size = align_up(offset_ + size, 8) - offset_;
      token.value = rest.slice(size, length, "a property's value");
      token.name = name_at(names_, rest.read<Be32>(8));
      size += length;
    } else if (token.tag != Token::end_node && token.tag != Token::nop && token.tag != Token::end) {
      fail_corrupt("an unknown token", rest);
    }
    token.bytes = rest.slice(0, align_up(size, 4), kStructure);
    offset_ += token.bytes.size();
    return token;
  }

 private:
  // Many properties can share one name, so its length is bounded.
  std::string_view name_at(ByteView bytes, size_t offset) const {
    const ByteView rest = bytes.from(offset, "a name in the device tree");
    const ByteView room = rest.slice(0, std::min(rest.size(), kMaxNameSize));
    if (reading_ == Reading::strict) return room.c_string(0, "a name");
    return room.text().substr(0, room.text().find('\0'));
  }

  static constexpr std::string_view kStructure = "the device tree's structure";

  Reading reading_;
  ByteView structure_, names_;
  size_t offset_ = 0;
  bool is_compact_ = true;
};

void skip_node(Scanner& scanner) {
  for (size_t depth = 1; depth != 0;) {
    const Token::Tag tag = scanner.next().tag;
    if (tag == Token::begin_node) ++depth;
    if (tag == Token::end_node) --depth;
  }
}

// The node whose first token has just been read, with `levels` of nodes below it.
Node read_node(Scanner& scanner, std::string_view name, size_t levels, Reading reading) {
  Node node{std::string(name)};
  bool has_children = false;
  for (Token token = scanner.next(); token.tag != Token::end_node; token = scanner.next()) {
    if (token.tag == Token::begin_node) {
      has_children = true;
      if (levels == 0) {
        skip_node(scanner);
      } else {
        node.children.push_back(read_node(scanner, token.name, levels - 1, reading));
      }
    } else if (token.tag == Token::property && !has_children) {
      node.properties.push_back(
          {std::string(token.name), {{}, token.value}, token.bytes.read<Be32>(8)});
    } else if (token.tag == Token::property && reading == Reading::strict) {
      fail_corrupt("a property after a node", token.bytes);  // libfdt would not see it
    }
  }
  return node;
}

Node read_root(Scanner scanner, size_t levels, Reading reading) {
  const Token first = scanner.next();
  return first.tag == Token::begin_node ? read_node(scanner, first.name, levels, reading) : Node();
}

}  // namespace

Blob read_blob(ByteView input) {
  Scanner scanner(input, Reading::strict);
  Blob blob{.names = scanner.names()};
  std::vector<size_t> open;
  do {
    const Token token = scanner.next();
    if (token.tag == Token::end || (open.empty() && token.tag != Token::begin_node)) {
      fail_corrupt("a token out of place", token.bytes);
    }
    if (token.tag == Token::begin_node) {
      if (open.size() == kMaxDepth) fail_corrupt("nodes nested over 256 deep", token.bytes);
      open.push_back(blob.tokens.size());
    } else if (token.tag == Token::end_node) {
      blob.tokens[open.back()].closer = blob.tokens.size();
      open.pop_back();
    }
    blob.tokens.push_back(token);
  } while (!open.empty());
  const Token& last = blob.tokens.emplace_back(scanner.next());
  if (last.tag != Token::end || !blob.tokens[0].name.empty()) {
    fail_corrupt("more than its root", last.bytes);
  }
  return blob;
}

Tree read_tree(ByteView input) {
  const StoredHeader header = read_header(input, Reading::strict);
  const Blob blob = read_blob(input);  // which sees that the nodes nest
  Tree tree{.root = read_root({input, Reading::strict}, kMaxDepth, Reading::strict),
            .names = std::string(blob.names.text()),
            .boot_cpu = header.boot_cpu,
            .stored_size = header.size};
  for (uint64_t offset = header.reservations_offset;; offset += kReservationSize) {
    const ByteView entry = input.slice(offset, kReservationSize, "a memory reservation");
    if (entry.read<Be64>(8) == 0) return tree;
    append(tree.reservations, entry);
  }
}

Node read_outline(ByteView checked, size_t levels) {
  return read_root({checked, Reading::as_libfdt}, levels, Reading::as_libfdt);
}

}  // namespace piggy::image::fdt
