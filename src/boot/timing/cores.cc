#include "boot/timing/cores.h"

namespace piggy::boot {
namespace {

using abi::Cpu;
using Trap = Core::Trap;

constexpr unsigned kArm32 = Core::runs_arm32_kernels;
constexpr unsigned kLpae = kArm32 | Core::has_lpae;
constexpr unsigned k16K = Core::has_16k_pages;

// Only two cores have published times, which the tests hold them to. The others are set
// beside those two by the width of their pipelines and by whether they read ahead.
constexpr Core kCores[] = {
    {"arm926", Cpu::armv5, 0x41069265, kArm32, 200, 1.65, 20, true},
    {"feroceon", Cpu::armv5, 0x56251311, kArm32, 1200, 1.6, 10},
    {"arm1136", Cpu::armv6, 0x4107b362, kArm32, 532, 1.7, 12},
    {"arm1176", Cpu::armv6, 0x410fb767, kArm32, 700, 1.7, 12},
    {"cortex-a5", Cpu::armv7, 0x410fc051, kArm32, 500, 1.6, 8, false, Trap::needs_write_back},
    {"cortex-a7", Cpu::armv7, 0x410fc075, kLpae, 800, 1.5, 4, false, Trap::needs_smp_bit},
    {"cortex-a8", Cpu::armv7, 0x413fc082, kArm32, 800, 1.45, 8},
    {"cortex-a9", Cpu::armv7, 0x412fc09a, kArm32, 1000, 1.4, 10, true, Trap::needs_write_back},
    {"cortex-a15", Cpu::armv7, 0x412fc0f1, kLpae, 1500, 1.0, 2},
    {"cortex-a17", Cpu::armv7, 0x411fc0e1, kLpae, 1600, 1.05, 2},
    {"cortex-a35", Cpu::arm64, 0x411fd040, kLpae | k16K, 1200, 1.45, 3},
    {"cortex-a53", Cpu::arm64, 0x410fd034, kLpae, 1200, 1.25, 2},
    {"cortex-a55", Cpu::arm64, 0x412fd050, kLpae | k16K, 1400, 1.15, 1.5},
    {"cortex-a57", Cpu::arm64, 0x411fd070, kLpae, 1500, 0.95, 1.2},
    {"cortex-a72", Cpu::arm64, 0x410fd083, kLpae, 1500, 0.85, 1},
    {"cortex-a73", Cpu::arm64, 0x410fd092, kLpae | k16K, 1800, 0.85, 1},
    {"cortex-a76", Cpu::arm64, 0x414fd0b1, k16K, 2000, 0.6, 0.5},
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
