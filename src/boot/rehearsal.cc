// The order of the steps, and the last of them: what Linux asks of the memory that it wakes up in.
#include "boot/rehearsal.h"

#include <fmt/core.h>

#include "base/text.h"
#include "boot/steps.h"

namespace piggy::boot {
namespace {

constexpr Address kAssumedBssSize = kMiB;
constexpr Address kFirstPageTablesSize = 0x5000;  // with LPAE; 0x4000 without
constexpr Address kLargestTree = 2 * kMiB;
constexpr Address kUsualLowMemory = 768 * kMiB;

// An Image's header or code says how far it runs from a boundary. Where the code does not, all
// text offsets that Linux has had end alike.
void check_alignment(const Subject& subject, const Entry& kernel, Memory& memory) {
  if (subject.fixed_address) return;
  const Address unit = subject.text_offset ? 2 * kMiB : 64 * kKiB;
  const Address offset = subject.text_offset.value_or(kUsualTextOffset);
  const Address excess = (kernel.address - offset) % unit;
  if (excess == 0) return;
  // A relocatable arm64 kernel puts up with this, and complains.
  const bool may_run = subject.is_arm64 && excess % (64 * kKiB) == 0;
  memory.report(may_run ? Severity::warning : Severity::error, kernel.knob,
                fmt::format("the kernel is at {:#x}, but must be {:#x} past a multiple of {}",
                            kernel.address, offset, human_size(unit)));
}

void check_tree(const Region& tree, Memory& memory) {
  if (tree.range.start % 8 != 0 && tree.knob == Knob::tree) {
    memory.report(
        Severity::error, tree.knob,
        fmt::format("the DTB is at {:#x}, but must be at a multiple of 8", tree.range.start));
  }
  if (tree.range.size() > kLargestTree) {
    memory.report(Severity::error, Knob::none, "the DTB is larger than the 2 MiB that Linux maps",
                  {tree}, "leave out its padding or its symbols");
  }
}

// Linux reserves an initrd by whole pages, and drops one that shares a page with the kernel.
void check_initrd(const Region& initrd, const Range& kernel, const Range& seen, bool is_arm64,
                  Memory& memory) {
  if (!initrd.range.overlaps(kernel) && initrd.range.widened_to(stub::kPageSize).overlaps(kernel)) {
    memory.report(Severity::error, initrd.knob, "the initrd shares a page with the kernel",
                  {initrd, {"kernel", kernel}});
  } else if (initrd.range.start < seen.start && memory.is_ram(initrd.range)) {
    memory.report(Severity::error, initrd.knob, "the initrd is below the RAM that the kernel uses",
                  {initrd, {"used", seen}});
  } else if (!is_arm64 && initrd.range.end > stub::sum(seen.start, kUsualLowMemory) &&
             memory.is_ram(initrd.range)) {
    memory.report(Severity::warning, initrd.knob,
                  "the initrd is past the first 768 MiB, which is all that most 32-bit kernels map",
                  {initrd});
  }
}

// The RAM that the kernel will use. Most kernels cannot use what lies below their own start.
Range check_ram_below(const Subject& subject, const Entry& kernel, Memory& memory) {
  const stub::Board::Banks& banks = memory.board().banks;
  const Range all = {banks.begin()->start, (banks.end() - 1)->end};
  const Address offset = subject.text_offset.value_or(kUsualTextOffset);
  const Address start = kernel.address - stub::lower(kernel.address, offset);
  if (subject.runs_anywhere || !all.contains(start)) return all;
  // A stub gives up less than 2 MiB to reach a boundary, and an unknown offset may be larger.
  const Address slack = subject.text_offset ? 2 * kMiB : 4 * kMiB;
  if (start - all.start < slack) return all;
  memory.report(
      Severity::warning, kernel.knob,
      fmt::format("the kernel takes RAM to start at {:#x}, and loses what lies below", start),
      {{"lost", {all.start, start}}});
  return {start, all.end};
}

Range start_kernel(const Subject& subject, const Entry& kernel, Memory& memory) {
  const Range image = Range::sized(kernel.address, subject.image_size);
  const Range tables = {
      image.start - (subject.is_arm64 ? 0 : stub::lower(image.start, kFirstPageTablesSize)),
      image.start};
  const Range bss = Range::sized(image.end, bss_size_of(subject));
  const Range whole = {tables.start, bss.end};
  if (kernel.is_in_flash) {
    memory.report(Severity::error, Knob::none, "an Image cannot run from flash", {},
                  "have the loader copy it to RAM");
  }
  if (!memory.is_ram(image)) return whole;

  check_alignment(subject, kernel, memory);
  memory.write({"kernel's first page tables", tables, kernel.knob});
  memory.write(
      {subject.bss_size ? "bss" : "bss (size assumed)", bss, kernel.knob, !subject.bss_size});
  memory.end_stage("bss");

  const Range seen = check_ram_below(subject, kernel, memory);
  if (const Region* tree = memory.find(kTree)) check_tree(*tree, memory);
  if (const Region* initrd = memory.find(kInitrd)) {
    check_initrd(*initrd, whole, seen, subject.is_arm64, memory);
  }
  return whole;
}

}  // namespace

Address bss_size_of(const Subject& subject) { return subject.bss_size.value_or(kAssumedBssSize); }

Trace rehearse(const Subject& subject, const stub::Board& board, const Layout& layout) {
  Memory memory(board);
  const Entry entry = run_loader(subject, layout, memory);
  std::optional<Entry> kernel = entry;
  if (!subject.is_arm64 && entry.address > UINT32_MAX) {
    memory.report(Severity::error, entry.knob, "32-bit code cannot start above 4 GiB");
    kernel.reset();
  } else if (subject.stub) {
    kernel = subject.stub->descriptor ? run_piggys_stub(subject, entry, memory)
                                      : run_kernels_stub(subject, entry, memory);
  }
  const Range whole = kernel ? start_kernel(subject, *kernel, memory) : Range{};
  return std::move(memory).finish(whole);
}

}  // namespace piggy::boot
