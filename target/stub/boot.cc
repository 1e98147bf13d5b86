// The boot sequence, from the loader's jump to the kernel's first instruction.
//
// It has two halves. The first runs where the zImage was loaded, on a small stack inside the file,
// since no other memory is known to be free: it looks around and makes a plan. The second runs on
// the workspace that the plan found, and from there too if the stub was in the kernel's way.
#include "stub/boot.h"

#include "stub/cpu.h"
#include "stub/moves.h"
#include "stub/payload.h"
#include "stub/report.h"
#include "stub/survey.h"

namespace piggy::stub {
namespace {

// What the first half hands to the second. It lies at the top of the second stack.
struct Boot {
  cpu::Core core;
  uintptr_t machine;
  Range kernel;  // the Image and the page tables below it
  Address entry;
  Range workspace;
  Moves moves;
  Hook hook;

  const abi::Descriptor& zimage() const { return descriptor_at(moves.to.stub.start); }
  Range stack() const { return Range::sized(workspace.start + kPageTablesSize, kStackSize); }
};

// The memory that the stub writes; with `and_read`, all that it touches.
void list_memory(const Boot& boot, bool and_read, cpu::Ranges& ranges) {
  const Parts& from = boot.moves.from;
  const Parts& to = boot.moves.to;
  ranges.add(boot.kernel);
  ranges.add(boot.workspace);
  if (to.payload != from.payload) ranges.add(to.payload);
  if (to.parameters != from.parameters) ranges.add(to.parameters);
  if (to.initrd != from.initrd) ranges.add(to.initrd);
  if (!and_read) return;
  ranges.add(from.stub);
  ranges.add(from.payload);
  ranges.add(from.parameters);
  ranges.add(boot.moves.folded_atags);
  // An initrd that stays is only read to check it, and only if it came with the zImage.
  if (to.initrd != from.initrd || descriptor_at(from.stub.start).initrd.size != 0)
    ranges.add(from.initrd);
}

[[noreturn]] void run_plan(void* handed_over) {
  Boot& boot = *static_cast<Boot*>(handed_over);
  const abi::Descriptor& zimage = boot.zimage();
  const cpu::Core& core = boot.core;
  cpu::turn_caches_on(core, boot.workspace, zimage.cpu != abi::Cpu::armv5);
  boot.hook.stub = boot.moves.to.stub.start;
  boot.hook.call(abi::HookEvent::start);

  Console console(zimage);
  console << "Uncompressing Linux...";
  const Stopwatch stopwatch(zimage, core);
  Failure failure = make_moves(zimage, boot.moves);
  if (failure == Failure::none) {
    failure = unpack_payload(boot.moves.to, boot.entry, boot.stack().end, boot.hook);
  }
  if (failure != Failure::none) fail(console, boot.hook, failure);

  const Timing timing = stopwatch.stop();
  if (console.exists()) {
    console << " done, booting the kernel.\n";
    report_run(console, core, cpu::caches_now(core), timing, zimage.image_size);
    report_move(console, "boot parameters", boot.moves.from.parameters, boot.moves.to.parameters);
    report_move(console, "initrd", boot.moves.from.initrd, boot.moves.to.initrd);
  }

  cpu::Ranges written;
  list_memory(boot, false, written);
  cpu::turn_caches_off(core, written, boot.stack());
  piggy_enter_kernel(boot.entry, boot.machine, boot.moves.to.parameters.start);
}

// Not inlined, so that the plan is gone from the first stack afterwards.
[[gnu::noinline]] Failure make_plan(Address load_address, Address parameters,
                                    const Range& first_stack, Situation& situation, Boot& boot) {
  const abi::Descriptor& zimage = descriptor_at(load_address);
  if (boot.core.architecture < zimage.cpu) return Failure::core_too_old;

  survey(zimage, load_address, parameters, situation);
  const Parts& parts = situation.parts;
  if (first_stack.overlaps(parts.parameters) || first_stack.overlaps(parts.initrd)) {
    return Failure::first_stack_in_use;
  }

  const Plan plan = plan_moves(situation);
  boot.kernel = {situation.kernel.start, situation.image.end};
  boot.entry = situation.image.start;
  boot.workspace = plan.workspace;
  boot.moves = {parts, plan.parts, situation.folded_atags, situation.parameters_are_tree};
  return plan.failure;
}

// Fills the workspace, with the data cache off, and goes on from there.
[[noreturn, gnu::noinline]] void enter_workspace(const Boot& boot, const Board& board,
                                                 const Range& first_stack) {
  const Range& from = boot.moves.from.stub;
  const Range& to = boot.moves.to.stub;
  cpu::Ranges touched;
  list_memory(boot, true, touched);
  cpu::start_cold(boot.core, touched, first_stack, boot.workspace);
  const Address serial_port = Console(descriptor_at(from.start)).address();
  cpu::build_page_tables(boot.core, touched, board, serial_port, boot.workspace.start);
  if (to != from) __builtin_memcpy(pointer_to(to.start), pointer_to(from.start), from.size());
  const Address stack_top = round_down(boot.stack().end - sizeof boot, 16);
  __builtin_memcpy(pointer_to(stack_top), &boot, sizeof boot);
  cpu::publish_code(boot.core);
  piggy_call_on_stack(pointer_to(stack_top), run_plan, to.start - from.start, stack_top);
}

}  // namespace
}  // namespace piggy::stub

void piggy_boot(uintptr_t load_address, uintptr_t machine, uintptr_t parameters,
                uintptr_t first_stack_top) {
  using namespace piggy::stub;
  const Range first_stack = {first_stack_top - PIGGY_FIRST_STACK_SIZE, first_stack_top};
  Boot boot = {cpu::prepare(), machine};
  Situation situation;
  const Failure failure = make_plan(load_address, parameters, first_stack, situation, boot);
  if (failure != Failure::none) {
    Console console(descriptor_at(load_address));
    boot.hook.stub = load_address;
    fail(console, boot.hook, failure);
  }
  enter_workspace(boot, situation.board, first_stack);
}
