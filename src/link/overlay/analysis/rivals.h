// Which overlays share addresses, and which calls lead from one of them to another.
//
// A window of n members has n² pairs of rivals, so they are never listed.
#pragma once

#include <functional>
#include <vector>

#include "link/overlay/analysis/graph.h"

namespace piggy::link::overlay {

// Numbered ranges of addresses, which can be searched for one that overlaps another.
class RangeIndex {
 public:
  struct Entry {
    Range range;
    uint32_t id = kNone;
  };

  explicit RangeIndex(std::vector<Entry> entries);
  // The run addresses of the overlays that are chosen.
  RangeIndex(const Members& members, const std::function<bool(MemberId)>& is_chosen);

  // kNone if there is none.
  uint32_t overlapping(Range range, uint32_t except = kNone) const;

 private:
  std::vector<Entry> entries_;                     // by start
  std::vector<std::pair<Entry, Entry>> furthest_;  // the two that end last, up to each
};

class Evictions {
 public:
  Evictions(const Graph& graph, const Members& members);

  // A rival of `member` that `function` is in or leads to by direct calls, or kNone. The function
  // must be in `member`, or called from there.
  MemberId rival_reached(MemberId member, FunctionId function) const;

  struct Question {
    MemberId member = kNone;
    FunctionId function = kNone;
    MemberId answer = kNone;

    std::pair<MemberId, FunctionId> key() const { return {member, function}; }
  };

 private:
  std::vector<Question> questions_;  // by key
};

// The direct calls from one overlay that lead, at once or further on, to a rival.
struct EvictingCalls {
  uint32_t count = 0;
  std::string_view caller, callee;  // of the first
};

// By the rival, and then the overlay.
using EvictingCallsByPair = std::map<std::pair<MemberId, MemberId>, EvictingCalls>;
EvictingCallsByPair evicting_calls(const Graph& graph, const Evictions& evictions);

}  // namespace piggy::link::overlay
