#include "boot/timing/cores.h"

namespace piggy::boot {
namespace {

using abi::Cpu;
using Trap = Core::Trap;

constexpr unsigned kArm32 = Core::runs_arm32_kernels;
constexpr unsigned kLpae = kArm32 | Core::has_lpae;
constexpr unsigned k16K = Core::has_16k_pages;

// Only two cores have published times, which the tests hold them to. The others are set
// beside those two by the width of their pipelines and the age of their RAM.
constexpr Core kCores[] = {
    {"arm926", Cpu::armv5, 0x41069265, kArm32, 200, &kArm926Like, 1.25, 270, true},
    {"feroceon", Cpu::armv5, 0x56251311, kArm32, 1200, &kArm926Like, 1.1, 150},
    {"arm1136", Cpu::armv6, 0x4107b362, kArm32, 532, &kArm926Like, 1.2, 200},
    {"arm1176", Cpu::armv6, 0x410fb767, kArm32, 700, &kArm926Like, 1.2, 200},
    {"cortex-a5", Cpu::armv7, 0x410fc051, kArm32, 500, &kA9Like, 1.3, 180, false,
     Trap::needs_write_back},
    {"cortex-a7", Cpu::armv7, 0x410fc075, kLpae, 800, &kA7Like, 1.25, 140, false,
     Trap::needs_smp_bit},
    {"cortex-a8", Cpu::armv7, 0x413fc082, kArm32, 800, &kA7Like, 1.2, 200},
    {"cortex-a9", Cpu::armv7, 0x412fc09a, kArm32, 1000, &kA9Like, 1.2, 220, true,
     Trap::needs_write_back},
    {"cortex-a15", Cpu::armv7, 0x412fc0f1, kLpae, 1500, &kA7Like, 0.85, 110},
    {"cortex-a17", Cpu::armv7, 0x411fc0e1, kLpae, 1600, &kA7Like, 0.9, 110},
    {"cortex-a35", Cpu::arm64, 0x411fd040, kLpae | k16K, 1200, &kA53Like, 1.45, 140},
    {"cortex-a53", Cpu::arm64, 0x410fd034, kLpae, 1200, &kA53Like, 1.3, 130},
    {"cortex-a55", Cpu::arm64, 0x412fd050, kLpae | k16K, 1400, &kA53Like, 1.2, 120},
    {"cortex-a57", Cpu::arm64, 0x411fd070, kLpae, 1500, &kA53Like, 1.0, 110},
    {"cortex-a72", Cpu::arm64, 0x410fd083, kLpae, 1500, &kA53Like, 0.9, 100},
    {"cortex-a73", Cpu::arm64, 0x410fd092, kLpae | k16K, 1800, &kA53Like, 0.9, 100},
    {"cortex-a76", Cpu::arm64, 0x414fd0b1, k16K, 2000, &kA53Like, 0.65, 90},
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
