// The payload's checksum, at about 1.4 instructions a word on ARM.
//
// Each word is added to the sum rotated by 7 bits, and after every eight words the sum is
// multiplied by an odd number. Every step can be undone, so damage to one word always changes the
// result. The rotation spreads a stuck data line over all bits, and the product keeps errors in
// different groups from cancelling. It guards against accidents, not against attackers.
#pragma once

#define PIGGY_CHECKSUM_FACTOR 0x9e3779b1

#ifndef __ASSEMBLER__
#include <stddef.h>
#include <stdint.h>

namespace piggy::abi {

constexpr size_t kChecksumBlock = 64;
constexpr uint32_t kChecksumSeed = 0x50494759;

// `data` is word-aligned, and `size` is a multiple of kChecksumBlock. `sum` is that of whatever
// came before.
inline uint32_t checksum(const uint8_t* data, size_t size, uint32_t sum = kChecksumSeed) {
  using Word [[gnu::may_alias]] = uint32_t;
  const auto* words = reinterpret_cast<const Word*>(data);
  for (const Word* end = words + size / sizeof(Word); words != end; words += 8) {
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) sum = words[i] + (sum >> 7 | sum << 25);
    sum *= PIGGY_CHECKSUM_FACTOR;
  }
  return sum;
}

}  // namespace piggy::abi
#endif
