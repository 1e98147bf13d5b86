// The stub from its first look at the boot parameters to the end of its moves. RAM is mapped where
// a board has it, and all of it is poisoned but what the stub has been given.
#include <libfdt.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>

#include "fuzz/target.h"
#include "stub/moves.h"
#include "stub/survey.h"

namespace piggy::fuzz {
namespace {

using stub::Address;
using stub::pointer_to;
using stub::Range;

constexpr Range kRam = Range::sized(0x40000000, 2 * kMiB);
constexpr Address kLoadAddress = kRam.start + 0x18000;
constexpr Address kUsualAtags = kRam.start + 0x100;
constexpr Address kUnderKernel = kRam.start + 0x30000;
constexpr Address kClearOfKernel = kRam.start + kMiB;
// The stub reads on for as long as a list or a tree says, and finds zeros.
constexpr size_t kLargestParameters = 64 * kKiB + 16;

constexpr abi::Descriptor kZImage = {.cpu = abi::Cpu::armv7,
                                     .image_size = 0x20000,
                                     .bss_size = 0x10000,
                                     .claimed_size = 0x20000,
                                     .text_offset = 0x8000,
                                     .stub_size = 0x2000,
                                     .file_size = 0x2400,
                                     .decoder_workspace = 0x1000,
                                     .payload = {0x2000, 0x100}};
constexpr abi::Part kCarriedInitrd = {0x2200, 0x123};

class Ram {
 public:
  Ram() {
    static const void* const mapped =
        mmap(pointer_to(kRam.start), kRam.size(), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    require(mapped == pointer_to(kRam.start), "the board's RAM can be mapped");
    ASAN_POISON_MEMORY_REGION(mapped, kRam.size());
  }

  // False if the range is not on this board, as a tree is free to claim.
  bool allow(const Range& range) const {
    if (range.empty()) return true;
    if (range.common_part(kRam) != range) return false;
    ASAN_UNPOISON_MEMORY_REGION(pointer_to(range.start), range.size());
    return true;
  }

  // False for a tree that is larger than the room here.
  bool load(Address address, ByteView content) const {
    uint8_t* const start = pointer_to(address);
    allow(Range::sized(address, kLargestParameters));
    std::memset(start, 0, kLargestParameters);
    std::copy_n(content.begin(), std::min(content.size(), kLargestParameters), start);
    const size_t size = std::max(stub::fdt::size_of_tree(start), stub::atags::size_of_list(start));
    if (size > kLargestParameters) return false;
    if (size != 0) ASAN_POISON_MEMORY_REGION(start + size, kLargestParameters - size);
    return true;
  }
};

void check_plan(const stub::Situation& situation, const stub::Plan& plan) {
  const stub::Parts& from = situation.parts;
  const stub::Parts& to = plan.parts;
  const Range places[] = {situation.image, plan.workspace, to.payload, to.parameters, to.initrd};
  const Range sources[] = {situation.image, {}, from.payload, from.parameters, from.initrd};
  for (size_t i = 0; i < std::size(places); ++i) {
    if (places[i].start == sources[i].start) continue;
    for (size_t other = 0; other < std::size(places); ++other) {
      require(
          other == i || !(places[i].overlaps(places[other]) || places[i].overlaps(sources[other])),
          "no destination touches another part");
    }
    const Range* bank = situation.board.banks.containing(places[i].start);
    require(bank != nullptr && places[i].end <= bank->end, "a destination is in RAM");
    require(!situation.board.reserved.overlapping(places[i]), "a destination is not reserved");
  }
  require(!to.parameters.overlaps(situation.kernel) && !to.initrd.overlaps(situation.kernel),
          "what the kernel reads later is clear of its bss");
}

bool is_well_formed(const Range& tree) {
  const Bytes aligned = ByteView(pointer_to(tree.start), tree.size()).copy();
  // Before version 17, libfdt looks for names past the end of their table.
  return fdt_version(aligned.data()) >= 17 && fdt_check_full(aligned.data(), aligned.size()) == 0;
}

void boot(abi::Descriptor zimage, Address address, ByteView parameters, ByteView appended = {}) {
  const Ram ram;
  if (!appended.empty()) zimage.options |= abi::kAppendedDtb;
  if (!ram.load(kUsualAtags, {}) || !ram.load(address, parameters) ||
      !ram.load(kLoadAddress + zimage.file_size, appended)) {
    return;
  }
  zimage.kernel_address = appended.empty() ? 0 : kRam.start + zimage.text_offset;
  stub::Situation situation;
  stub::survey(zimage, kLoadAddress, address, situation);
  const stub::Plan plan = stub::plan_moves(situation);
  if (plan.failure != stub::Failure::none) return;
  check_plan(situation, plan);

  const stub::Parts& from = situation.parts;
  const stub::Parts& to = plan.parts;
  for (const Range& part : {from.payload, to.payload, from.initrd, to.initrd, to.parameters}) {
    if (!ram.allow(part)) return;
  }
  const bool is_tree = situation.parameters_are_tree;
  const bool was_well_formed = is_tree && is_well_formed(from.parameters);
  const stub::Failure failure =
      stub::make_moves(zimage, {from, to, situation.folded_atags, is_tree});
  if (was_well_formed && failure == stub::Failure::none) {
    require(is_well_formed(to.parameters), "libfdt accepts the new tree if it did the old");
  }
}

abi::Descriptor with_initrd_and_more_options() {
  abi::Descriptor zimage = kZImage;
  zimage.initrd = kCarriedInitrd;
  zimage.options = abi::kExtendCommandLine;
  return zimage;
}

void run_tree(ByteView input) {
  static const Bytes atags = fixture("board.atags");
  boot(kZImage, kClearOfKernel, input);
  boot(with_initrd_and_more_options(), kUnderKernel, input);
  boot(with_initrd_and_more_options(), kClearOfKernel, atags, input);
}

void run_atags(ByteView input) {
  static const Bytes tree = fixture("board.dtb");
  boot(kZImage, kUnderKernel, input);
  boot(with_initrd_and_more_options(), kClearOfKernel, input);
  boot(kZImage, kClearOfKernel, input, tree);
  boot(with_initrd_and_more_options(), kClearOfKernel, input, tree);
}

}  // namespace

std::vector<Target> stub_targets() {
  return {{"stub-tree", run_tree, 3000}, {"stub-atags", run_atags, 3000}};
}

}  // namespace piggy::fuzz
