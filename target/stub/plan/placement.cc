#include "stub/plan/placement.h"

#include "abi/checksum.h"

namespace piggy::stub {
namespace {

constexpr Address kKernelPageTablesSize = 0x5000;
constexpr Address kInitrdPropertiesSize = 128;
// The kernel reserves and frees an initrd by whole pages, which are up to 64 KiB on arm64.
constexpr Address kLargestPageSize = 64 * kKiB;
constexpr Address kArm32AddressEnd = 0xffff0000;
constexpr auto kArm64AddressEnd = static_cast<Address>(uint64_t{1} << 48);

Address workspace_size(Address decoder_workspace, Address moved_stub_size) {
  return kPageTablesSize + kStackSize + round_up(decoder_workspace, kPageSize) +
         round_up(moved_stub_size, kPageSize);
}

// Hands out the lowest free memory, in whole pages so that no two parts share a cache line.
class Allocator {
 public:
  Allocator(const Situation& situation, const Plan& plan) : situation_(situation), plan_(plan) {}

  // `own` is the source of the part that is being placed, if that may be overlapped.
  Range take(Address size, Address alignment, Address from, const Range* own = nullptr) {
    for (const Range& bank : situation_.board.banks) {
      for (Address start = higher(from, bank.start); start < bank.end;) {
        const Range wanted = Range::sized(round_up(start, alignment), round_up(size, alignment));
        if (wanted.end > bank.end) break;
        const Range* obstacle = obstacle_in(wanted, own);
        if (obstacle == nullptr) return Range::sized(wanted.start, size);
        start = obstacle->end;
      }
    }
    ran_out_ = true;
    return {};
  }

  // The first thing other than `own` that lies in `range`, before or after the moves.
  const Range* obstacle_in(const Range& range, const Range* own) const {
    const Parts& before = situation_.parts;
    const Parts& after = plan_.parts;
    const Range* const parts[] = {&before.parameters, &before.initrd,          &before.stub,
                                  &before.payload,    &after.payload,          &after.parameters,
                                  &after.initrd,      &situation_.folded_atags};
    const bool comes_last = own == &before.payload && situation_.payload_lead != 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers
    for (size_t i = comes_last ? 2 : 0; i < sizeof parts / sizeof *parts; ++i) {
      if (parts[i] != own && parts[i]->overlaps(range)) return parts[i];
    }
    return situation_.board.reserved.overlapping(range);
  }

  bool ran_out() const { return ran_out_; }

