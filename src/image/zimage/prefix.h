// What some boards need before a zImage. Debian's flash-kernel adds two instructions that set the
// machine number, for loaders that pass a wrong one, and others turn a cache off in the same way.
// Such code runs straight on into the zImage, so it suits any zImage. A vendor's header or shim
// may hold the size or the checksum of the one that it was made for.
#pragma once

#include <optional>

#include "base/bytes.h"

namespace piggy::image {

struct PrefixFacts {
  size_t size = 0;
  bool falls_through = false;       // it is ARM code with no branch
  std::optional<uint32_t> machine;  // the number that it leaves in r1
};

// Code that falls through to a zImage.
std::optional<PrefixFacts> code_before_zimage(ByteView input);

// That, or anything else of up to 64 KiB before a zImage.
std::optional<PrefixFacts> prefix_of_zimage(ByteView input);

// Whether `input` has a zImage near its start, or starts with a zImage's run of no-ops. Its packed
// data may well show the kernel's banner, but it is no Image.
bool may_unpack_itself(ByteView input);

}  // namespace piggy::image
