// Reading a zImage, whoever made it: the header, the table that newer ones have, and what the code
// of the kernel's own stub shows of how it was configured.
#pragma once

#include <optional>

#include "abi/zimage.h"
#include "base/bytes.h"

namespace piggy::image {

struct ZImageFacts {
  uint32_t start = 0;  // the address that it was linked for; 0 if it runs anywhere
  uint32_t size = 0;   // without an appended device tree
  bool is_big_endian = false;
  bool has_efi_entry = false;
  // From the KLSZ tag, which old kernels lack in part or altogether. text_offset also comes from
  // the stub's code.
  std::optional<uint32_t> size_word_offset, bss_size, text_offset, heap_size;
  // Set if the stub is piggy's. Otherwise it is the kernel's own.
  std::optional<abi::Descriptor> descriptor;

  bool reads_appended_dtb = false;
  bool folds_atags = false;                // into the appended device tree
  std::optional<bool> finds_own_address;   // CONFIG_AUTO_ZRELADDR; unset if it does not show
  std::optional<uint32_t> kernel_address;  // the fixed one, where it shows
};

// Throws for a zImage that is cut, or whose table cannot be.
ZImageFacts read_zimage(ByteView input);

// Adds what the entry code of the kernel's own stub shows, in ARM or Thumb-2 state.
void read_stock_stub(ByteView zimage, ZImageFacts& facts);

}  // namespace piggy::image
