#include "stub/stopwatch.h"

namespace piggy::stub {
namespace {

constexpr uint32_t kMegahertz = 1'000'000;
constexpr uint32_t kAssumedClock = 1000 * kMegahertz;

}  // namespace

Stopwatch::Stopwatch(const abi::Descriptor& zimage, const cpu::Core& core)
    : zimage_(zimage), core_(core) {
  if (zimage.uart == abi::Uart::none) return;
  if (zimage.timer_address != 0) {
    source_ = Source::counter;
    start_ = counter();
  } else if (cpu::timer_frequency(core) != 0) {
    source_ = Source::generic_timer;
    start_ = cpu::timer_ticks(core);
  } else if (cpu::start_counting_cycles(core, cycles_)) {
    source_ = Source::cycles;
  }
}

uint32_t Stopwatch::counter() const {
  return *reinterpret_cast<volatile uint32_t*>(pointer_to(zimage_.timer_address));
}

Timing Stopwatch::stop() const {
  if (source_ == Source::counter) {
    // It may count up or down. The shorter way round is the one that it went.
    const uint32_t up = counter() - static_cast<uint32_t>(start_);
    return {zimage_.timer_frequency, 0, up <= INT32_MAX ? up : -up};
  }
  if (source_ == Source::generic_timer) {
    return {cpu::timer_frequency(core_), 0, cpu::timer_ticks(core_) - start_};
  }
  if (source_ == Source::none) return {};
  const uint32_t clock = zimage_.timer_frequency != 0 ? zimage_.timer_frequency : kAssumedClock;
  return {clock / cpu::kCyclesPerTick, clock / kMegahertz,
          cpu::stop_counting_cycles(core_, cycles_)};
}

}  // namespace piggy::stub
