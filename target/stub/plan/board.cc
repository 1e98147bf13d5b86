#include "stub/plan/board.h"

namespace piggy::stub {
namespace {

void add_bank(const Range& bank, Board& board) {
  board.banks.add(bank, Board::Banks::WhenFull::forget_highest);
}

bool is_enabled(const fdt::Tree& tree, fdt::Node node) {
  const fdt::Value status = tree.property(node, "status");
  return status.data == nullptr || status.is("okay") || status.is("ok");
}

void read_banks(const fdt::Tree& tree, fdt::Node memory, fdt::CellCounts counts, Board& board) {
  fdt::Value banks = tree.property(memory, "linux,usable-memory");
  if (banks.data == nullptr) banks = tree.property(memory, "reg");
  for (uint32_t i = 0; i < counts.ranges_in(banks); ++i) add_bank(counts.range(banks, i), board);
}

void read_reserved_memory(const fdt::Tree& tree, fdt::Node parent, Board& board) {
  const fdt::CellCounts counts = tree.cell_counts(parent);
  for (fdt::Node node = tree.first_child(parent); node != 0; node = tree.next_sibling(node)) {
    const fdt::Value ranges = tree.property(node, "reg");
    if (!is_enabled(tree, node)) continue;
    for (uint32_t i = 0; i < counts.ranges_in(ranges); ++i) {
      board.reserved.add(counts.range(ranges, i));
    }
  }
}

void read_command_line(const uint8_t* text, uint32_t size, Board& board) {
  static constexpr uint8_t kWanted[] = " mem=";
  for (uint32_t i = 0, matched = 1; i < size && text[i] != '\0'; ++i) {
    matched = text[i] == kWanted[matched] ? matched + 1 : text[i] == ' ' ? 1 : 0;
    if (kWanted[matched] == '\0') board.has_mem_option = true;
  }
}

}  // namespace

// One pass over the tree, since it is read with the data cache off.
void read_board(const fdt::Tree& tree, Board& board) {
  const fdt::CellCounts counts = tree.cell_counts(tree.root());
  Range usable;
  for (fdt::Node node = tree.first_child(tree.root()); node != 0; node = tree.next_sibling(node)) {
    if (tree.is_named(node, "chosen")) {
      const fdt::Value command_line = tree.property(node, "bootargs");
      read_command_line(command_line.data, command_line.size, board);
      usable = counts.range(tree.property(node, "linux,usable-memory-range"), 0);
      board.initrd = {tree.property(node, "linux,initrd-start").number(),
                      tree.property(node, "linux,initrd-end").number()};
    } else if (tree.is_named(node, "reserved-memory")) {
      read_reserved_memory(tree, node, board);
    } else if (tree.property(node, "device_type").is("memory") && is_enabled(tree, node)) {
      read_banks(tree, node, counts, board);
    }
  }
  if (board.initrd.empty()) board.initrd = {};
  if (!usable.empty()) {
    board.banks.keep_only(usable);
    board.is_crash_kernel = true;
  }
  for (uint32_t i = tree.reservation_count(); i-- != 0;) board.reserved.add(tree.reservation(i));
}

void read_board(const atags::Tag* list, Board& board) {
  bool has_banks = false;
  for (const atags::Tag* tag = list; tag != nullptr; tag = tag->next()) {
    if (tag->has_pair(atags::kMemory) && tag->data()[0] != 0) {
      if (!has_banks) board.banks.clear();
      has_banks = true;
      add_bank(Range::sized(tag->data()[1], tag->data()[0]), board);
    } else if (tag->has_pair(atags::kInitrd) && tag->data()[1] != 0) {
      board.initrd = Range::sized(tag->data()[0], tag->data()[1]);
    } else if (tag->kind == atags::kCommandLine) {
      read_command_line(reinterpret_cast<const uint8_t*>(tag->data()), 4 * (tag->words - 2), board);
    }
  }
}

Address find_start_of_ram(Address load_address, const Board& board, bool from_loaders_tree) {
  const Address boundary = round_down(load_address, 128 * kMiB);
  const bool is_believed = from_loaders_tree || board.banks.containing(load_address) != nullptr;
  if (board.banks.empty() || !is_believed) return boundary;
  if (!board.is_crash_kernel && board.banks.containing(boundary) != nullptr) return boundary;
  // The kernel can patch itself only for a multiple of 2 MiB.
  return round_up(board.banks.begin()->start, 2 * kMiB);
}

}  // namespace piggy::stub
