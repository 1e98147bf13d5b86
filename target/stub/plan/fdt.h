// Reads a flattened device tree.
//
// A tree is a header, a list of reserved ranges, a stream of tokens and a table of property names,
// all big-endian. This reader runs before the MMU is on, so it makes aligned accesses only, and it
// takes a token that leaves its block for the end of the tree.
#pragma once

#include "stub/range.h"

namespace piggy::stub::fdt {

// Not inline, since ARMv5 has no instruction for it.
uint32_t swapped(uint32_t word);

// A big-endian word.
struct [[gnu::may_alias]] Cell {
  operator uint32_t() const { return swapped(stored); }
  Cell& operator=(uint32_t value) {
    stored = swapped(value);
    return *this;
  }
  uint32_t stored;
};

struct [[gnu::may_alias]] Header {
  Cell magic, total_size, tokens_offset, names_offset, reservations_offset;
  Cell version, oldest_version, boot_cpu, names_size, tokens_size;
};

enum TokenKind : uint32_t { kBeginNode = 1, kEndNode = 2, kProperty = 3, kNop = 4, kEnd = 9 };

// The offset of a node's first token in the tree; 0 for no node.
using Node = uint32_t;

struct Value {
  const uint8_t* data = nullptr;  // null: no such property
  uint32_t size = 0;

  bool is(const char* text) const;
  // The number in `count` cells from the `first`; 0 if they are not there, and the highest
  // address if it is higher still.
  Address number(uint32_t first, uint32_t count) const;
  Address number() const { return number(0, size / 4); }
};

// How many cells a node's children use for an address and for a size.
struct CellCounts {
  uint32_t address = 1;
  uint32_t size = 1;

  uint32_t ranges_in(const Value& value) const { return value.size / 4 / (address + size); }
  Range range(const Value& value, uint32_t index) const;
};

// The size of the tree at `start`; 0 if there is no header that makes sense.
uint32_t size_of_tree(const uint8_t* start);

class Tree {
 public:
  // size_of_tree(start) is not 0, and that many bytes can be read.
  explicit Tree(const uint8_t* start);

  Node root() const { return node_from(tokens_start_); }
  Node first_child(Node parent) const { return node_from(past_properties(parent)); }
  Node next_sibling(Node node) const;
  // Names match with or without a unit address, so "memory" finds "memory@80000000".
  bool is_named(Node node, const char* name) const;
  Node child(Node parent, const char* name) const;
  Value property(Node node, const char* name) const;
  CellCounts cell_counts(Node parent) const;
  // The offset of the token after a node's properties.
  uint32_t past_properties(Node node) const;

  uint32_t reservation_count() const;
  Range reservation(uint32_t index) const;

  const Header& header() const { return *reinterpret_cast<const Header*>(start_); }
  const uint8_t* start() const { return start_; }
  uint32_t tokens_size() const { return tokens_end_ - tokens_start_; }

 private:
  uint32_t cell_at(uint32_t offset) const;
  uint32_t kind_at(uint32_t offset) const;
  uint32_t past_token(uint32_t offset) const;
  Node node_from(uint32_t offset) const;

  const uint8_t* start_;
  uint32_t tokens_start_;
  uint32_t tokens_end_;
};

uint32_t length_of(const char* text, uint32_t limit = UINT32_MAX);

}  // namespace piggy::stub::fdt
