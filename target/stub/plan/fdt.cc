#include "stub/plan/fdt.h"

namespace piggy::stub::fdt {
namespace {

constexpr uint32_t kMagic = 0xd00dfeed;
constexpr uint32_t kLargestTree = 16 * kMiB;
constexpr uint32_t kReservationSize = 16;

// Whether the `size` bytes at `bytes` start with `name`, followed by a NUL or by `also_ends`.
bool holds_name(const uint8_t* bytes, uint32_t size, const char* name, char also_ends = '\0') {
  for (uint32_t i = 0; i < size; ++i) {
    if (name[i] == '\0') return bytes[i] == '\0' || bytes[i] == static_cast<uint8_t>(also_ends);
    if (bytes[i] != static_cast<uint8_t>(name[i])) return false;
  }
  return false;
}

}  // namespace

[[gnu::noinline]] uint32_t swapped(uint32_t word) { return __builtin_bswap32(word); }

uint32_t length_of(const char* text, uint32_t limit) {
  uint32_t length = 0;
  while (length < limit && text[length] != '\0') ++length;
  return length;
}

bool Value::is(const char* text) const { return holds_name(data, size, text); }

Address Value::number(uint32_t first, uint32_t count) const {
  if (first + count > size / 4) return 0;
  Address result = 0;
  for (uint32_t i = first; i < first + count; ++i) {
    if (result > UINTPTR_MAX >> 31 >> 1) return UINTPTR_MAX;
    result = result << 31 << 1 | reinterpret_cast<const Cell*>(data)[i];
  }
  return result;
}

Range CellCounts::range(const Value& value, uint32_t index) const {
  const uint32_t first = index * (address + size);
  return Range::sized(value.number(first, address), value.number(first + address, size));
}

uint32_t size_of_tree(const uint8_t* start) {
  if (address_of(start) % 4 != 0) return 0;
  const auto& header = *reinterpret_cast<const Header*>(start);
  if (header.magic != kMagic) return 0;
  const uint32_t size = header.total_size;
  const bool is_sound = size >= sizeof header && size <= kLargestTree && header.version >= 16 &&
                        (header.tokens_offset | header.reservations_offset) % 4 == 0 &&
                        header.tokens_offset >= sizeof header && header.tokens_offset <= size &&
                        header.reservations_offset <= size && header.names_offset <= size &&
                        header.names_size <= size - header.names_offset &&
                        (header.version == 16 || header.tokens_size <= size - header.tokens_offset);
  return is_sound ? size : 0;
}

Tree::Tree(const uint8_t* start) : start_(start), tokens_start_(header().tokens_offset) {
  // Version 16 does not say where its tokens end.
  const uint32_t next_block =
      header().names_offset > tokens_start_ ? header().names_offset : header().total_size;
  tokens_end_ = (header().version == 16 ? next_block : tokens_start_ + header().tokens_size) & ~3U;
}

uint32_t Tree::cell_at(uint32_t offset) const {
  return *reinterpret_cast<const Cell*>(start_ + offset);
}

uint32_t Tree::kind_at(uint32_t offset) const {
  if (offset >= tokens_end_) return kEnd;
  const uint32_t kind = cell_at(offset);
  if (kind == kProperty) {
    const uint32_t left = tokens_end_ - offset;
    return left >= 12 && cell_at(offset + 4) <= left - 12 ? kProperty : kEnd;
  }
  return kind == kBeginNode || kind == kEndNode || kind == kNop ? kind : kEnd;
}

// The token at `offset` is not the end.
uint32_t Tree::past_token(uint32_t offset) const {
  const uint32_t kind = cell_at(offset);
  if (kind == kProperty) return offset + 12 + ((cell_at(offset + 4) + 3) & ~3U);
  offset += 4;
  if (kind != kBeginNode) return offset;
  // A name is padded with zeros, so its last cell is the first whose last byte is zero.
  while (offset < tokens_end_) {
    offset += 4;
    if (start_[offset - 1] == 0) break;
  }
  return offset;
}

Node Tree::node_from(uint32_t offset) const {
  while (kind_at(offset) == kNop) offset += 4;
  return kind_at(offset) == kBeginNode ? offset : 0;
}

uint32_t Tree::past_properties(Node node) const {
  if (node == 0) return tokens_end_;
  uint32_t offset = past_token(node);
  while (kind_at(offset) == kProperty || kind_at(offset) == kNop) offset = past_token(offset);
  return offset;
}

Node Tree::next_sibling(Node node) const {
  uint32_t depth = 0;
  do {
    const uint32_t kind = kind_at(node);
    if (kind == kEnd) return 0;
    if (kind == kBeginNode) ++depth;
    if (kind == kEndNode) --depth;
    node = past_token(node);
  } while (depth != 0);
  return node_from(node);
}

bool Tree::is_named(Node node, const char* name) const {
  return holds_name(start_ + node + 4, tokens_end_ - node - 4, name, '@');
}

Node Tree::child(Node parent, const char* name) const {
  Node node = first_child(parent);
  while (node != 0 && !is_named(node, name)) node = next_sibling(node);
  return node;
}

Value Tree::property(Node node, const char* name) const {
  if (node == 0) return {};
  const uint8_t* names = start_ + header().names_offset;
  const uint32_t names_size = header().names_size;
  for (uint32_t offset = past_token(node);; offset = past_token(offset)) {
    const uint32_t kind = kind_at(offset);
    if (kind == kNop) continue;
    if (kind != kProperty) return {};
    const uint32_t name_at = cell_at(offset + 8);
    if (name_at < names_size && holds_name(names + name_at, names_size - name_at, name)) {
      return {start_ + offset + 12, cell_at(offset + 4)};
    }
  }
}

CellCounts Tree::cell_counts(Node parent) const {
  return {property(parent, "#address-cells").number() == 2 ? 2U : 1U,
          property(parent, "#size-cells").number() == 2 ? 2U : 1U};
}

uint32_t Tree::reservation_count() const {
  const uint32_t most = (header().total_size - header().reservations_offset) / kReservationSize;
  uint32_t count = 0;
  for (; count < most; ++count) {
    const uint32_t size_at = header().reservations_offset + count * kReservationSize + 8;
    if ((cell_at(size_at) | cell_at(size_at + 4)) == 0) break;
  }
  return count;
}

Range Tree::reservation(uint32_t index) const {
  const uint8_t* entry = start_ + header().reservations_offset + index * kReservationSize;
  return CellCounts{2, 2}.range({entry, kReservationSize}, 0);
}

}  // namespace piggy::stub::fdt
