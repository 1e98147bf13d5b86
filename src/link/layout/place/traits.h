// What GNU ld's rules for orphans, regions and segments ask about a section. ELF's flags cannot
// hold it all: a NOLOAD section, say, differs from one that is merely all zeros.
#pragma once

#include <cstdint>

#include "link/input/inputs.h"

namespace piggy::link {

using Traits = uint16_t;

namespace trait {
constexpr Traits kAllocated = 1 << 0;
constexpr Traits kLoaded = 1 << 1;
constexpr Traits kContent = 1 << 2;
constexpr Traits kReadOnly = 1 << 3;
constexpr Traits kCode = 1 << 4;
constexpr Traits kData = 1 << 5;
constexpr Traits kThreadLocal = 1 << 6;
constexpr Traits kDebug = 1 << 7;
constexpr Traits kNeverLoaded = 1 << 8;
constexpr Traits kKept = 1 << 9;  // in the output even if it is empty
}  // namespace trait

Traits traits_of(const InputSection& section);

constexpr bool is_thread_local_zeros(Traits traits) {
  return (traits & (trait::kLoaded | trait::kThreadLocal)) == trait::kThreadLocal;
}

}  // namespace piggy::link
