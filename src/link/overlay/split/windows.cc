#include "link/overlay/split/windows.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace piggy::link::overlay {
namespace {

class Square {
 public:
  explicit Square(size_t side) : side_(side), cells_(side * side) {}

  float* operator[](size_t row) { return &cells_[row * side_]; }
  const float* operator[](size_t row) const { return &cells_[row * side_]; }

 private:
  size_t side_;
  std::vector<float> cells_;
};

// In instructions.
struct Costs {
  Costs(const Problem& problem, const Gathered& gathered, const std::vector<uint32_t>& sizes)
      : conflicts(gathered.count), crossings(gathered.count) {
    for (const Trace& trace : problem.traces) follow(trace, gathered);
    std::vector<float> loads;
    loads.reserve(sizes.size());
    for (const uint32_t size : sizes) {
      loads.push_back(static_cast<float>(problem.instructions_to_load(size)));
    }
    // Any two may meet in a run that nobody has foreseen.
    constexpr float kUnforeseen = 1e-6;
    for (size_t a = 0; a < sizes.size(); ++a) {
      for (size_t b = 0; b < a; ++b) {
        conflicts[a][b] = conflicts[b][a] =
            (conflicts[a][b] + kUnforeseen) * loads[a] + (conflicts[b][a] + kUnforeseen) * loads[b];
      }
    }
  }

  void follow(const Trace& trace, const Gathered& gathered) {
    constexpr size_t kMostRecent = 64;
    std::vector<uint32_t> recent;  // the latest first
    uint32_t last = kNone;
    for (const uint32_t piece : trace.steps) {
      const uint32_t overlay = piece == kNone ? kNone : gathered.overlay_of[piece];
      if (std::exchange(last, overlay) == overlay || overlay == kNone) continue;
      crossings[overlay] += trace.weight * kInstructionsToCross;
      auto own = std::ranges::find(recent, overlay);
      float* const row = conflicts[overlay];
      for (auto other = recent.begin(); other != own; ++other) row[*other] += trace.weight;
      if (own == recent.end()) {
        if (recent.size() < kMostRecent) recent.push_back(overlay);
        own = recent.end() - 1;
      }
      std::move_backward(recent.begin(), own, own + 1);
      recent.front() = overlay;
    }
  }

  Square conflicts;              // if two overlays share a window
  std::vector<float> crossings;  // if one does not stay loaded
};

// A window has the number of an overlay that it started with.
class Joiner {
 public:
  Joiner(const Costs& costs, const std::vector<uint32_t>& sizes)
      : costs_(costs),
        sizes_(sizes),
        rooms_(sizes),
        conflicts_(costs.conflicts),
        best_(sizes.size()) {
    for (uint32_t id = 0; id < sizes.size(); ++id) members_.push_back({id});
    for (uint32_t id = 0; id < sizes.size(); ++id) find_best(id);
  }

  const std::vector<std::vector<uint32_t>>& windows() const { return members_; }

  // Until it has saved that many bytes. False if there was nothing left to join.
  bool join(uint64_t wanted) {
    for (uint64_t saved = 0; saved < wanted;) {
      const uint32_t a = std::ranges::min_element(best_, {}, &Partner::price) - best_.begin();
      const uint32_t b = best_[a].window;
      if (b == kNone) return saved != 0;
      saved += std::min(rooms_[a], rooms_[b]);
      rooms_[a] = std::max(rooms_[a], rooms_[b]);
      members_[a].insert(members_[a].end(), members_[b].begin(), members_[b].end());
      members_[b].clear();
      for (uint32_t id = 0; id < rooms_.size(); ++id) {
        conflicts_[id][a] = conflicts_[a][id] += conflicts_[b][id];
      }
      for (uint32_t id = 0; id < rooms_.size(); ++id) {
        if (id == a || id == b || best_[id].window == a || best_[id].window == b) {
          find_best(id);
        } else {
          offer(id, a);
        }
      }
    }
    return true;
  }

