// What the image that a kernel comes out of says about starting it. A new stub must do the same for
// the board as the old one did.
#pragma once

#include <optional>
#include <vector>

#include "abi/cpu.h"
#include "base/bytes.h"
#include "image/zimage/zimage_reader.h"

namespace piggy::image {

struct Part;

struct Heritage {
  std::optional<abi::Cpu> cpu;
  std::optional<uint32_t> text_offset, bss_size;
  std::optional<uint32_t> kernel_address;  // a fixed one
  std::optional<uint64_t> load_address;    // from a uImage or a FIT that enters it there too

  std::optional<ZImageFacts> stub;  // unset if there was none
  Bytes dtb;                        // appended, and used by that stub
  Bytes initrd, hook;               // in piggy's stub

  size_t prefix_size = 0;  // of what stood before the zImage, and does not come along

  bool had_efi_entry = false;
  bool was_signed = false;     // for Secure Boot
  bool has_leftovers = false;  // a ramdisk or device trees that a zImage does not take along
};

// `path` is from path_to_kernel().
Heritage heritage_of(const std::vector<const Part*>& path, std::string_view configuration);

}  // namespace piggy::image
