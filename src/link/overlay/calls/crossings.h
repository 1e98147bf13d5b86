// Which calls must go through the manager.
//
// One that enters an overlay takes the function's veneer. One whose caller may be evicted before it
// returns is also made from a stub; see target/overlay/calls.S. That is so if it can lead into any
// overlay that is evicted at all: in another thread, even a load into another window can be what
// displaces the caller.
#pragma once

#include <vector>

#include "link/overlay/analysis/graph.h"

namespace piggy::link::overlay {

// A piece that clang has cut out of several functions, as it does at -Oz.
inline bool is_outlined(std::string_view function) {
  return function.starts_with("OUTLINED_FUNCTION_");
}

// The callee reads its caller's code, unwinds its caller's frame, or leaves its result in the
// flags.
bool must_be_direct(std::string_view callee);

// setjmp, longjmp and their kin.
bool is_for_jumps(std::string_view function);

// Those that throw, catch or clean up.
bool is_for_exceptions(std::string_view function);

class Crossings {
 public:
  // `homes` has the overlay of each function, or kNone if nothing can evict it. `loaders` are the
  // functions that load by name.
  Crossings(const Graph& graph, std::vector<MemberId> homes, std::span<const FunctionId> loaders,
            bool has_threads);

  MemberId home_of(FunctionId function) const { return homes_[function]; }
  // Whether the overlay of a caller that has no stub may be gone when the function returns.
  bool may_evict(FunctionId function) const { return may_evict_[function]; }
  bool needs_stub(const Call& call) const;

 private:
  // The last element stands for whatever a pointer may lead to.
  size_t index_of(FunctionId callee) const { return callee == kNone ? homes_.size() : callee; }
  bool crosses(const Call& call) const;

  const Graph& graph_;
  const std::vector<MemberId> homes_;
  const bool has_threads_;
  std::vector<bool> may_evict_;
  // The same for a caller in its own overlay. Its calls restore that, but its tail calls do not.
  std::vector<bool> leaves_;
};

}  // namespace piggy::link::overlay
