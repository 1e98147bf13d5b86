// MMU and caches on arm64, at EL1 or EL2. All maintenance is by address: operations by set and way
// reach neither a system cache nor, under a hypervisor, the real caches.
#include "stub/cpu.h"

#include "stub/arm64/page_tables.h"
#include "stub/arm64/system.h"

namespace piggy::stub::cpu {
namespace {

using namespace arm64;
using system::Operation;
using system::perform;
using system::Register;

enum ControlBit : uint64_t {
  kMmu = 1 << 0,
  kAlignmentFaults = 1 << 1,
  kDataCache = 1 << 2,
  kInstructionCache = 1 << 12,
  kWritableIsExecuteNever = 1 << 19,
};

bool in_el2(const Core& core) { return core.mode == Mode::el2; }

Register control_register(const Core& core) {
  return in_el2(core) ? Register::el2_control : Register::el1_control;
}

// HCR_EL2.E2H makes EL2 a host, but a core that can be nothing else may read it as 0. So the core
// is asked by what it does: for a host, the names of EL1's registers reach those of EL2.
Regime regime_of(const Core& core) {
  if (!in_el2(core)) return Regime::with_el0;
  system::write(Register::el2_fault_address, 0);
  perform(Operation::instruction_barrier);
  system::write(Register::el1_fault_address, 1);
  perform(Operation::instruction_barrier);
  return system::read(Register::el2_fault_address) != 0 ? Regime::with_el0 : Regime::one_level;
}

void synchronise() {
  perform(Operation::data_barrier);
  perform(Operation::instruction_barrier);
}

void invalidate_tlb(const Core& core) {
  perform(in_el2(core) ? Operation::invalidate_el2_tlb : Operation::invalidate_el1_tlb);
  synchronise();
}

system::Lines lines_of(const Range& range) {
  const Address line_size = Address{4} << (system::read(Register::cache_type) >> 16 & 15);
  const Range lines = range.widened_to(4 * line_size);
  return {lines.start, lines.end, line_size};
}

}  // namespace

Core identify() {
  Core core = {static_cast<uint32_t>(system::read(Register::main_id)), abi::Cpu::arm64};
  core.mode = system::read(Register::exception_level) >> 2 == 2 ? Mode::el2 : Mode::el1;
  core.inherited_control = system::read(control_register(core));
  return core;
}

Core prepare() {
  const Core core = identify();
  publish_code(core);
  system::write(control_register(core), core.inherited_control | kInstructionCache);
  perform(Operation::instruction_barrier);
  return core;
}

Caches caches_now(const Core& core) { return caches_in(system::read(control_register(core))); }

// The workspace is filled past the caches, so none may write an old line of it back later.
void start_cold(const Core& core, const Ranges& touched, const Range& stack,
                const Range& workspace) {
  if ((core.inherited_control & kMmu) != 0) turn_caches_off(core, touched, stack);
  system::flush(lines_of(workspace));
}

void publish_code(const Core&) {
  perform(Operation::data_barrier);
  perform(Operation::invalidate_instructions);
  synchronise();
}

void publish_cached_code(const Range& code) {
  constexpr uint64_t kFetchesThroughDataCache = 1 << 28;
  if ((system::read(Register::cache_type) & kFetchesThroughDataCache) == 0) {
    system::flush(lines_of(code));
  }
  publish_code({});
}

void build_page_tables(const Core& core, const Ranges& cached, const Board& board, Address device,
                       Address tables) {
  build_tables(cached, board, device, regime_of(core),
               reinterpret_cast<uint64_t*>(pointer_to(tables)));
}

void turn_caches_on(const Core& core, const Range& workspace, bool /*needs_unaligned_access*/) {
  const bool el2 = in_el2(core);
  system::write(el2 ? Register::el2_attributes : Register::el1_attributes, kAttributes);
  system::write(el2 ? Register::el2_table_control : Register::el1_table_control,
                table_control(regime_of(core), system::read(Register::memory_features)));
  system::write(el2 ? Register::el2_table_base : Register::el1_table_base, workspace.start);
  // An earlier kernel may have left features on that give the tables' bits other meanings.
  if ((system::read(Register::more_memory_features) & 15) != 0) {
    system::write(el2 ? Register::el2_table_control2 : Register::el1_table_control2, 0);
  }
  perform(Operation::instruction_barrier);
  invalidate_tlb(core);
  system::flush_and_switch(lines_of(workspace), control_register(core),
                           (core.inherited_control | kMmu | kDataCache | kInstructionCache) &
                               ~(kAlignmentFaults | kWritableIsExecuteNever));
}

void turn_caches_off(const Core& core, const Ranges& written, const Range& stack) {
  for (const Range& range : written) system::flush(lines_of(range));
  system::flush_and_switch(lines_of(stack), control_register(core),
                           (core.inherited_control | kInstructionCache) & ~(kMmu | kDataCache));
  invalidate_tlb(core);
  publish_code(core);
}

uint32_t timer_frequency(const Core&) {
  return static_cast<uint32_t>(system::read(Register::timer_frequency));
}

uint64_t timer_ticks(const Core&) {
  perform(Operation::instruction_barrier);
  return system::read(Register::timer_ticks);
}

}  // namespace piggy::stub::cpu
