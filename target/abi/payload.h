// How a payload is packed. The numbers are stored in images, so they never change.
#pragma once

#include <stdint.h>

namespace piggy::abi {

enum class Codec : uint8_t {
#define PIGGY_CODEC_ROW(name, number, ...) name = (number),
#include "abi/codecs.inc"
};

// A branch filter turns the relative targets of calls into absolute ones, which repeat more often.
enum class Filter : uint8_t { none = 0, arm = 1, thumb = 2, arm64 = 3 };

}  // namespace piggy::abi
