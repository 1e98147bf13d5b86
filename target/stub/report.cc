#include "stub/report.h"

#include "stub/core_names.h"

namespace piggy::stub {
namespace {

const char* on_or_off(bool is_on) { return is_on ? "on" : "off"; }

const char* name_of(cpu::Mode mode) {
  switch (mode) {
    case cpu::Mode::supervisor: return "SVC";
    case cpu::Mode::hyp: return "HYP";
    case cpu::Mode::el1: return "EL1";
    case cpu::Mode::el2: break;
  }
  return "EL2";
}

void report_caches(Console& console, const char* when, cpu::Caches caches) {
  console << "piggy: " << when << " MMU " << on_or_off(caches.mmu) << ", D-cache "
          << on_or_off(caches.data) << ", I-cache " << on_or_off(caches.instructions);
}

void report_time(Console& console, Timing timing, uint32_t image_size) {
  if (timing.ticks == 0) {
    console << "piggy: no timer runs; name one with --timer\n";
    return;
  }
  // Both are scaled down until a 32-bit division will do.
  uint32_t ticks_a_millisecond = timing.frequency / 1000;
  for (; timing.ticks > UINT32_MAX; timing.ticks /= 2) ticks_a_millisecond /= 2;
  if (ticks_a_millisecond == 0) return;
  const uint32_t milliseconds = static_cast<uint32_t>(timing.ticks) / ticks_a_millisecond;
  console << "piggy: " << image_size << " bytes in " << milliseconds << " ms";
  if (milliseconds != 0) {
    const uint32_t tenths = image_size / milliseconds / 100;
    console << ", " << tenths / 10 << "." << tenths % 10 << " MB/s";
  }
  if (timing.core_mhz != 0) console << ", if the core runs at " << timing.core_mhz << " MHz";
  console << "\n";
}

}  // namespace

void report_run(Console& console, const cpu::Core& core, cpu::Caches caches, Timing timing,
                uint32_t image_size) {
  console << "piggy: " << name_of_core(core.id) << " r" << (core.id >> 20 & 15) << "p"
          << (core.id & 15) << " (" << Console::Hex{core.id} << ") in " << name_of(core.mode)
          << "\n";

  const bool has_smp_bit = core.coherency != cpu::Coherency::not_needed;
  const bool is_refused = core.coherency == cpu::Coherency::refused;
  report_caches(console, "inherited", cpu::caches_in(core.inherited_control));
  if (has_smp_bit) console << ", SMP bit " << on_or_off(core.coherency == cpu::Coherency::was_on);
  console << "\n";
  report_caches(console, "ran with", caches);
  if (has_smp_bit) console << ", SMP bit " << on_or_off(!is_refused);
  console << "\n";
  report_time(console, timing, image_size);

  if (is_refused) {
    console << "piggy: RAN UNCACHED, about 20 times slower: the secure firmware must set ACTLR.SMP"
               " or NSACR.NS_SMP\n";
  } else if (!caches.mmu || !caches.data || !caches.instructions) {
    console << "piggy: RAN UNCACHED: this core or its firmware keeps a cache off\n";
  }
}

void report_move(Console& console, const char* part, const Range& from, const Range& to) {
  if (from.empty() || from.start == to.start) return;
  console << "piggy: moved the " << part << " from " << Console::Hex{from.start} << " to "
          << Console::Hex{to.start} << "\n";
}

const char* explanation_of(Failure failure) {
  switch (failure) {
    case Failure::core_too_old: return "this core is older than the --cpu of this image";
    case Failure::kernel_outside_ram: return "the kernel does not fit in RAM";
    case Failure::no_room: return "no free RAM above the kernel to unpack it with";
    case Failure::first_stack_in_use:
      return "the DTB or the initrd lies in the 4 KiB below --zreladdr; load it elsewhere";
    case Failure::payload_checksum:
      return "the payload is corrupt (wrong checksum): cut short, overwritten or badly read";
    case Failure::initrd_checksum: return "the initrd in this image is corrupt (wrong checksum)";
    case Failure::bad_stream: return "the payload is corrupt (it does not unpack)";
    case Failure::bad_tree: return "the DTB is corrupt";
    default: return "";
  }
}

void fail(Console& console, Hook& hook, Failure failure) {
  console << "\npiggy: error: " << explanation_of(failure) << "\n -- System halted\n";
  hook.call(abi::HookEvent::failure, failure);
  piggy_halt(static_cast<uint32_t>(failure));
}

}  // namespace piggy::stub
