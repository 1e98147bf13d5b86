// The hooks that a program may replace.
#include "overlay/caches.h"
#include "overlay/core.h"
#include "overlay/fetch.h"

namespace piggy::overlay {
namespace {

struct Barriers {
  static void data_barrier() { asm volatile("dsb sy" : : : "memory"); }
  static void instruction_barrier() { asm volatile("isb sy" : : : "memory"); }
};

#if __ARM_ARCH_PROFILE != 'M'

struct Core : Barriers {
  static uint32_t data_line_size() {
    uint32_t type;
    asm volatile("mrc p15, 0, %0, c0, c0, 1" : "=r"(type));  // CTR
    return 4 << (type >> 16 & 0xf);
  }
  static bool has_instruction_cache() { return true; }
  static void clean_line(uint32_t at) { asm volatile("mcr p15, 0, %0, c7, c11, 1" : : "r"(at)); }
  static void invalidate_instructions() { asm volatile("mcr p15, 0, %0, c7, c5, 0" : : "r"(0)); }
  static void invalidate_predictor() { asm volatile("mcr p15, 0, %0, c7, c5, 6" : : "r"(0)); }
};

#elif defined(__ARM_ARCH_7EM__) || defined(__ARM_FEATURE_BTI_DEFAULT)

// Objects do not tell a Cortex-M7 from an M4. On an M4 the caches' enable bits read as 0.
struct Core : Barriers {
  enum Register : uint32_t {
    kCcr = 0xe000ed14,
    kIciallu = 0xe000ef50,
    kDccmvau = 0xe000ef64,
    kBpiall = 0xe000ef78,
  };
  static volatile uint32_t& at(Register address) {
    return *reinterpret_cast<volatile uint32_t*>(address);
  }

  static uint32_t data_line_size() { return (at(kCcr) & 1 << 16) != 0 ? 32 : 0; }
  static bool has_instruction_cache() { return (at(kCcr) & 1 << 17) != 0; }
  static void clean_line(uint32_t address) { at(kDccmvau) = address; }
  static void invalidate_instructions() { at(kIciallu) = 0; }
  static void invalidate_predictor() { at(kBpiall) = 0; }
};

#else

struct Core : Barriers {
  static uint32_t data_line_size() { return 0; }
  static bool has_instruction_cache() { return false; }
  static void clean_line(uint32_t) {}
  static void invalidate_instructions() {}
  static void invalidate_predictor() {}
};

#endif

}  // namespace
}  // namespace piggy::overlay

using namespace piggy::overlay;

[[gnu::weak]] void piggy_overlay_sync(void* start, size_t size) {
  Core core;
  sync_code(core, reinterpret_cast<uintptr_t>(start), size);
}

[[gnu::weak]] int piggy_overlay_read(void* to, uint32_t load_address, size_t size) {
  return copy_memory(to, load_address, size);
}

[[gnu::weak]] void piggy_overlay_fault(int, const piggy_overlay*) {}

// The linker takes this for the lock where nothing that interrupts a load can disturb it. The
// base may hold handlers, which must not find it half loaded.
extern "C" uint32_t __piggy_overlay_lock_lightly() {
  const Row* base = &__piggy_overlay_base;
  const uint32_t before = mask_interrupts();
  if (base == nullptr || status_of(base->id).loaded) restore_interrupts(before);
  return before;
}

[[gnu::weak]] uint32_t piggy_overlay_lock() { return mask_interrupts(); }

[[gnu::weak]] void piggy_overlay_unlock(uint32_t what_lock_returned) {
  restore_interrupts(what_lock_returned);
}
