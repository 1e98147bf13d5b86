// What the boot sequence asks of the processor. arm32/ and arm64/ each provide it.
#pragma once

#include "abi/cpu.h"
#include "stub/plan/board.h"
#include "stub/range.h"

namespace piggy::stub::cpu {

enum class Mode : uint8_t { supervisor, hyp, el1, el2 };

// Whether a core that needs a bit set before it caches data has it.
enum class Coherency : uint8_t { not_needed, was_on, turned_on, refused };

struct Caches {
  bool mmu;
  bool data;
  bool instructions;
};

struct Core {
  uint32_t id;  // MIDR
  abi::Cpu architecture;
  Mode mode;
  Coherency coherency;
  uintptr_t
      inherited_control;  // SCTLR or its twin in this mode, with any bit that the kernel needs
};

using Ranges = RangeSet<12>;

constexpr Caches caches_in(uintptr_t control) {
  return {(control & 1) != 0, (control & 1 << 2) != 0, (control & 1 << 12) != 0};
}

Core identify();
// The first thing to run after a loader that is not UEFI. It turns on the instruction cache, which
// needs no memory.
Core prepare();
Caches caches_now(const Core& core);

// Leaves the data cache off, with nothing of `workspace` in it. `touched` is all that the stub will
// touch, in case the loader left the cache on; then the stack must lie in `stack`.
void start_cold(const Core& core, const Ranges& touched, const Range& stack,
                const Range& workspace);
// Makes code that was written with the data cache off visible.
void publish_code(const Core& core);
// The same with the data cache on, which only arm64 needs.
void publish_cached_code(const Range& code);

// Maps `cached` as write-back memory and the rest as devices, using the kPageTablesSize at
// `tables`. Where they cannot cover all addresses, they cover at least `device`.
void build_page_tables(const Core& core, const Ranges& cached, const Board& board, Address device,
                       Address tables);
// The workspace starts with the tables. It has been written past the caches, so any line of it that
// one has fetched meanwhile is dropped first.
void turn_caches_on(const Core& core, const Range& workspace, bool needs_unaligned_access);
// Writes `written` and the stack back by address, and leaves the MMU and the data cache off.
void turn_caches_off(const Core& core, const Ranges& written, const Range& stack);

// A counter, and its ticks a second; 0 where the core has none.
uint32_t timer_frequency(const Core& core);
uint64_t timer_ticks(const Core& core);

// The performance monitor's count of cycles, for a core without that timer.
struct CycleCounter {
  uint32_t old_control;
  uint32_t old_enables;
  uint32_t start;
};
constexpr uint32_t kCyclesPerTick = 64;

#ifdef __aarch64__
inline bool start_counting_cycles(const Core&, CycleCounter&) { return false; }
inline uint32_t stop_counting_cycles(const Core&, const CycleCounter&) { return 0; }
#else
// False if the core has none.
bool start_counting_cycles(const Core& core, CycleCounter& counter);
// Returns the ticks since the start.
uint32_t stop_counting_cycles(const Core& core, const CycleCounter& counter);
#endif

}  // namespace piggy::stub::cpu

// In the entry code.
extern "C" {
// Calls the copy of `function` that lies `distance` further on.
[[noreturn]] void piggy_call_on_stack(void* argument, void (*function)(void*), uintptr_t distance,
                                      uintptr_t stack_top);
[[noreturn]] void piggy_enter_kernel(uintptr_t entry, uintptr_t machine, uintptr_t parameters);
// Spins with the Failure in the first register, where a debugger finds it.
[[noreturn]] void piggy_halt(uint32_t failure);
void piggy_mask_interrupts();  // on 32-bit cores
uint32_t piggy_checksum(const uint8_t* data, size_t size, uint32_t sum);
}
