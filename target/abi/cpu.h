#pragma once

#include <stdint.h>

namespace piggy::abi {

// The oldest core that an image runs on. The numbers are stored in images, so they never change.
enum class Cpu : uint8_t { armv5 = 5, armv6 = 6, armv7 = 7, arm64 = 64 };

}  // namespace piggy::abi
