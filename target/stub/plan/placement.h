// Where everything goes: a pure function from what is in memory to the moves that clear the way.
//
// The kernel's address is fixed, and all else yields to it. The stub and its payload need only last
// until the kernel starts, so they may lie in its bss; the boot parameters and the initrd may not.
// Nothing is put below the kernel, where firmware often lives unannounced. No destination touches
// another part's source or destination, so the moves can be made in any order.
//
// The exception is a payload that is unpacked in place, as on arm64, where loaders leave little
// more room than the kernel's own. It is moved last, perhaps over what has left, and only so far up
// that the output never catches up with it (decode/lead.h).
#pragma once

#include "abi/zimage.h"
#include "stub/plan/board.h"
#include "stub/range.h"

namespace piggy::stub {

// The workspace holds the page tables, the stack, the decoder's tables and perhaps the moved stub.
constexpr Address kWorkspaceAlignment = 16 * kKiB;
constexpr Address kPageTablesSize = 48 * kKiB;
constexpr Address kStackSize = 8 * kKiB;

// Where the parts are, before or after the moves. A part that is not there is empty.
struct Parts {
  Range stub;
  Range payload;
  Range parameters;  // the device tree or the ATAGs that the kernel gets
  Range initrd;
};

struct Situation {
  Range image;          // where the kernel is unpacked
  Range kernel;         // with its first page tables and its bss
  Address claimed_end;  // loaders are told to keep this much clear for kernel and stub
  Parts parts;
  bool parameters_are_tree = false;
  Range folded_atags;  // to be merged into an appended tree
  bool parameters_are_appended = false;
  bool initrd_is_carried = false;
  Address decoder_workspace = 0;
  Address payload_lead = 0;
  Board board;
};

enum class Failure : uint32_t {
  none,
  core_too_old,
  kernel_outside_ram,
  no_room,
  first_stack_in_use,
  payload_checksum,
  initrd_checksum,
  bad_stream,
  bad_tree,
  // Only under UEFI.
  no_tree,
  unreadable_file,
  refused,
};

struct Plan {
  Failure failure = Failure::none;
  Range workspace;
  Parts parts;  // a range of parameters includes room for them to grow
};

// The situation that a zImage at `load_address` is in, as far as the zImage and the board decide
// it. The caller has filled in `board` and what concerns the boot parameters.
void locate_zimage(const abi::Descriptor& zimage, Address load_address, Situation& situation);

// An ARM32 kernel forgets the banks when it is given `mem=`, so many trees hold only a placeholder.
// Where that option or the zImage's own place shows it, RAM is taken to go on past the last bank.
void doubt_banks(Situation& situation);

Plan plan_moves(const Situation& situation);

// What the stub takes besides its file, with any gaps.
Address heap_needed(const abi::Descriptor& zimage);
// The memory past the Image that is enough for any plan that moves only the zImage.
Address room_needed(const abi::Descriptor& zimage, Address appended_size = 0);

}  // namespace piggy::stub
