#include "link/overlay/calls/crossings.h"

#include <algorithm>

#include "link/overlay/analysis/knots.h"

namespace piggy::link::overlay {

bool must_be_direct(std::string_view callee) {
  constexpr std::string_view kPrefixes[] = {
      "__gnu_thumb1_case_", "__aeabi_cdcmp",   "__aeabi_cdrcmp", "__aeabi_cfcmp",
      "__aeabi_cfrcmp",     "__gnu_mcount_nc", "_Unwind_R",      "_Unwind_ForcedUnwind",
      "_Unwind_Backtrace",  "___Unwind_"};
  return std::ranges::any_of(kPrefixes, [&](auto each) { return callee.starts_with(each); });
}

bool is_for_jumps(std::string_view function) {
  constexpr std::string_view kNames[] = {"setjmp",  "_setjmp",  "sigsetjmp",
                                         "longjmp", "_longjmp", "siglongjmp"};
  return std::ranges::find(kNames, function) != std::end(kNames);
}

bool is_for_exceptions(std::string_view function) {
  constexpr std::string_view kNames[] = {"__cxa_throw", "__cxa_rethrow", "__cxa_begin_catch",
                                         "__cxa_end_cleanup", "_Unwind_Resume"};
  return std::ranges::find(kNames, function) != std::end(kNames);
}

Crossings::Crossings(const Graph& graph, std::vector<MemberId> homes,
                     std::span<const FunctionId> loaders, bool has_threads)
    : graph_(graph),
      homes_(std::move(homes)),
      has_threads_(has_threads),
      may_evict_(homes_.size() + 1),
      leaves_(homes_.size()) {
  Successors sources(may_evict_.size());
  for (FunctionId id = 0; id < homes_.size(); ++id) {
    const Function& function = graph.functions[id];
    // Where a jump or an exception lands, anything may have run.
    const bool comes_back_late =
        (function.saves_its_place && !must_be_direct(function.name)) || function.switches_stacks;
    may_evict_[id] = homes_[id] != kNone || comes_back_late || function.has_landing ||
                     function.name == "__cxa_begin_catch";
    leaves_[id] = homes_[id] != kNone && comes_back_late;
    if (function.is_pointed_at && function.returns) sources[id].push_back(index_of(kNone));
  }
  for (const FunctionId id : loaders) may_evict_[id] = true;
  for (const Call& call : graph.calls) {
    if (call.comes_back) sources[index_of(call.to)].push_back(call.from);
  }
  spread(may_evict_, sources);

  sources.assign(homes_.size(), {});
  for (const Call& call : graph.calls) {
    if (!call.is_jump() || !call.comes_back) continue;
    if (call.to != kNone && homes_[call.to] == homes_[call.from]) {
      sources[call.to].push_back(call.from);
    } else if (crosses(call)) {
      leaves_[call.from] = true;
    }
  }
  spread(leaves_, sources);
}

// With threads, resident code has stubs too, which tell the manager that the overlay is left.
bool Crossings::crosses(const Call& call) const {
  if (homes_[call.from] != kNone) return may_evict_[index_of(call.to)];
  return has_threads_ && call.to != kNone;
}

bool Crossings::needs_stub(const Call& call) const {
  if (call.is_jump() || !call.comes_back) return false;
  if (call.to != kNone && must_be_direct(graph_.functions[call.to].name)) return false;
  return call.to != kNone && homes_[call.to] == homes_[call.from] ? leaves_[call.to]
                                                                  : crosses(call);
}

}  // namespace piggy::link::overlay
