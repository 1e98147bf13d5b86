// ATAGs, the boot parameters from before device trees: a list of `{words, kind, data...}` that
// starts with a core tag and ends with a tag of no words.
#pragma once

#include "stub/plan/fdt_editor.h"
#include "stub/range.h"

namespace piggy::stub::atags {

enum Kind : uint32_t {
  kCore = 0x54410001,
  kMemory = 0x54410002,  // size, start
  kSerial = 0x54410006,  // low word, high word
  kCommandLine = 0x54410009,
  kInitrd = 0x54420005,  // start, size
};

struct [[gnu::may_alias]] Tag {
  uint32_t words;
  uint32_t kind;

  bool has_pair(Kind wanted) const { return kind == wanted && words >= 4; }
  const uint32_t* data() const { return reinterpret_cast<const uint32_t*>(this) + 2; }
  // Null after the last tag.
  const Tag* next() const {
    const auto* tag = reinterpret_cast<const Tag*>(data() + words - 2);
    return tag->words != 0 ? tag : nullptr;
  }
};

constexpr uint32_t kInitrdTagSize = 16;

// The size of the list at `start`, with its end; 0 if there is no sound list.
uint32_t size_of_list(const uint8_t* start);

// Makes a sound list name this initrd. It may grow by kInitrdTagSize.
void set_initrd(uint8_t* list, const Range& initrd);

// Puts the command line, the memory banks and the serial number into a tree, which grows by at most
// growth_of_tree().
void fold(const Tag* list, bool extend_command_line, fdt::Editor& tree);
constexpr uint32_t growth_of_tree(uint32_t list_size) { return list_size + 256; }

}  // namespace piggy::stub::atags
