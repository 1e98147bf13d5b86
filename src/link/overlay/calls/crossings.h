// Which calls must go through the manager.
//
// One that enters an overlay takes the function's veneer. One whose caller may be evicted before it
// returns is also made from a stub; see target/overlay/calls.S. That is so if it can lead into the
// caller's window. With threads any overlay counts, as another thread may then displace the caller.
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

// Both are kNone for code that nothing can evict.
struct Home {
  MemberId overlay = kNone;
  uint32_t window = kNone;
};

class Crossings {
 public:
  // `homes` is by function. `loaders` are the functions that load by name.
  Crossings(const Graph& graph, std::vector<Home> homes, std::span<const FunctionId> loaders,
            bool has_threads);

  MemberId home_of(FunctionId function) const { return homes_[function].overlay; }
  // Whether any overlay may be gone when the function returns.
  bool may_evict(FunctionId function) const { return disturbed_[function] != 0; }
  bool needs_stub(const Call& call) const;

 private:
  // A bit for each window. Where there are more than 64, several share one.
  using Windows = uint64_t;

  Windows window_of(FunctionId function) const;
  // The last element stands for whatever a pointer may lead to.
  size_t index_of(FunctionId callee) const { return callee == kNone ? homes_.size() : callee; }
  void find_disturbed(std::span<const FunctionId> loaders);
  void find_leaving();
  bool crosses(const Call& call) const;

  const Graph& graph_;
  const std::vector<Home> homes_;
  const bool has_threads_;
  std::vector<Windows> disturbed_;  // what may have been loaded into when the function returns
  // Whether its own overlay may be gone by then. Its calls restore that, but its tail calls do not.
  std::vector<bool> leaves_;
};

}  // namespace piggy::link::overlay
