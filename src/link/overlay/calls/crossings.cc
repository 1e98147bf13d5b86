#include "link/overlay/calls/crossings.h"

#include <algorithm>
#include <numeric>

#include "link/overlay/analysis/knots.h"

namespace piggy::link::overlay {
namespace {

bool comes_back_late(const Function& function) {
  return (function.saves_its_place && !must_be_direct(function.name)) || function.switches_stacks;
}

}  // namespace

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

Crossings::Crossings(const Graph& graph, std::vector<Home> homes,
                     std::span<const FunctionId> loaders, bool has_threads)
    : graph_(graph),
      homes_(std::move(homes)),
      has_threads_(has_threads),
      disturbed_(homes_.size() + 1),
      leaves_(homes_.size()) {
  find_disturbed(loaders);
  find_leaving();
}

Crossings::Windows Crossings::window_of(FunctionId function) const {
  if (home_of(function) == kNone) return 0;
  return has_threads_ ? ~Windows{0} : Windows{1} << homes_[function].window % 64;
}

void Crossings::find_disturbed(std::span<const FunctionId> loaders) {
  Successors sources(disturbed_.size());
  for (FunctionId id = 0; id < homes_.size(); ++id) {
    const Function& function = graph_.functions[id];
    // Where a jump or an exception lands, anything may have run.
    const bool is_open =
        comes_back_late(function) || function.has_landing || function.name == "__cxa_begin_catch";
    disturbed_[id] = is_open ? ~Windows{0} : window_of(id);
    if (function.returns_from_pointer_calls()) sources[id].push_back(index_of(kNone));
  }
  for (const FunctionId id : loaders) disturbed_[id] = ~Windows{0};
  for (const Call& call : graph_.calls) {
    if (call.comes_back) sources[index_of(call.to)].push_back(call.from);
  }
  std::vector<uint32_t> open(disturbed_.size());
  std::iota(open.begin(), open.end(), 0);
  while (!open.empty()) {
    const uint32_t id = open.back();
    open.pop_back();
    for (const uint32_t source : sources[id]) {
      if ((disturbed_[id] & ~disturbed_[source]) != 0) open.push_back(source);
      disturbed_[source] |= disturbed_[id];
    }
  }
}

void Crossings::find_leaving() {
  Successors jumpers(homes_.size());
  for (FunctionId id = 0; id < homes_.size(); ++id) {
    leaves_[id] = home_of(id) != kNone && comes_back_late(graph_.functions[id]);
  }
  for (const Call& call : graph_.calls) {
    if (!call.is_jump() || !call.comes_back) continue;
    if (call.to != kNone && home_of(call.to) == home_of(call.from)) {
      jumpers[call.to].push_back(call.from);
    } else if (crosses(call)) {
      leaves_[call.from] = true;
    }
  }
  spread(leaves_, jumpers);
}

// With threads, resident code has stubs too, which tell the manager that the overlay is left.
bool Crossings::crosses(const Call& call) const {
  if (home_of(call.from) == kNone) return has_threads_ && call.to != kNone;
  return (disturbed_[index_of(call.to)] & window_of(call.from)) != 0;
}

bool Crossings::needs_stub(const Call& call) const {
  if (call.is_jump() || !call.comes_back) return false;
  // It may be start-up code, and its stub would need a veneer, which needs .bss.
  if (home_of(call.from) == kNone && call.relocation == kNone) return false;
  const bool is_at_home = call.to != kNone && home_of(call.to) == home_of(call.from);
  return (is_at_home ? leaves_[call.to] : crosses(call)) &&
         (call.to == kNone || !must_be_direct(graph_.functions[call.to].name));
}

}  // namespace piggy::link::overlay
