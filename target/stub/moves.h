// Carries out a plan's moves, and tells the boot parameters of them.
#pragma once

#include "abi/zimage.h"
#include "stub/plan/placement.h"

namespace piggy::stub {

// What is kept of the situation once there is a plan.
struct Moves {
  Parts from;
  Parts to;
  Range folded_atags;
  bool parameters_are_tree;
};

// Moves all but the stub, which has moved itself.
Failure make_moves(const abi::Descriptor& zimage, const Moves& moves);

}  // namespace piggy::stub
