// Piggy's stub is not modelled: its own planner is asked.
#include <fmt/core.h>

#include "base/text.h"
#include "boot/rehearsal/steps.h"
#include "stub/plan/placement.h"

namespace piggy::boot {
namespace {

constexpr const char* kStub = "stub";
constexpr const char* kPayload = "payload";
constexpr const char* kWorkspace = "stub's workspace";

Range range_of(const Memory& memory, const char* name) {
  const Region* region = memory.find(name);
  return region != nullptr ? region->range : Range{};
}

// As stub::survey() would find it in the tree that it is given.
stub::Situation survey(const Subject& subject, const Entry& entry, const Memory& memory) {
  const abi::Descriptor& zimage = *subject.stub->descriptor;
  stub::Situation situation = {.parameters_are_tree = true, .board = memory.board()};
  situation.board.initrd = range_of(memory, kInitrd);
  situation.parts.parameters = range_of(memory, kTree);
  if (!subject.appended_tree.empty()) {
    situation.board.reserved.add(situation.parts.parameters);
    situation.parameters_are_appended = true;
    situation.parts.parameters =
        Range::sized(stub::sum(entry.address, zimage.file_size), subject.appended_tree.size());
  }
  stub::locate_zimage(zimage, entry.address, situation);
  // The stubs that wrote the shortest tag believed any bank.
  if (!subject.is_arm64 && 4 * size_t{zimage.words} > abi::kShortestDescriptor)
    stub::doubt_banks(situation);
  return situation;
}

// A stub that is far from its fixed kernel takes itself to be in flash, and keeps its first stack
// below the kernel.
void check_first_stack(const abi::Descriptor& zimage, const Entry& entry, Memory& memory) {
  if (zimage.kernel_address == 0) {
    if (!entry.is_in_flash) return;
    memory.report(Severity::error, Knob::none, "this stub cannot find RAM when it runs from flash",
                  {}, "make the zImage again with --zreladdr");
    return;
  }
  const bool is_near = stub::sum(entry.address, zimage.file_size + kMiB) >= zimage.kernel_address &&
                       entry.address < zimage.kernel_address + kRamStep;
  if (is_near) return;
  constexpr const char* kFirstStack = "stub's first stack";
  memory.write(
      {kFirstStack, {zimage.kernel_address - PIGGY_FIRST_STACK_SIZE, zimage.kernel_address}});
  memory.release(kFirstStack);
}

void check_loaders_tree(Memory& memory) {
  const Range tree = range_of(memory, kTree);
  if (tree.start % 4 != 0) {
    memory.report(
        Severity::error, Knob::tree,
        fmt::format("the stub cannot read a DTB at {:#x}, which is not aligned", tree.start));
  }
}

// `knob` is for a part that was within the zImage until now.
void place(const char* name, const Range& from, const Range& to, Knob knob, Memory& memory) {
  const bool stays = from.start == to.start;
  const Region* before = memory.find(name);
  if (before != nullptr) knob = before->knob;
  const bool is_overwritten = before != nullptr && before->is_overwritten;
  memory.release(name);
  memory.keep({name, to, stays ? knob : Knob::none, false, is_overwritten});
}

void make_moves(const stub::Situation& situation, const stub::Plan& plan, const Entry& entry,
                bool is_arm64, Memory& memory) {
  const stub::Parts& from = situation.parts;
  const stub::Parts& to = plan.parts;
  const auto report = [&](const char* what, const Range& before, const Range& after, Knob knob) {
    if (before.start == after.start) return;
    memory.report(Severity::note, knob,
                  fmt::format("the {} is in the kernel's way, so the stub first copies {}", what,
                              human_size(before.size())));
  };
  // An arm64 kernel always goes where its stub was loaded.
  if (!is_arm64) report(kZImage, from.payload, to.payload, entry.knob);
  if (!situation.initrd_is_carried) report(kInitrd, from.initrd, to.initrd, Knob::initrd);

  memory.release(kZImage);
  place(kPayload, from.payload, to.payload, entry.knob, memory);
  place(kTree, from.parameters, to.parameters, entry.knob, memory);
  place(kInitrd, from.initrd, to.initrd, entry.knob, memory);
  if (to.stub == from.stub) memory.keep({kStub, to.stub, entry.knob});
  memory.keep({kWorkspace, plan.workspace});
  if (to.payload != from.payload || to.parameters != from.parameters || to.initrd != from.initrd) {
    memory.end_stage("moved");
  }
}

}  // namespace

std::optional<Entry> run_piggys_stub(const Subject& subject, const Entry& entry, Memory& memory) {
  const stub::Situation situation = survey(subject, entry, memory);
  const Entry kernel = {situation.image.start, subject.fixed_address ? Knob::none : entry.knob};
  check_first_stack(*subject.stub->descriptor, entry, memory);
  check_loaders_tree(memory);

  const stub::Plan plan = stub::plan_moves(situation);
  if (plan.failure == stub::Failure::no_room) {
    memory.report(Severity::error, entry.knob,
                  "the stub halts: there is no free RAM above the kernel to unpack it with",
                  {{"kernel", situation.kernel}});
    return std::nullopt;
  }
  if (plan.failure != stub::Failure::none || !memory.is_ram(situation.kernel)) {
    const Region region = {"kernel", situation.kernel};
    if (memory.is_ram(region.range)) {
      memory.report(Severity::error, kernel.knob,
                    "the stub halts: the kernel does not fit in the RAM that the DTB gives",
                    with_banks(region, "in the DTB", memory.board().banks),
                    "put the true size in the DTB's memory node");
    } else {
      memory.report(Severity::error, kernel.knob, "the kernel does not fit in RAM",
                    with_banks(region, "RAM", memory.ram()));
    }
    return std::nullopt;
  }

  make_moves(situation, plan, entry, subject.is_arm64, memory);
  if (situation.payload_lead != 0) memory.release(kPayload);  // it is used up in time
  memory.write({kImage, situation.image, kernel.knob});
  memory.end_stage("unpacked");
  for (const char* name : {kStub, kPayload, kWorkspace}) memory.release(name);
  return kernel;
}

}  // namespace piggy::boot
