#include "stub/plan/atags.h"

namespace piggy::stub::atags {
namespace {

constexpr uint32_t kLongestListInWords = 16 * kKiB;

void fold_command_line(const Tag& tag, bool extend, fdt::Editor& editor) {
  const auto* text = reinterpret_cast<const char*>(tag.data());
  const uint32_t length = fdt::length_of(text, 4 * (tag.words - 2));
  if (length == 0) return;

  const fdt::Node chosen = editor.top_node("chosen");
  const fdt::Value old = editor.tree().property(chosen, "bootargs");
  uint32_t kept = extend ? fdt::length_of(reinterpret_cast<const char*>(old.data), old.size) : 0;
  if (kept != 0) editor.set(chosen, "bootargs", " ", 1, kept++);
  editor.set(chosen, "bootargs", text, length, kept);
  editor.set(chosen, "bootargs", "", 1, kept + length);
}

void fold_serial_number(const Tag& tag, fdt::Editor& editor) {
  char digits[17] = {};
  for (uint32_t i = 0; i < 16; ++i) {
    digits[15 - i] = "0123456789ABCDEF"[tag.data()[i / 8] >> i % 8 * 4 & 15];
  }
  editor.set(editor.tree().root(), "serial-number", digits, sizeof digits);
}

// Adds a bank after the `kept` bytes of those before it, and returns the size of them all.
uint32_t fold_bank(const Tag& tag, uint32_t kept, fdt::Editor& editor) {
  const fdt::CellCounts counts = editor.tree().cell_counts(editor.tree().root());
  fdt::Cell cells[4];
  fdt::put_number(fdt::put_number(cells, tag.data()[1], counts.address), tag.data()[0],
                  counts.size);
  const uint32_t size = 4 * (counts.address + counts.size);

  const fdt::Node memory = editor.top_node("memory");
  editor.set(memory, "device_type", "memory", sizeof "memory");
  editor.set(memory, "reg", cells, size, kept);
  return kept + size;
}

}  // namespace

uint32_t size_of_list(const uint8_t* start) {
  if (address_of(start) % 4 != 0) return 0;
  const auto* tag = reinterpret_cast<const Tag*>(start);
  if (tag->kind != kCore || (tag->words != 2 && tag->words != 5)) return 0;
  uint32_t words = 0;
  for (; tag != nullptr; tag = tag->next()) {
    if (tag->words < 2 || tag->words > kLongestListInWords - words) return 0;
    words += tag->words;
  }
  return 4 * words + sizeof(Tag);
}

void set_initrd(uint8_t* list, const Range& initrd) {
  auto* words = reinterpret_cast<uint32_t*>(list);
  bool is_named = false;
  for (;; words += words[0]) {
    if (words[0] == 0) {
      if (is_named) return;
      words[0] = 4;
      words[1] = kInitrd;
      words[4] = words[5] = 0;
    }
    if (reinterpret_cast<const Tag*>(words)->has_pair(kInitrd)) {
      words[2] = static_cast<uint32_t>(initrd.start);
      words[3] = static_cast<uint32_t>(initrd.size());
      is_named = true;
    }
  }
}

void fold(const Tag* list, bool extend_command_line, fdt::Editor& tree) {
  uint32_t banks_size = 0;
  for (const Tag* tag = list; tag != nullptr; tag = tag->next()) {
    if (tag->kind == kCommandLine) fold_command_line(*tag, extend_command_line, tree);
    if (tag->has_pair(kSerial)) fold_serial_number(*tag, tree);
    if (tag->has_pair(kMemory) && tag->data()[0] != 0)
      banks_size = fold_bank(*tag, banks_size, tree);
  }
}

}  // namespace piggy::stub::atags
