// How the user ships the kernel now, which is what advice has to beat.
#pragma once

#include <optional>

#include "image/kernel/kernel.h"

namespace piggy::boot {

enum class Unpacker {
  none,  // the Image is stored as it is
  kernel,
  piggy,
  loader,
};

std::string_view name_of(Unpacker unpacker);

struct Shipped {
  Unpacker unpacker = Unpacker::none;
  abi::Codec codec = abi::Codec::none;
  // Without a device tree or an initrd. Unset if the user gave no such file.
  std::optional<uint64_t> size;
  Bytes zimage;  // if it has piggy's stub
};

// What a file shows. Unset for a vmlinux or a bare 32-bit Image,
// which boards are seldom given, and, with a note, for a codec whose time is not known.
std::optional<Shipped> shipped_in(ByteView input, std::string_view configuration,
                                  Diagnostics& diagnostics);

// The kernel's own stub with that codec. arm64 has no such stub, so there the loader unpacks.
Shipped shipped_with(abi::Codec codec, const image::Kernel& kernel);

}  // namespace piggy::boot
