#include "link/overlay/split/search.h"

#include <algorithm>
#include <numeric>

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
  const std::vector<uint32_t> window_of = partition.window_numbers();
  std::vector<double> loads;
  for (const uint32_t size : problem.measure(partition).overlays) {
    loads.push_back(static_cast<double>(problem.instructions_to_load(size)));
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
  const uint64_t smallest =
      std::max(2 * movable / kMostOverlays, std::min<uint64_t>(free / 8, 400));
  std::vector<Candidate> candidates;
  for (const uint64_t percent : {0, 25, 50}) {
    for (const uint64_t factor : {1, 2, 4, 16}) {
      if (factor > 1 && smallest * factor > free / 2) continue;
      candidates.push_back({static_cast<uint32_t>(free * percent / 100),
                            static_cast<uint32_t>(std::min(smallest * factor, free))});
    }
  }
  return candidates;
}

}  // namespace

std::vector<uint32_t> Partition::window_numbers() const {
  std::vector<uint32_t> numbers;
  for (uint32_t window = 0; window < windows.size(); ++window) {
    for (const uint32_t id : windows[window]) {
      numbers.resize(std::max<size_t>(numbers.size(), id + 1));
      numbers[id] = window;
    }
  }
  return numbers;
}

Partition in_one_window(std::vector<uint32_t> overlay_of, uint32_t count) {
  Partition partition{std::move(overlay_of), {std::vector<uint32_t>(count)}};
  std::iota(partition.windows[0].begin(), partition.windows[0].end(), 0);
  return partition;
}

std::optional<Partition> search(const Problem& problem, unsigned threads) {
  const Heat heat(problem);
  std::vector<Candidate> candidates = candidates_for(problem);
  const auto attempt = [&](Candidate& each) {
    each.partition = share_windows(problem, gather(problem, heat, each.staying, each.largest));
    if (each.partition) each.cost = cost_of(problem, *each.partition);
  };
  parallel_for(candidates.size(), threads, [&](size_t index) { attempt(candidates[index]); });
  const auto rank = [](const Candidate& each) { return std::pair(!each.partition, each.cost); };
  Candidate best = std::move(*std::ranges::min_element(candidates, {}, rank));
  // RAM may be so short that only single pieces fit.
  if (!best.partition) attempt(best = {});
  return std::move(best.partition);
}

}  // namespace piggy::link::overlay
