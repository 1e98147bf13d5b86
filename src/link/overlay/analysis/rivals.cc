#include "link/overlay/analysis/rivals.h"

#include <algorithm>
#include <bit>
#include <span>

namespace piggy::link::overlay {
namespace {

using Question = Evictions::Question;

std::vector<RangeIndex::Entry> entries_of(const Members& members,
                                          const std::function<bool(MemberId)>& is_chosen) {
  std::vector<RangeIndex::Entry> entries;
  for (MemberId id = 0; id < members.overlays.size(); ++id) {
    if (is_chosen(id)) entries.push_back({members.overlays[id].range, id});
  }
  return entries;
}

// For each function the first overlay on its shortest way to any.
std::vector<MemberId> nearest_overlays(const Graph& graph) {
  const Routes routes = graph.routes_to([](const Function& each) { return each.member != kNone; });
  std::vector<MemberId> nearest(routes.size(), kNone);
  for (FunctionId id = 0; id < routes.size(); ++id) {
    if (routes[id].exists()) nearest[id] = graph.functions[routes[id].goal].member;
  }
  return nearest;
}

// A search for each overlay would walk the whole graph as often. Here an overlay is a bit of a
// word, and one sweep from callees to callers follows 64 of them.
class Sweeper {
 public:
  static constexpr size_t kBatch = 64;

  Sweeper(const Graph& graph, const Members& members)
      : members_(members), knots_(graph.callees()), knots_in_(members.overlays.size()) {
    for (FunctionId id = 0; id < graph.functions.size(); ++id) {
      const MemberId member = graph.functions[id].member;
      if (member != kNone) knots_in_[member].push_back(knots_.of[id]);
    }
  }

  void answer(std::span<Question> questions, std::span<const MemberId> batch) const {
    std::vector<uint64_t> reached(knots_.count);
    for (size_t bit = 0; bit < batch.size(); ++bit) {
      for (const uint32_t knot : knots_in_[batch[bit]]) reached[knot] |= uint64_t{1} << bit;
    }
    for (const auto& [from, to] : knots_.edges) reached[from] |= reached[to];

    for (Question& question : questions) {
      uint64_t bits = reached[knots_.of[question.function]];
      for (; bits != 0 && question.answer == kNone; bits &= bits - 1) {
        const MemberId found = batch[std::countr_zero(bits)];
        if (members_.are_rivals(question.member, found)) question.answer = found;
      }
    }
  }

 private:
  const Members& members_;
  const Knots knots_;
  std::vector<std::vector<uint32_t>> knots_in_;  // by overlay
};

// `open` is in the order of its overlays' addresses, and so are the batches. Each is then of
// interest to one stretch of the questions.
void answer_by_sweeps(std::vector<Question>& open, std::vector<MemberId> overlays,
                      const Graph& graph, const Members& members) {
  const auto start_of = [&](MemberId id) { return members.overlays[id].range.start; };
  std::ranges::stable_sort(overlays, {}, start_of);
  std::ranges::stable_sort(open, {}, [&](const Question& each) { return start_of(each.member); });
  const Sweeper sweeper(graph, members);
  auto first = open.begin(), last = open.begin();
  for (std::span<const MemberId> left = overlays; !left.empty();) {
    const auto batch = left.first(std::min(left.size(), Sweeper::kBatch));
    left = left.subspan(batch.size());
    uint64_t end = 0;
    for (const MemberId id : batch) end = std::max(end, members.overlays[id].range.end());
    last = std::find_if(last, open.end(),
                        [&](const Question& each) { return start_of(each.member) >= end; });
    first = std::find_if(first, last, [&](const Question& each) {
      return each.answer == kNone && members.overlays[each.member].range.end() > start_of(batch[0]);
    });
    if (first != last) sweeper.answer({first, last}, batch);
  }
}

}  // namespace

RangeIndex::RangeIndex(std::vector<Entry> entries) : entries_(std::move(entries)) {
  std::ranges::stable_sort(entries_, {}, [](const Entry& each) { return each.range.start; });
  Entry last, second;
  for (Entry entry : entries_) {
    if (entry.range.end() > last.range.end()) std::swap(entry, last);
    if (entry.range.end() > second.range.end()) second = entry;
    furthest_.emplace_back(last, second);
  }
}

RangeIndex::RangeIndex(const Members& members, const std::function<bool(MemberId)>& is_chosen)
    : RangeIndex(entries_of(members, is_chosen)) {}

uint32_t RangeIndex::overlapping(Range range, uint32_t except) const {
  const auto after = std::ranges::partition_point(
      entries_, [&](const Entry& each) { return each.range.start < range.end(); });
  if (after == entries_.begin()) return kNone;
  const auto& [last, second] = furthest_[after - entries_.begin() - 1];
  const Entry& found = last.id != except ? last : second;
  return found.range.overlaps(range) ? found.id : kNone;
}

Evictions::Evictions(const Graph& graph, const Members& members) {
  std::vector<MemberId> contested;
  const RangeIndex all(members, [](MemberId) { return true; });
  for (MemberId id = 0; id < members.overlays.size(); ++id) {
    if (all.overlapping(members.overlays[id].range, id) != kNone) contested.push_back(id);
  }

  std::vector<std::pair<MemberId, FunctionId>> asked;
  for (FunctionId id = 0; id < graph.functions.size(); ++id) {
    const Function& function = graph.functions[id];
    if (!std::ranges::binary_search(contested, function.member)) continue;
    asked.emplace_back(function.member, id);
    for (const FunctionId callee : function.callees) asked.emplace_back(function.member, callee);
  }
  std::ranges::sort(asked);
  asked.erase(std::unique(asked.begin(), asked.end()), asked.end());

  const std::vector<MemberId> nearest = nearest_overlays(graph);
  std::vector<Question> open;
  for (const auto& [member, function] : asked) {
    if (nearest[function] == kNone) continue;
    if (members.are_rivals(member, nearest[function])) {
      questions_.push_back({member, function, nearest[function]});
    } else {
      open.push_back({member, function});
    }
  }
  answer_by_sweeps(open, std::move(contested), graph, members);
  questions_.insert(questions_.end(), open.begin(), open.end());
  std::ranges::sort(questions_, {}, &Question::key);
}

MemberId Evictions::rival_reached(MemberId member, FunctionId function) const {
  const std::pair key(member, function);
  const auto found = std::ranges::lower_bound(questions_, key, {}, &Question::key);
  return found != questions_.end() && found->key() == key ? found->answer : kNone;
}

EvictingCallsByPair evicting_calls(const Graph& graph, const Evictions& evictions) {
  EvictingCallsByPair all;
  for (const Function& caller : graph.functions) {
    if (caller.member == kNone) continue;
    for (const FunctionId id : caller.callees) {
      const Function& callee = graph.functions[id];
      const MemberId rival = evictions.rival_reached(caller.member, id);
      if (callee.member == caller.member || rival == kNone) continue;
      ++all.try_emplace({rival, caller.member}, EvictingCalls{0, caller.name, callee.name})
            .first->second.count;
    }
  }
  return all;
}

}  // namespace piggy::link::overlay
