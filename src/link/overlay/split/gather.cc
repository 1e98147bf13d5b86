#include "link/overlay/split/gather.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace piggy::link::overlay {
namespace {

// Sets of pieces, each known by one of them.
class Groups {
 public:
  Groups(const Problem& problem, const Heat& heat) : entries_(heat.entries) {
    for (const Piece& piece : problem.pieces) {
      leaders_.push_back(leaders_.size());
      sizes_.push_back(piece.size);
    }
  }

  uint32_t leader(uint32_t piece) {
    while (leaders_[piece] != piece) piece = leaders_[piece] = leaders_[leaders_[piece]];
    return piece;
  }
  uint32_t size(uint32_t leader) const { return sizes_[leader]; }
  float entries(uint32_t leader) const { return entries_[leader]; }

  // Passing from one to the other is no entry any more.
  void join(uint32_t a, uint32_t b, float passes) {
    if (a > b) std::swap(a, b);
    leaders_[b] = a;
    sizes_[a] += sizes_[b];
    entries_[a] = std::max({entries_[a] + entries_[b] - passes, entries_[a], entries_[b]});
  }

 private:
  std::vector<uint32_t> leaders_, sizes_;
  std::vector<float> entries_;
};

// A large piece costs more to load, and so is worth more than its share of entries.
float worth(float entries, uint32_t size) {
  return entries * (1 / static_cast<float>(size + 8) + 0.0003F);
}

std::vector<bool> choose_staying(const Problem& problem, const Heat& heat, uint32_t room) {
  std::vector<uint32_t> order(problem.pieces.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<float> worths;
  worths.reserve(order.size());
  for (const uint32_t id : order)
    worths.push_back(worth(heat.entries[id], problem.pieces[id].size));
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t id) { return worths[id]; });
  std::vector<bool> stays(order.size());
  for (const uint32_t id : order) {
    const Piece& piece = problem.pieces[id];
    stays[id] = piece.must_stay || piece.size <= room;
    if (stays[id] && !piece.must_stay) room -= piece.size;
  }
  return stays;
}

// What is left small goes with its neighbours in the link, if they are about as busy.
void fill_up(Groups& groups, const std::vector<bool>& stays, uint32_t largest) {
  std::unordered_map<int, uint32_t> open;  // by the order of magnitude of its entries
  for (uint32_t id = 0; id < stays.size(); ++id) {
    if (stays[id] || groups.leader(id) != id || groups.size(id) > largest / 2) continue;
    const auto [entry, is_new] = open.try_emplace(std::ilogb(groups.entries(id) + 1e-9F) / 3, id);
    if (is_new) continue;
    if (groups.size(entry->second) + groups.size(id) <= largest) {
      groups.join(entry->second, id, 0);
    } else {
      entry->second = id;
    }
  }
}

}  // namespace

Heat::Heat(const Problem& problem) : entries(problem.pieces.size()) {
  std::unordered_map<uint64_t, double> passes;
  for (const Trace& trace : problem.traces) {
    std::vector<uint32_t> counts(entries.size());
    uint32_t last = kNone;
    for (const uint32_t piece : trace.steps) {
      if (piece != kNone) ++counts[piece];
      if (piece != kNone && last != kNone && piece != last) {
        passes[uint64_t{std::min(piece, last)} << 32 | std::max(piece, last)] += trace.weight;
      }
      last = piece;
    }
    for (size_t id = 0; id < counts.size(); ++id)
      entries[id] += static_cast<float>(counts[id]) * trace.weight;
  }
  for (const auto& [pair, weight] : passes) {
    edges.push_back({static_cast<uint32_t>(pair >> 32), static_cast<uint32_t>(pair),
                     static_cast<float>(weight)});
  }
  std::ranges::sort(edges, {},
                    [](const Edge& each) { return std::tuple(-each.weight, each.a, each.b); });
}

Gathered gather(const Problem& problem, const Heat& heat, uint32_t staying, uint32_t largest) {
  // Of the entries of the busier group, or a busy one would take in all that it ever calls.
  constexpr float kLeastShare = 0.05;
  const std::vector<bool> stays = choose_staying(problem, heat, staying);
  Groups groups(problem, heat);
  for (const Heat::Edge& edge : heat.edges) {
    if (stays[edge.a] || stays[edge.b]) continue;
    const uint32_t a = groups.leader(edge.a), b = groups.leader(edge.b);
    if (a != b && groups.size(a) + groups.size(b) <= largest &&
        edge.weight >= kLeastShare * std::max(groups.entries(a), groups.entries(b))) {
      groups.join(a, b, edge.weight);
    }
  }
  fill_up(groups, stays, largest);

  Gathered gathered{std::vector<uint32_t>(stays.size(), kNone)};
  for (uint32_t id = 0; id < stays.size(); ++id) {
    if (stays[id]) continue;
    const uint32_t leader = groups.leader(id);
    gathered.overlay_of[id] = leader == id ? gathered.count++ : gathered.overlay_of[leader];
  }
  return gathered;
}

}  // namespace piggy::link::overlay