 private:
  const Situation& situation_;
  const Plan& plan_;
  bool ran_out_ = false;
};

Range place_initrd(const Situation& situation, Allocator& memory) {
  const Range& initrd = situation.parts.initrd;
  if (!situation.initrd_is_carried && !initrd.widened_to(kPageSize).overlaps(situation.kernel)) {
    return initrd;
  }
  return memory.take(initrd.size(), kLargestPageSize, situation.claimed_end, &initrd);
}

Range place_parameters(const Situation& situation, bool initrd_moves, Allocator& memory) {
  const Range& parameters = situation.parts.parameters;
  if (parameters.empty()) return parameters;
  const Range claimed = {situation.kernel.start, situation.claimed_end};

  if (situation.parameters_are_tree) {
    const bool stays = !initrd_moves && !situation.parameters_are_appended &&
                       parameters.start % 8 == 0 && !parameters.overlaps(claimed);
    if (stays) return parameters;
    const Address growth =
        kInitrdPropertiesSize + atags::growth_of_tree(situation.folded_atags.size());
    return memory.take(parameters.size() + growth, kLargestPageSize, claimed.end);
  }
  // Old kernels look for ATAGs where the board always has them, so they are changed in place.
  const Range grown = {parameters.start,
                       parameters.end + (initrd_moves ? atags::kInitrdTagSize : 0)};
  if (!grown.overlaps(claimed) && !memory.obstacle_in({parameters.end, grown.end}, nullptr)) {
    return grown;
  }
  return memory.take(grown.size(), kLargestPageSize, claimed.end);
}

Range place_payload(const Situation& situation, Allocator& memory) {
  const Range& payload = situation.parts.payload;
  Range too_near = situation.image;
  if (situation.payload_lead != 0) too_near.end = sum(too_near.start, situation.payload_lead);
  if (!payload.overlaps(too_near)) return payload;
  return memory.take(payload.size(), kPageSize, too_near.end, &payload);
}

}  // namespace

void locate_zimage(const abi::Descriptor& zimage, Address load_address, Situation& situation) {
  const bool is_arm64 = zimage.cpu == abi::Cpu::arm64;
  Board& board = situation.board;
  const Range addressable = {0, is_arm64 ? kArm64AddressEnd : kArm32AddressEnd};
  board.banks.keep_only(addressable);

  Address start = zimage.kernel_address;
  if (is_arm64) {
    start = round_up(load_address - zimage.text_offset, 2 * kMiB) + zimage.text_offset;
  } else if (start == 0) {
    const bool from_loaders_tree =
        situation.parameters_are_tree && !situation.parameters_are_appended;
    start = find_start_of_ram(load_address, board, from_loaders_tree) + zimage.text_offset;
  }
  situation.image = Range::sized(start, zimage.image_size);
  situation.kernel = {start - (is_arm64 ? 0 : lower(start, kKernelPageTablesSize)),
                      sum(situation.image.end, zimage.bss_size)};
  situation.claimed_end = sum(situation.image.end, zimage.claimed_size);

  // Banks that leave the kernel out are placeholders, and all that is known is the start of RAM.
  if (board.banks.containing(start) == nullptr) {
    board.banks.clear();
    board.banks.add({start, addressable.end});
  }

  situation.decoder_workspace = zimage.decoder_workspace;
  situation.payload_lead = zimage.payload_lead;
  situation.parts.stub = Range::sized(load_address, zimage.stub_size);
  situation.parts.payload = Range::sized(load_address + zimage.payload.offset,
                                         round_up(zimage.payload.size, abi::kChecksumBlock));
  situation.initrd_is_carried = zimage.initrd.size != 0;
  situation.parts.initrd = board.initrd;
  if (situation.initrd_is_carried) {
    board.reserved.add(board.initrd);
    situation.parts.initrd = Range::sized(load_address + zimage.initrd.offset,
                                          round_up(zimage.initrd.size, abi::kChecksumBlock));
  }
}

void doubt_banks(Situation& situation) {
  Board& board = situation.board;
  if (board.banks.empty() || board.is_crash_kernel) return;
  const Range last = board.banks.end()[-1];
  if (board.has_mem_option || situation.parts.payload.end > last.end) {
    board.banks.add({last.start, kArm32AddressEnd});
  }
}

Plan plan_moves(const Situation& situation) {
  const Range* bank = situation.board.banks.containing(situation.image.start);
  if (bank == nullptr || situation.kernel.end > bank->end) return {Failure::kernel_outside_ram};

  Plan plan;
  Allocator memory(situation, plan);
  const Parts& before = situation.parts;
  const Range& image = situation.image;

  plan.parts.initrd = place_initrd(situation, memory);
  const bool initrd_moves = situation.initrd_is_carried || plan.parts.initrd != before.initrd;
  plan.parts.parameters = place_parameters(situation, initrd_moves, memory);
  plan.parts.payload = place_payload(situation, memory);

  const bool stub_moves = before.stub.overlaps(image);
  const Address moved_stub_size = stub_moves ? before.stub.size() : 0;
  plan.workspace = memory.take(workspace_size(situation.decoder_workspace, moved_stub_size),
                               kWorkspaceAlignment, image.end);
  plan.parts.stub =
      stub_moves
          ? Range::sized(plan.workspace.end - round_up(moved_stub_size, kPageSize), moved_stub_size)
          : before.stub;
  if (memory.ran_out()) plan.failure = Failure::no_room;
  return plan;
}

Address heap_needed(const abi::Descriptor& zimage) {
  const Address gaps = kPageSize + 2 * kWorkspaceAlignment;
  return workspace_size(zimage.decoder_workspace, zimage.stub_size) + gaps;
}

// The workspace is filled before anything moves, so it lies past the file as well as the payload.
Address room_needed(const abi::Descriptor& zimage, Address appended_size) {
  const Address file_end = zimage.file_size + appended_size;
  const Address end = zimage.payload_lead == 0
                          ? zimage.image_size + file_end
                          : higher(file_end, Address{zimage.payload_lead} + zimage.payload.size);
  return round_up(end - lower(end, zimage.image_size) + heap_needed(zimage), kPageSize);
}

}  // namespace piggy::stub
