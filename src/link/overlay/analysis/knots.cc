#include "link/overlay/analysis/knots.h"

#include <algorithm>

#include "link/input/ids.h"

namespace piggy::link::overlay {
namespace {

// The order in which a depth-first walk is done with the nodes.
std::vector<uint32_t> finishing_order(const Successors& graph) {
  std::vector<uint32_t> order;
  std::vector<bool> is_seen(graph.size());
  std::vector<std::pair<uint32_t, size_t>> path;  // each with its next successor
  const auto enter = [&](uint32_t node) {
    if (!is_seen[node]) path.emplace_back(node, 0);
    is_seen[node] = true;
  };
  for (uint32_t root = 0; root < graph.size(); ++root) {
    for (enter(root); !path.empty();) {
      auto& [node, next] = path.back();
      if (next < graph[node].size()) {
        enter(graph[node][next++]);
      } else {
        order.push_back(node);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace

Successors reversed(const Successors& graph) {
  Successors back(graph.size());
  for (uint32_t from = 0; from < graph.size(); ++from) {
    for (const uint32_t to : graph[from]) back[to].push_back(from);
  }
  return back;
}

void spread(std::vector<bool>& flags, const Successors& graph) {
  std::vector<uint32_t> open;
  for (uint32_t node = 0; node < flags.size(); ++node) {
    if (flags[node]) open.push_back(node);
  }
  for (size_t next = 0; next < open.size(); ++next) {
    for (const uint32_t node : graph[open[next]]) {
      if (!flags[node]) open.push_back(node);
      flags[node] = true;
    }
  }
}

Knots::Knots(const Successors& graph) : of(graph.size(), kNone) {
  const Successors back = reversed(graph);
  std::vector<uint32_t> order = finishing_order(graph);
  std::ranges::reverse(order);
  for (const uint32_t root : order) {
    if (of[root] != kNone) continue;
    of[root] = count;
    for (std::vector<uint32_t> open{root}; !open.empty();) {
      const uint32_t node = open.back();
      open.pop_back();
      for (const uint32_t from : back[node]) {
        if (of[from] == kNone) {
          of[from] = count;
          open.push_back(from);
        } else if (of[from] != count) {
          edges.emplace_back(of[from], count);
        }
      }
    }
    ++count;
  }
  std::ranges::reverse(edges);
}

}  // namespace piggy::link::overlay
