// MMU and caches from ARMv5 to ARMv7, in SVC or HYP mode. Every 32-bit stub has all of it, and
// chooses by the core that it finds itself on.
#include "stub/cpu.h"

#include "stub/arm32/core.h"
#include "stub/arm32/cp15.h"
#include "stub/arm32/page_tables.h"

namespace piggy::stub::cpu {
namespace {

using namespace arm32;
using abi::Cpu;
using cp15::Operation;
using cp15::perform;
using cp15::Register;

constexpr uint32_t kHypMode = 0x1a;

bool in_hyp(const Core& core) { return core.mode == Mode::hyp; }

Register control_register(const Core& core) {
  return in_hyp(core) ? Register::hyp_control : Register::control;
}

void wait_for_memory(const Core& core) {
  perform(core.architecture == Cpu::armv7 ? Operation::data_barrier : Operation::drain_writes);
}

void refetch(const Core& core) {
  if (core.architecture == Cpu::armv7) perform(Operation::instruction_barrier);
  if (core.architecture == Cpu::armv6) perform(Operation::flush_prefetch);
}

void invalidate_tlb(const Core& core) {
  perform(in_hyp(core) ? Operation::invalidate_hyp_tlb : Operation::invalidate_tlb);
}

Coherency set_smp_bit(const Core& core) {
  if (!needs_smp_bit(core.id)) return Coherency::not_needed;
  const uint32_t value = cp15::read(Register::auxiliary_control);
  if ((value & kSmpBit) != 0) return Coherency::was_on;
  // An emulated core may have no security states, and then no NSACR.
  const bool has_security = (cp15::read(Register::processor_features1) >> 4 & 15) != 0;
  const uint32_t access = has_security ? cp15::read(Register::non_secure_access) : kNonSecureSmpBit;
  switch (smp_action(value, access, in_hyp(core))) {
    case SmpAction::write: cp15::write(Register::auxiliary_control, value | kSmpBit); break;
    case SmpAction::try_write: piggy_try_auxiliary_control(value | kSmpBit); break;
    case SmpAction::none: break;
  }
  refetch(core);
  return (cp15::read(Register::auxiliary_control) & kSmpBit) != 0 ? Coherency::turned_on
                                                                  : Coherency::refused;
}

cp15::Lines lines_of(const Core& core, const Range& range) {
  const uint32_t line_size = data_line_size(core.architecture, cp15::read(Register::cache_type));
  const Range lines = range.widened_to(4 * line_size);
  return {static_cast<uint32_t>(lines.start), static_cast<uint32_t>(lines.end), line_size,
          core.architecture == Cpu::armv5};
}

// A loader that left the cache on may have dirty lines anywhere, such as in an initrd that stays.
void clean_legacy_cache(const Core& core, const Range& workspace) {
  if (core.architecture == Cpu::armv6) {
    perform(Operation::flush_all_data);
  } else if (finds_dirty_lines(core.id)) {
    perform(Operation::flush_while_dirty);
  } else {
    // These caches have at most 32 KiB. The workspace is larger, and each read of it now misses.
    const cp15::Lines lines = lines_of(core, workspace);
    piggy_flush_lines(&lines);
    piggy_read_lines(&lines);
  }
}

void flush_and_switch(const Core& core, const Range& range, uint32_t control) {
  const cp15::Lines lines = lines_of(core, range);
  const PiggyControl which = in_hyp(core)                      ? PiggyControl::hyp
                             : core.architecture == Cpu::armv7 ? PiggyControl::armv7
                                                               : PiggyControl::legacy;
  piggy_flush_and_switch(&lines, control, which);
}

// The first level can come out of reset full of rubbish that looks dirty, so it is not cleaned
// unless it has been in use. The others are emptied by hardware, and may hold the loader's data.
void empty_armv7_caches(bool has_been_on) {
  const uint32_t levels = cp15::read(Register::cache_levels);
  const uint32_t levels_to_coherency = levels >> 24 & 7;
  for (uint32_t level = 0; level < levels_to_coherency; ++level) {
    const bool holds_data = (levels >> 3 * level & 7) >= 2;
    if (!holds_data) continue;
    cp15::write(Register::cache_selection, level << 1);
    perform(Operation::instruction_barrier);
    const uint32_t size = cp15::read(Register::cache_size);
    const uint32_t line_size = 16U << (size & 7);
    const uint32_t last_way = size >> 3 & 0x3ff;
    uint32_t way_step = 0;  // the way is in the operand's highest bits
    for (uint32_t rest = last_way; rest != 0; rest >>= 1) {
      way_step = way_step != 0 ? way_step >> 1 : 1U << 31;
    }
    const cp15::Level geometry = {level << 1, (size >> 13 & 0x7fff) * line_size, line_size,
                                  last_way * way_step, way_step};
    piggy_sweep_level(&geometry, has_been_on || level > 0);
  }
}

}  // namespace

Core identify() {
  Core core = {cp15::read(Register::main_id)};
  core.architecture = architecture_of(core.id, cp15::read(Register::cache_type));
  core.mode = (cp15::read(Register::status) & 0x1f) == kHypMode ? Mode::hyp : Mode::supervisor;
  // A kernel that is also built for ARMv6 uses the old barriers before it sets up this register.
  core.inherited_control = cp15::read(control_register(core)) | kCp15Barriers;
  return core;
}

Core prepare() {
  Core core = identify();
  core.coherency = set_smp_bit(core);  // before any cache maintenance, as the core's manual asks
  publish_code(core);
  cp15::write(control_register(core), core.inherited_control | kInstructionCache);
  refetch(core);
  return core;
}

Caches caches_now(const Core& core) { return caches_in(cp15::read(control_register(core))); }

void start_cold(const Core& core, const Ranges& touched, const Range& stack,
                const Range& workspace) {
  const bool has_been_on = (core.inherited_control & (kMmu | kDataCache)) != 0;
  if (has_been_on) {
    if (core.architecture != Cpu::armv7) clean_legacy_cache(core, workspace);
    turn_caches_off(core, touched, stack);
  }
  if (core.architecture == Cpu::armv7) {
    empty_armv7_caches(has_been_on);
  } else {
    perform(Operation::invalidate_all_data);
  }
  wait_for_memory(core);
}

void publish_code(const Core& core) {
  wait_for_memory(core);
  perform(core.architecture == Cpu::armv6 ? Operation::invalidate_arm11_instructions
                                          : Operation::invalidate_instructions);
  if (core.architecture > Cpu::armv5) perform(Operation::invalidate_branches);
  wait_for_memory(core);
  refetch(core);
}

void build_page_tables(const Core& core, const Ranges& cached, const Board& board,
                       Address /*device*/, Address tables) {
  build_tables(core, cached, board, tables);
}

// The tables were written with the cache off, and are walked without it.
void turn_caches_on(const Core& core, const Range& workspace, bool needs_unaligned_access) {
  const auto tables = static_cast<uint32_t>(workspace.start);
  if (in_hyp(core)) {
    constexpr uint32_t kReservedOnes = 1U << 31 | 1U << 23;
    cp15::write(Register::hyp_attributes, kHypAttributes);
    cp15::write(Register::hyp_table_control, kReservedOnes);
    cp15::write(Register::hyp_table_base, tables);
  } else {
    constexpr uint32_t kDomain0IsClient = 1;  // a manager would ignore execute-never
    if (core.architecture > Cpu::armv5) cp15::write(Register::table_control, 0);
    cp15::write(Register::table_base, tables);
    cp15::write(Register::domain_access, kDomain0IsClient);
  }
  refetch(core);
  invalidate_tlb(core);
  wait_for_memory(core);
  refetch(core);
  flush_and_switch(core, workspace,
                   running_control(core.inherited_control, core.architecture, in_hyp(core),
                                   needs_unaligned_access));
  refetch(core);
}

// Lines are invalidated as well as cleaned: the kernel's first steps write with the cache off, and
// must not meet an old copy when it comes on again.
void turn_caches_off(const Core& core, const Ranges& written, const Range& stack) {
  for (const Range& range : written) {
    const cp15::Lines lines = lines_of(core, range);
    piggy_flush_lines(&lines);
  }
  flush_and_switch(core, stack,
                   (core.inherited_control | kInstructionCache) & ~(kMmu | kDataCache));
  invalidate_tlb(core);
  publish_code(core);
}

uint32_t timer_frequency(const Core& core) {
  const bool has_timer = core.architecture == Cpu::armv7 &&
                         (cp15::read(Register::processor_features1) >> 16 & 15) != 0;
  return has_timer ? cp15::read(Register::timer_frequency) : 0;
}

uint64_t timer_ticks(const Core& core) {
  refetch(core);
  return cp15::read_timer();
}

bool start_counting_cycles(const Core& core, CycleCounter& counter) {
  const bool is_armv7 = core.architecture == Cpu::armv7;
  if (!is_arm11(core.id) &&
      !(is_armv7 && has_monitor(core.id, cp15::read(Register::debug_features)))) {
    return false;
  }
  const Register control = is_armv7 ? Register::monitor_control : Register::arm11_monitor_control;
  counter.old_control = cp15::read(control);
  cp15::write(control, counter.old_control | kMonitorOn | kEvery64thCycle);
  if (is_armv7) {
    counter.old_enables = cp15::read(Register::monitor_enables);
    cp15::write(Register::monitor_enables, kCycleCounter);
  }
  refetch(core);
  counter.start = cp15::read(is_armv7 ? Register::cycles : Register::arm11_cycles);
  return true;
}

uint32_t stop_counting_cycles(const Core& core, const CycleCounter& counter) {
  const bool is_armv7 = core.architecture == Cpu::armv7;
  const uint32_t now = cp15::read(is_armv7 ? Register::cycles : Register::arm11_cycles);
  if (is_armv7) cp15::write(Register::monitor_disables, kCycleCounter & ~counter.old_enables);
  cp15::write(is_armv7 ? Register::monitor_control : Register::arm11_monitor_control,
              counter.old_control);
  return now - counter.start;
}

}  // namespace piggy::stub::cpu
