// The streams that the overlay manager's decoders read.
#pragma once

#include <string_view>

#include "abi/overlay.h"
#include "base/bytes.h"

namespace piggy::link::overlay {

std::string_view name_of(abi::OverlayCodec codec);

// About how many instructions it takes to load an image that runs in `size` bytes.
uint64_t instructions_to_load(abi::OverlayCodec codec, uint32_t size);

// It is no use unless it is smaller than the image.
Bytes pack(ByteView image, abi::OverlayCodec codec);

}  // namespace piggy::link::overlay
