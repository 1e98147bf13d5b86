// The PE header by which UEFI starts a kernel. It lists the parts of the file, so it shows where
// the file ends, and whether a Secure Boot signature follows.
#pragma once

#include <optional>

#include "base/bytes.h"

namespace piggy::image {

struct PeLayout {
  uint64_t size = 0;  // to the end of the last section
  uint32_t signature_offset = 0;
  uint32_t signature_size = 0;  // 0: it is not signed
};

// Unset if the file has no PE header. Throws if the header itself is cut.
std::optional<PeLayout> read_pe_layout(ByteView file);

}  // namespace piggy::image
