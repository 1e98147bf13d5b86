// What each kind of core needs, as pure functions of its ID registers. An emulator ignores most of
// this, so the tests of these functions are what stands between a change and a slow board.
#pragma once

#include "abi/cpu.h"
#include "stub/core_names.h"

namespace piggy::stub::arm32 {

constexpr uint32_t kSmpBit = 1 << 6;            // in ACTLR
constexpr uint32_t kNonSecureSmpBit = 1 << 18;  // in NSACR

// Cores before ARMv5TE come out as 0, which is older than any image.
constexpr abi::Cpu architecture_of(uint32_t id, uint32_t cache_type) {
  const uint32_t field = id >> 16 & 15;
  const bool has_old_id = id >> 24 == 0x41 && ((id >> 12 & 15) == 0 || (id >> 12 & 15) == 7);
  if (has_old_id || field < 5) return abi::Cpu{};
  if (field < 7) return abi::Cpu::armv5;
  // ARM11 cores have ARMv7's ID scheme, but not its cache model.
  return cache_type >> 29 == 4 ? abi::Cpu::armv7 : abi::Cpu::armv6;
}

constexpr uint32_t data_line_size(abi::Cpu architecture, uint32_t cache_type) {
  return architecture == abi::Cpu::armv7 ? 4U << (cache_type >> 16 & 15)
                                         : 8U << (cache_type >> 12 & 3);
}

// A Cortex-A7 caches no data until its SMP bit is set. No other core's ACTLR is even read.
constexpr bool needs_smp_bit(uint32_t id) { return model_of(id) == kCortexA7; }

enum class SmpAction {
  none,
  write,
  try_write,  // allowed in secure state only, and only a fault would tell which state this is
};

constexpr SmpAction smp_action(uint32_t auxiliary_control, uint32_t non_secure_access,
                               bool in_hyp) {
  if ((auxiliary_control & kSmpBit) != 0) return SmpAction::none;
  if ((non_secure_access & kNonSecureSmpBit) != 0) return SmpAction::write;
  return in_hyp ? SmpAction::none : SmpAction::try_write;
}

constexpr bool is_arm11(uint32_t id) { return model_of(id) >> 8 == 0x41b; }

// The Cortex-A8 and A9 are older than the field that tells of ARMv7's performance monitor.
constexpr bool has_monitor(uint32_t id, uint32_t debug_features) {
  const uint32_t version = debug_features >> 24 & 15;
  return (version != 0 && version != 15) || model_of(id) == kCortexA8 || model_of(id) == kCortexA9;
}

// In the control register of ARMv7's monitor and of an ARM11's alike.
constexpr uint32_t kMonitorOn = 1 << 0;
constexpr uint32_t kEvery64thCycle = 1 << 3;
constexpr uint32_t kCycleCounter = 1U << 31;  // among ARMv7's enables

constexpr bool is_xscale(uint32_t id) {
  return id >> 24 == 0x69 || (id & 0xffffe000) == 0x56056000;
}

// Whether an ARMv5 core can look for dirty lines itself. ARM's with Jazelle can, and Marvell's own.
constexpr bool finds_dirty_lines(uint32_t id) {
  return (id >> 16 & 15) == 6 || (id >> 24 == 0x56 && !is_xscale(id));
}

// The low bits of an entry of a page table.
struct Attributes {
  uint32_t memory;
  uint32_t device;
};

constexpr Attributes sections_for(uint32_t id, abi::Cpu architecture) {
  constexpr uint32_t kSection = 2 | 3 << 10;  // with full access, in domain 0
  constexpr uint32_t kBufferable = 1 << 2;
  constexpr uint32_t kCacheable = 1 << 3;
  constexpr uint32_t kBit4 = 1 << 4;
  constexpr uint32_t kWriteBack = kCacheable | kBufferable;

  if (architecture == abi::Cpu::armv5) {
    // ARM9 cores need bit 4 set, and XScale cores need it clear.
    const uint32_t section = kSection | (is_xscale(id) ? 0 : kBit4);
    return {section | kWriteBack, section};
  }
  // From here bit 4 is execute-never, which keeps prefetches away from devices. Memory is never
  // shareable or write-through: the A5 and the A9 would not cache it.
  const uint32_t device = kSection | kBit4;
  if (architecture == abi::Cpu::armv6) return {kSection | kWriteBack, device};
  // Their second-level cache is a device that the stub cannot clean, so nothing may go into it.
  if (model_of(id) == kCortexA5 || model_of(id) == kCortexA9) {
    return {kSection | 4 << 12 | kBufferable, device};
  }
  return {kSection | 1 << 12 | kWriteBack, device};  // allocates on writes too
}

// A small page has a section's bits in other places. On ARMv5, each quarter has its own access.
constexpr Attributes pages_like(Attributes sections, abi::Cpu architecture) {
  constexpr uint32_t kPage = 2;
  const uint32_t policy = sections.memory & 0xc;
  if (architecture == abi::Cpu::armv5) return {kPage | 0xff0 | policy, kPage | 0xff0};
  constexpr uint32_t kExecuteNever = 1;
  return {kPage | 3 << 4 | sections.memory >> 12 << 6 | policy, kPage | 3 << 4 | kExecuteNever};
}

// The entry that leads to small pages.
constexpr uint32_t coarse_table_like(Attributes sections, abi::Cpu architecture) {
  return 1 | (architecture == abi::Cpu::armv5 ? sections.memory & 1 << 4 : 0);
}

enum ControlBit : uint32_t {
  kMmu = 1 << 0,
  kAlignmentFaults = 1 << 1,
  kDataCache = 1 << 2,
  kWriteBuffer = 1 << 3,
  kCp15Barriers = 1 << 5,  // before ARMv7, a bit that should be set
  kBranchPrediction = 1 << 11,
  kInstructionCache = 1 << 12,
  kWritableIsExecuteNever = 3 << 19,
  kUnalignedAccess = 1 << 22,
  kExtendedTables = 1 << 23,
  kRemappedAttributes = 3 << 28,  // TEX remap and the access flag
};

// The control register to unpack with.
constexpr uint32_t running_control(uint32_t inherited, abi::Cpu architecture, bool in_hyp,
                                   bool needs_unaligned_access) {
  uint32_t control = inherited | kMmu | kDataCache | kInstructionCache;
  if (needs_unaligned_access) control &= ~kAlignmentFaults;
  if (architecture == abi::Cpu::armv7) control &= ~kWritableIsExecuteNever;
  if (in_hyp) return control;
  control |= kWriteBuffer | kBranchPrediction;
  if (architecture == abi::Cpu::armv5) return control;
  return (control & ~kRemappedAttributes) | kUnalignedAccess | kExtendedTables;
}

}  // namespace piggy::stub::arm32
