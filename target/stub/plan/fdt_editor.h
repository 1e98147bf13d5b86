// Changes a copy of a device tree. The loader's own tree is never written to.
#pragma once

#include "stub/plan/fdt.h"

namespace piggy::stub::fdt {

class Editor {
 public:
  // Copies `original` to the `capacity` bytes at `start`, which are 8-byte aligned and apart from
  // it.
  Editor(const Tree& original, uint8_t* start, uint32_t capacity);

  // False once a change did not fit, or the tree had no place for it. Later changes do nothing.
  bool succeeded() const { return succeeded_; }
  // Valid until the next change, as are its nodes and values; only the changed node keeps its
  // offset.
  Tree tree() const { return Tree(start_); }

  // The child of the root with that name, which is added if it is not there.
  Node top_node(const char* name);
  // Sets a property to its first `kept` bytes followed by the `size` bytes at `value`.
  void set(Node node, const char* name, const void* value, uint32_t size, uint32_t kept = 0);
  // Changes the entries of the reservation list that start where `from` does.
  void move_reservation(const Range& from, const Range& to);
  void drop_reservations();

 private:
  Header& header() { return *reinterpret_cast<Header*>(start_); }
  Cell* cells_at(uint32_t offset) { return reinterpret_cast<Cell*>(start_ + offset); }
  bool resize_tokens(uint32_t offset, uint32_t old_size, uint32_t new_size);
  uint32_t add_property(Node node, const char* name);

  uint8_t* start_;
  uint32_t capacity_;
  bool succeeded_ = true;
};

// Writes `value` in `count` cells, and returns the cell after them.
Cell* put_number(Cell* to, Address value, uint32_t count);

}  // namespace piggy::stub::fdt
