// What a 32-bit Image says of itself in the tables that its entry code reads. It has no header, so
// they are found by their shape.
#pragma once

#include <optional>
#include <vector>

#include "base/bytes.h"

namespace piggy::image {

// The processors that the kernel has code for. On any other it stops before it prints anything.
struct ProcessorTable {
  struct Entry {
    uint32_t id, mask;  // for MIDR
  };
  std::vector<Entry> entries;
  uint32_t link_address = 0;  // of the Image's first byte: PAGE_OFFSET + TEXT_OFFSET
  bool needs_lpae = false;

  bool supports(uint32_t midr) const;
};

// Unset for a big-endian kernel, or one whose names are not those of mainline Linux.
std::optional<ProcessorTable> find_processor_table(ByteView image);

// As offsets from the start of the Image.
struct BssBounds {
  uint32_t start, end;
};

// Unset for a kernel before Linux 4.15.
std::optional<BssBounds> find_bss(ByteView image, uint32_t link_address);

}  // namespace piggy::image
