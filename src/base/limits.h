// The stated limits. They are far above real inputs, and make a hostile one a quick refusal.
#pragma once

#include <cstdint>

namespace piggy {

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;
constexpr uint64_t kGiB = 1024 * kMiB;

constexpr uint64_t kMaxFileSize = 4 * kGiB;
constexpr uint64_t kMaxUnpackedSize = kGiB;
constexpr unsigned kMaxNesting = 16;  // containers and streams, one inside the other
constexpr uint64_t kMaxParts = 8192;  // of one container

}  // namespace piggy