  // Moves each overlay to the window where it disturbs least. No window grows, and none is left
  // with one member.
  void improve() {
    constexpr int kPasses = 3;
    std::vector<uint32_t> window_of(sizes_.size());
    for (uint32_t window = 0; window < members_.size(); ++window) {
      for (const uint32_t id : members_[window]) window_of[id] = window;
    }
    for (size_t turn = 0; turn < kPasses * sizes_.size(); ++turn) {
      const uint32_t id = turn % sizes_.size();
      if (members_[window_of[id]].size() <= 2) continue;
      std::vector<float> costs(sizes_.size());
      for (uint32_t other = 0; other < sizes_.size(); ++other) {
        costs[window_of[other]] += costs_.conflicts[id][other];
      }
      uint32_t best = window_of[id];
      for (uint32_t window = 0; window < members_.size(); ++window) {
        if (members_[window].size() >= 2 && rooms_[window] >= sizes_[id] &&
            costs[window] < costs[best]) {
          best = window;
        }
      }
      std::erase(members_[window_of[id]], id);
      members_[window_of[id] = best].push_back(id);
    }
  }

 private:
  struct Partner {
    uint32_t window = kNone;
    float price = std::numeric_limits<float>::infinity();  // for each byte saved
  };

  float price_of_leaving(uint32_t window) const {
    return members_[window].size() == 1 ? costs_.crossings[members_[window].front()] : 0;
  }

  void offer(uint32_t window, uint32_t other) {
    if (window == other || members_[window].empty() || members_[other].empty()) return;
    const float price =
        (conflicts_[window][other] + price_of_leaving(window) + price_of_leaving(other)) /
        static_cast<float>(std::min(rooms_[window], rooms_[other]));
    if (price < best_[window].price) best_[window] = {other, price};
  }

  void find_best(uint32_t window) {
    best_[window] = {};
    for (uint32_t other = 0; other < rooms_.size(); ++other) offer(window, other);
  }

  const Costs& costs_;
  const std::vector<uint32_t>& sizes_;  // by overlay
  std::vector<uint32_t> rooms_;         // this and the rest are by window
  Square conflicts_;
  std::vector<Partner> best_;
  std::vector<std::vector<uint32_t>> members_;
};

// An overlay that has a window to itself is none. Also gives the RAM that all of it takes.
std::pair<Partition, uint64_t> partition_of(const Problem& problem, const Gathered& gathered,
                                            const std::vector<std::vector<uint32_t>>& windows) {
  Partition partition;
  std::vector<uint32_t> numbers(gathered.count, kNone);
  uint32_t count = 0;
  for (const std::vector<uint32_t>& window : windows) {
    if (window.size() < 2) continue;
    std::vector<uint32_t>& members = partition.windows.emplace_back();
    for (const uint32_t id : window) members.push_back(numbers[id] = count++);
  }
  for (const uint32_t id : gathered.overlay_of) {
    partition.overlay_of.push_back(id == kNone ? kNone : numbers[id]);
  }
  const Rooms rooms = problem.measure(partition);
  uint64_t total = rooms.staying;
  for (std::vector<uint32_t>& window : partition.windows) {
    std::ranges::stable_sort(window, {}, [&](uint32_t id) { return rooms.overlays[id]; });
    total += rooms.overlays[window.back()];
  }
  return {std::move(partition), total};
}

}  // namespace

std::optional<Partition> share_windows(const Problem& problem, const Gathered& gathered) {
  // There are so many only if each nearly fills the RAM, and then there is no choice to make.
  constexpr uint32_t kMostToCompare = 3000;
  if (gathered.count > kMostToCompare) {
    auto [partition, total] =
        partition_of(problem, gathered, in_one_window({}, gathered.count).windows);
    return total <= problem.budget ? std::optional(std::move(partition)) : std::nullopt;
  }
  const std::vector<uint32_t> sizes =
      problem.measure(in_one_window(gathered.overlay_of, gathered.count)).overlays;
  const Costs costs(problem, gathered, sizes);
  Joiner joiner(costs, sizes);
  for (;;) {
    auto [partition, total] = partition_of(problem, gathered, joiner.windows());
    if (total <= problem.budget) {
      joiner.improve();
      auto [better, its_total] = partition_of(problem, gathered, joiner.windows());
      return its_total <= problem.budget ? std::move(better) : std::move(partition);
    }
    // Each join brings veneers, which only the next measure shows.
    if (gathered.count == 0 || !joiner.join(total - problem.budget)) return std::nullopt;
  }
}

}  // namespace piggy::link::overlay
