// The unwind index, .ARM.exidx: pairs of a function's address and how to unwind its frame.
//
// The unwinder searches it by halving, and an entry holds until the next one. So the entries must
// be in the order of the code, one that repeats the last is needless, and code that has no entry
// must get one that says "cannot unwind", or it would be unwound by its neighbour's rules.
#pragma once

#include "link/arm/abi/options.h"
#include "link/input/inputs.h"
#include "link/layout/maker.h"

namespace piggy::link::arm {

// Sorts the sections that describe others (SHF_LINK_ORDER) by where those are, and edits the index.
// What later moves the code keeps its order, so the first layout decides.
class UnwindIndex : public Maker {
 public:
  UnwindIndex(const Options& options, bool is_partial)
      : merges_(options.merge_exidx), is_partial_(is_partial) {}

  Changes resize(const View& view, Diagnostics& diagnostics) override;

 private:
  enum class State : uint8_t { unsorted, sorted_once, done };

  bool merges_;
  bool is_partial_;
  State state_ = State::unsorted;
};

}  // namespace piggy::link::arm
