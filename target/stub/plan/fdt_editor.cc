#include "stub/plan/fdt_editor.h"

namespace piggy::stub::fdt {
namespace {

constexpr uint32_t kPropertyHeaderSize = 12;

uint32_t padded(uint32_t size) { return (size + 3) & ~3U; }

}  // namespace

Cell* put_number(Cell* to, Address value, uint32_t count) {
  if (count == 2) *to++ = static_cast<uint32_t>(uint64_t{value} >> 32);
  *to++ = static_cast<uint32_t>(value);
  return to;
}

// The copy has its blocks in the usual order with no gaps, so that only the names move later.
Editor::Editor(const Tree& original, uint8_t* start, uint32_t capacity)
    : start_(start), capacity_(capacity) {
  const Header& from = original.header();
  const uint32_t reservations_size = 16 * original.reservation_count();
  Header& to = header();
  to = from;
  to.version = 17;
  to.reservations_offset = sizeof(Header);
  to.tokens_offset = sizeof(Header) + reservations_size + 16;
  to.tokens_size = original.tokens_size();
  to.names_offset = to.tokens_offset + to.tokens_size;
  to.total_size = to.names_offset + to.names_size;
  if (to.total_size > capacity) {  // its blocks overlap
    to.tokens_size = to.names_size = to.reservations_offset = to.total_size = 0;
    succeeded_ = false;
    return;
  }
  __builtin_memcpy(start + sizeof(Header), original.start() + from.reservations_offset,
                   reservations_size);
  __builtin_memset(start + sizeof(Header) + reservations_size, 0, 16);
  __builtin_memcpy(start + to.tokens_offset, original.start() + from.tokens_offset, to.tokens_size);
  __builtin_memcpy(start + to.names_offset, original.start() + from.names_offset, to.names_size);
}

// Bytes that are added at the end of the `old_size` at `offset` are zeros.
bool Editor::resize_tokens(uint32_t offset, uint32_t old_size, uint32_t new_size) {
  const uint32_t growth = new_size - old_size;  // wraps when it shrinks
  succeeded_ = succeeded_ && header().total_size + growth <= capacity_;
  if (!succeeded_) return false;
  __builtin_memmove(start_ + offset + new_size, start_ + offset + old_size,
                    header().total_size - offset - old_size);
  if (new_size > old_size) __builtin_memset(start_ + offset + old_size, 0, growth);
  header().tokens_size = header().tokens_size + growth;
  header().names_offset = header().names_offset + growth;
  header().total_size = header().total_size + growth;
  return true;
}

Node Editor::top_node(const char* name) {
  const Node root = tree().root();
  if (const Node node = tree().child(root, name)) return node;
  if (root == 0) succeeded_ = false;

  const uint32_t length = length_of(name);
  const uint32_t end_token = 4 + padded(length + 1);
  const Node node = tree().past_properties(root);
  if (!resize_tokens(node, 0, end_token + 4)) return 0;
  *cells_at(node) = kBeginNode;
  __builtin_memcpy(start_ + node + 4, name, length);
  *cells_at(node + end_token) = kEndNode;
  return node;
}

// Returns the offset of the new property's empty value, or 0.
uint32_t Editor::add_property(Node node, const char* name) {
  const uint32_t offset = tree().past_properties(node);
  const uint32_t name_size = length_of(name) + 1;
  if (node == 0 || header().total_size + kPropertyHeaderSize + name_size > capacity_) {
    succeeded_ = false;
  }
  if (!resize_tokens(offset, 0, kPropertyHeaderSize)) return 0;
  cells_at(offset)[0] = kProperty;
  cells_at(offset)[2] = header().names_size;
  __builtin_memcpy(start_ + header().total_size, name, name_size);
  header().names_size = header().names_size + name_size;
  header().total_size = header().total_size + name_size;
  return offset + kPropertyHeaderSize;
}

void Editor::set(Node node, const char* name, const void* value, uint32_t size, uint32_t kept) {
  const Value old = tree().property(node, name);
  const uint32_t offset = old.data != nullptr ? old.data - start_ : add_property(node, name);
  const uint32_t room = padded(kept + size);
  if (!resize_tokens(offset, padded(old.size), room)) return;
  *cells_at(offset - 8) = kept + size;
  __builtin_memset(start_ + offset + kept, 0, room - kept);
  __builtin_memcpy(start_ + offset + kept, value, size);
}

// An empty entry ends the list.
void Editor::drop_reservations() { __builtin_memset(start_ + sizeof(Header), 0, 16); }

void Editor::move_reservation(const Range& from, const Range& to) {
  for (uint32_t i = 0; succeeded_ && i < tree().reservation_count(); ++i) {
    const Range entry = tree().reservation(i);
    // A larger entry reserves something else as well.
    if (entry.start != from.start || entry.end > round_up(from.end, kPageSize)) continue;
    put_number(put_number(cells_at(sizeof(Header) + 16 * i), to.start, 2), to.size(), 2);
  }
}

}  // namespace piggy::stub::fdt
