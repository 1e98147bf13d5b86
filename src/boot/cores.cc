#include "boot/cores.h"

namespace piggy::boot {
namespace {

using abi::Cpu;
using Trap = Core::Trap;

// Only two cores have published times, which the tests hold them to. The others are set
// beside those two by the width of their pipelines and by whether they read ahead.
constexpr Core kCores[] = {
    {"arm926", Cpu::armv5, 200, 1.65, 20, true},
    {"feroceon", Cpu::armv5, 1200, 1.6, 10},
    {"arm1136", Cpu::armv6, 532, 1.7, 12},
    {"arm1176", Cpu::armv6, 700, 1.7, 12},
    {"cortex-a5", Cpu::armv7, 500, 1.6, 8, false, Trap::needs_write_back},
    {"cortex-a7", Cpu::armv7, 800, 1.5, 4, false, Trap::needs_smp_bit},
    {"cortex-a8", Cpu::armv7, 800, 1.45, 8},
    {"cortex-a9", Cpu::armv7, 1000, 1.4, 10, true, Trap::needs_write_back},
    {"cortex-a15", Cpu::armv7, 1500, 1.0, 2},
    {"cortex-a17", Cpu::armv7, 1600, 1.05, 2},
    {"cortex-a35", Cpu::arm64, 1200, 1.45, 3},
    {"cortex-a53", Cpu::arm64, 1200, 1.25, 2},
    {"cortex-a55", Cpu::arm64, 1400, 1.15, 1.5},
    {"cortex-a57", Cpu::arm64, 1500, 0.95, 1.2},
    {"cortex-a72", Cpu::arm64, 1500, 0.85, 1},
    {"cortex-a73", Cpu::arm64, 1800, 0.85, 1},
    {"cortex-a76", Cpu::arm64, 2000, 0.6, 0.5},
};

}  // namespace

std::span<const Core> all_cores() { return kCores; }

const Core* core_named(std::string_view name) {
  for (const Core& core : kCores) {
    if (core.name == name) return &core;
  }
  return nullptr;
}

const Core& usual_core(Cpu kernel) {
  switch (kernel) {
    case Cpu::armv5: return *core_named("arm926");
    case Cpu::armv6: return *core_named("arm1176");
    case Cpu::armv7: return *core_named("cortex-a7");
    case Cpu::arm64: break;
  }
  return *core_named("cortex-a53");
}

}  // namespace piggy::boot
