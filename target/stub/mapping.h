// How coarsely the stub's memory may be mapped as write-back.
//
// A core may read ahead anywhere in such memory. A large block spares the TLB, but around the
// stub's own range it can take in what must not be read: `no-map` memory that a firewall guards, or
// whatever follows a bank. There the range is mapped page by page.
#pragma once

#include "stub/plan/board.h"

namespace piggy::stub {

// The block or else the page that holds `address`, which is in `range`.
inline Range unit_to_map(Address address, const Range& range, Address block_size,
                         const Board& board) {
  const Range block = Range::sized(round_down(address, block_size), block_size);
  const Range* bank = board.banks.containing(block.start);
  const bool is_plain_ram =
      bank != nullptr && block.end <= bank->end && board.reserved.overlapping(block) == nullptr;
  if (is_plain_ram || (range.start <= block.start && block.end <= range.end)) return block;
  return Range::sized(round_down(address, kPageSize), kPageSize);
}

}  // namespace piggy::stub
