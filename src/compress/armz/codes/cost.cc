#include "compress/armz/codes/cost.h"

#include <array>
#include <bit>

namespace piggy::compress::armz {
namespace {

constexpr unsigned kMantissaBits = 11;

// log2(1 + i / 2048). Each squaring yields one more bit of it.
constexpr auto kFractions = [] {
  std::array<uint16_t, 1 << kMantissaBits> fractions = {};
  for (uint64_t i = 0; i < fractions.size(); ++i) {
    uint64_t x = (fractions.size() + i) << (30 - kMantissaBits);
    for (int bit = 15; bit >= 0; --bit) {
      x = x * x >> 30;
      if (x >> 31 != 0) x >>= 1, fractions[i] |= 1 << bit;
    }
  }
  return fractions;
}();

}  // namespace

uint32_t fine_log2(uint64_t x) {
  if (x == 0) return 0;
  const unsigned whole = std::bit_width(x) - 1;
  return whole * kFineBit + kFractions[x << (63 - whole) << 1 >> (64 - kMantissaBits)];
}

}  // namespace piggy::compress::armz
