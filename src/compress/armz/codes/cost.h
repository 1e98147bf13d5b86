// Sizes in bits, as integers, so that every host makes the same choices.
#pragma once

#include <cstdint>

namespace piggy::compress::armz {

using Cost = uint32_t;
constexpr Cost kBit = 256;

// What the encoder pays to spare the decoder that many cycles. At 25 cycles a bit, that breaks even
// on a 1 GHz core that loads 5 MB a second.
constexpr Cost cost_of_cycles(uint32_t cycles) { return cycles * 10; }

// log2(x) in units of 2^-16 bits; 0 for 0.
uint32_t fine_log2(uint64_t x);
constexpr uint32_t kFineBit = 1 << 16;

inline Cost log2_cost(uint64_t x) { return fine_log2(x) / (kFineBit / kBit); }

}  // namespace piggy::compress::armz
