#include "link/overlay/split/search.h"

#include <algorithm>

#include "base/parallel.h"
#include "link/overlay/split/windows.h"

namespace piggy::link::overlay {
namespace {

// The work grows with its square.
constexpr uint64_t kMostOverlays = 1000;

struct Candidate {
  uint32_t staying = 0;
  uint32_t largest = 0;
  std::optional<Partition> partition = {};
  double cost = 0;
};

// The instructions that the manager adds to the traces.
double cost_of(const Problem& problem, const Partition& partition) {
  uint32_t count = 0;
  for (const std::vector<uint32_t>& window : partition.windows) count += window.size();
  const Rooms rooms = problem.measure(partition.overlay_of, count);
  std::vector<uint32_t> window_of(count);
  std::vector<double> loads(count);
  for (uint32_t window = 0; window < partition.windows.size(); ++window) {
    for (const uint32_t id : partition.windows[window]) {
      window_of[id] = window;
      loads[id] = kInstructionsToMiss + static_cast<double>(problem.instructions_to_load(rooms.overlays[id]));
    }
  }
  double cost = 0;
  for (const Trace& trace : problem.traces) {
    std::vector<uint32_t> loaded(partition.windows.size(), kNone);
    uint32_t last = kNone;
    for (const uint32_t piece : trace.steps) {
      const uint32_t id = piece == kNone ? kNone : partition.overlay_of[piece];
      if (std::exchange(last, id) == id || id == kNone) continue;
      const bool misses = std::exchange(loaded[window_of[id]], id) != id;
      cost += trace.weight * (kInstructionsToCross + (misses ? loads[id] : 0));
    }
  }
  return cost;
}

std::vector<Candidate> candidates_for(const Problem& problem) {
  uint64_t movable = 0, free = problem.budget;
  for (const Piece& piece : problem.pieces) {
    piece.must_stay ? free -= std::min<uint64_t>(free, piece.size) : movable += piece.size;
  }
  const uint64_t smallest = std::max(2 * movable / kMostOverlays, std::min<uint64_t>(free / 8, 512));
  std::vector<Candidate> candidates;
  for (const uint64_t percent : {0, 30, 50, 70}) {
    for (const uint64_t factor : {1, 2, 4, 16}) {
      if (factor > 1 && smallest * factor > free / 2) continue;
      candidates.push_back({static_cast<uint32_t>(free * percent / 100),
                            static_cast<uint32_t>(std::min(smallest * factor, free))});
    }
  }
  // Where RAM is so short that only single pieces fit.
  if (problem.pieces.size() <= 2 * kMostOverlays) candidates.push_back({0, 0});
  return candidates;
}

}  // namespace

std::optional<Partition> search(const Problem& problem, unsigned threads) {
  const Heat heat(problem);
  std::vector<Candidate> candidates = candidates_for(problem);
  const auto attempt = [&](Candidate& each) {
    each.partition = share_windows(problem, gather(problem, heat, each.staying, each.largest));
    if (each.partition) each.cost = cost_of(problem, *each.partition);
  };
  const auto is_last_resort = [](const Candidate& each) { return each.largest == 0; };
  parallel_for(candidates.size(), threads, [&](size_t index) {
    if (!is_last_resort(candidates[index])) attempt(candidates[index]);
  });
  const auto rank = [](const Candidate& each) { return std::pair(!each.partition, each.cost); };
  auto best = std::ranges::min_element(candidates, {}, rank);
  if (getenv("SHOW")) for (auto& c : candidates) fprintf(stderr, "%u %u: %f %zu\n", c.staying, c.largest, c.cost, c.partition ? c.partition->windows.size() : 0); //KNOB
  if (!best->partition && is_last_resort(candidates.back())) attempt(*(best = candidates.end() - 1));
  return std::move(best->partition);
}

}  // namespace piggy::link::overlay
