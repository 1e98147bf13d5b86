// One-to-one page tables with 4 KiB granules and 48-bit addresses: write-back memory
// where the stub works, and devices elsewhere in each 512 GiB that it has to do with.
#pragma once

#include "stub/cpu.h"

namespace piggy::stub::arm64 {

constexpr uint64_t kAttributes = 0xff00;  // 0: device, 1: write-back

// EL1 shares its tables with EL0, and so does an EL2 that is set up to be a host.
enum class Regime : uint8_t { one_level, with_el0 };

// `tables` has kPageTablesSize bytes.
void build_tables(const cpu::Ranges& cached, const Board& board, Address device, Regime regime,
                  uint64_t* tables);

// The value of TCR. Tables are walked without the cache, as they are written.
constexpr uint64_t table_control(Regime regime, uint64_t memory_features) {
  constexpr uint64_t k48BitAddresses = 16;
  constexpr uint64_t k48BitMemory = 5;
  const uint64_t memory_size = lower(memory_features & 15, k48BitMemory);
  if (regime == Regime::one_level) {
    constexpr uint64_t kReservedOnes = 1U << 31 | 1U << 23;
    return kReservedOnes | memory_size << 16 | k48BitAddresses;
  }
  constexpr uint64_t kNoUpperHalf = 2U << 30 | 1U << 23 | k48BitAddresses << 16;
  return memory_size << 32 | kNoUpperHalf | k48BitAddresses;
}

}  // namespace piggy::stub::arm64
