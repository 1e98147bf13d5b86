// The values of Tag_CPU_arch. They were given out in the order of publication, which is not that of
// ability.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "elf/attributes.h"

namespace piggy::link::arm {

enum Arch : uint64_t {
  kV4T = 2,
  kV5T = elf::kArchV5T,
  kV5TE = 4,
  kV6KZ = 7,
  kV6T2 = 8,
  kV6K = 9,
  kV7 = elf::kArchV7,
  kV6M = 11,
  kV6SM = 12,
  kV7EM = 13,
  kV8A = 14,
  kV8R = 15,
  kV8MBase = 16,
  kV8MMain = 17,
  kV81MMain = 21,
  kV9A = 22,
};

inline bool is_one_of(uint64_t value, std::initializer_list<uint64_t> list) {
  return std::ranges::find(list, value) != list.end();
}

// The oldest architecture that has the instructions of both, or the nearest to that.
uint64_t newer_arch(uint64_t a, uint64_t b);

// Whether some core is known to run code for both.
bool go_together(uint64_t a, uint64_t b);

// Whether the code keeps to what ARMv4T and ARMv6-M share, and so goes with either.
bool is_common_thumb(const elf::Attributes& attributes);

// As binutils spell it; empty if it is unknown.
std::string_view name_of_arch(uint64_t arch);

}  // namespace piggy::link::arm
