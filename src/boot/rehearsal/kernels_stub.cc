// The stub that Linux puts before a 32-bit kernel. It keeps itself and an appended tree out of the
// kernel's way, and looks at nothing else that the loader has placed.
#include <fmt/core.h>

#include "base/text.h"
#include "boot/rehearsal/steps.h"

namespace piggy::boot {
namespace {

constexpr const char* kScratch = "stub's stack and heap";
constexpr const char* kPageTable = "stub's page table";
constexpr Address kStackSize = 4 * kKiB;
constexpr Address kSlack =
    768;  // for its bss, and for the distances that differ from build to build
constexpr Address kLongestHeader = 8 * kKiB;  // with one for EFI
constexpr Address kUsualHeapSize = 64 * kKiB;
constexpr Address kPageTableSize = 16 * kKiB;
constexpr Address kGapBeforeCopy = 0x900;  // keeps the copy clear of the code that makes it
constexpr Address kCachedSize = 256 * kMiB;

Entry find_kernel(const Subject& subject, const Entry& entry, Memory& memory) {
  if (subject.fixed_address) return {*subject.fixed_address};
  const stub::Board& board = memory.board();
  // The stub goes by the address of an instruction that is some way into it.
  const Address last =
      stub::sum(entry.address, subject.stub->has_efi_entry ? kLongestHeader : 2 * kKiB);
  if (stub::round_down(last, kRamStep) > entry.address) {
    memory.report(Severity::error, entry.knob,
                  "the zImage starts just below a multiple of 128 MiB, so its stub may take either "
                  "side for the start of RAM");
  }
  const bool reads_tree = subject.appended_tree.empty() && !subject.is_older_than(5, 12);
  const Address ram = reads_tree ? stub::find_start_of_ram(entry.address, board, true)
                                 : stub::round_down(entry.address, kRamStep);
  return {stub::sum(ram, subject.text_offset.value_or(kUsualTextOffset)), entry.knob};
}

// The stub caches 256 MiB from its page table, and the 2 MiB where it runs.
void check_cached(const Region& zimage, const Range& table, Memory& memory) {
  const Address first = stub::round_down(table.start, 256 * kKiB);
  const Range window = {stub::round_up(first, kMiB), stub::round_up(first + kCachedSize, kMiB)};
  const Range own = Range::sized(stub::round_down(zimage.range.start, kMiB), 2 * kMiB);
  const Range rest = {own.end, zimage.range.end};
  if (rest.empty() || window.common_part(rest) == rest) return;
  memory.report(Severity::warning, zimage.knob,
                "slow: the stub runs with its stack, its heap and part of its payload uncached",
                {zimage, {"cached", window}, {"cached", own}});
}

void report_move(const Region& zimage, const Range& image, Memory& memory) {
  // From below the kernel, its page table could land on itself, so it puts off making one.
  const bool is_uncached = zimage.range.start < image.start;
  memory.report(is_uncached ? Severity::warning : Severity::note, zimage.knob,
                fmt::format("{}the zImage is in the kernel's way, so the stub first copies {}{}",
                            is_uncached ? "slow: " : "", human_size(zimage.range.size()),
                            is_uncached ? " with the caches off" : ""));
}

}  // namespace

Entry run_kernels_stub(const Subject& subject, const Entry& entry, Memory& memory) {
  const image::ZImageFacts& facts = *subject.stub;
  const Entry kernel = find_kernel(subject, entry, memory);
  const Range image = Range::sized(kernel.address, subject.image_size);
  const Range table = Range::sized(
      stub::round_down(image.start - stub::lower(image.start, kPageTableSize), kPageTableSize),
      kPageTableSize);
  if (entry.is_in_flash && facts.start == 0) {
    memory.report(Severity::error, Knob::none,
                  "this stub writes to itself, so it cannot run from flash", {},
                  "have the loader copy it to RAM, or use piggy zimage --zreladdr");
  }

  // ATAGs that are folded into an appended tree may make it half as large again.
  const Address tree_size = subject.appended_tree.size();
  const Address size =
      facts.size + align_up(tree_size + (facts.folds_atags ? tree_size / 2 : 0), 8);
  const Address scratch_size = kStackSize + facts.heap_size.value_or(kUsualHeapSize) + kSlack;
  Region zimage = {kZImage, Range::sized(entry.address, size), entry.knob};

  // An appended tree must end up past the bss. The zImage before it may lie there.
  const Address bss = tree_size != 0 ? bss_size_of(subject) : 0;
  const Address clear_from = stub::sum(image.end, bss - stub::lower(bss, facts.size));
  const bool moves = stub::sum(zimage.range.end, scratch_size + kPageTableSize) > image.start &&
                     zimage.range.start < clear_from;
  memory.release(kZImage);
  if (moves) {
    report_move(zimage, image, memory);
    // Where the guesses decide whether it moves, it must be safe either way.
    const bool may_stay = stub::sum(entry.address, facts.size + tree_size + scratch_size - kSlack +
                                                       kPageTableSize) <= image.start;
    const Address for_atags = facts.folds_atags && tree_size != 0 ? 32 * kKiB : 0;
    memory.write(
        {kScratch,
         Range::sized(zimage.range.end, may_stay ? scratch_size : kStackSize + kSlack + for_atags),
         entry.knob});
    memory.release(kScratch);
    zimage = {"moved zImage",
              Range::sized(
                  stub::round_down(stub::sum(clear_from, kGapBeforeCopy), 256) + entry.address % 32,
                  size),
              kernel.knob};
    memory.write(zimage);
  } else {
    memory.keep(zimage);
  }
  if (!entry.is_in_flash) {
    memory.write({kScratch, Range::sized(zimage.range.end, scratch_size), zimage.knob});
    check_cached({"zImage, stack and heap", Range::sized(zimage.range.start, size + scratch_size),
                  zimage.knob},
                 table, memory);
  }
  if (moves) memory.end_stage("moved");

  // If the Image is outside RAM, that says it all.
  if (memory.is_ram(image)) memory.write({kPageTable, table, kernel.knob});
  memory.write({kImage, image, kernel.knob});
  memory.end_stage("unpacked");

  memory.release(zimage.name);
  memory.release(kScratch);
  memory.release(kPageTable);
  if (tree_size != 0) {
    memory.release(kTree);
    memory.keep(
        {kTree, Range::sized(stub::sum(zimage.range.start, facts.size), tree_size), entry.knob});
  }
  return kernel;
}

}  // namespace piggy::boot
