// What the boot parameters say about memory, and where they put the kernel.
#pragma once

#include "stub/plan/atags.h"
#include "stub/plan/fdt.h"
#include "stub/range.h"

namespace piggy::stub {

struct Board {
  using Banks = RangeSet<8>;

  Banks banks;            // empty if unknown
  RangeSet<24> reserved;  // somebody else's
  Range initrd;
  bool is_crash_kernel = false;  // the banks are cut down to the part that it may use
  bool has_mem_option = false;   // on a command line
};

// Each adds to what `board` holds. ATAGs that name banks or an initrd replace the tree's.
void read_board(const fdt::Tree& tree, Board& board);
void read_board(const atags::Tag* list, Board& board);

// The start of RAM as an ARM32 kernel will see it: the 128 MiB boundary below the zImage, unless
// the banks say that there is no RAM there. Banks that the loader did not put in a tree itself may
// be stale, so they are believed only if the zImage lies in one.
Address find_start_of_ram(Address load_address, const Board& board, bool from_loaders_tree);

}  // namespace piggy::stub
