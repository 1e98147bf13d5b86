#include "link/fold/classes.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace piggy::link {

std::vector<uint32_t> find_classes(std::vector<uint32_t> colours,
                                   const std::vector<std::vector<uint32_t>>& edges) {
  using Nodes = std::vector<uint32_t>;
  Nodes& classes = colours;
  std::vector<Nodes> predecessors(classes.size());
  std::vector<size_t> sizes(classes.size());
  for (uint32_t node = 0; node < classes.size(); ++node) ++sizes[classes[node]];
  Nodes due;
  for (uint32_t node = 0; node < classes.size(); ++node) {
    if (sizes[classes[node]] == 1) continue;
    due.push_back(node);
    for (const uint32_t next : edges[node]) predecessors[next].push_back(node);
  }

  while (!due.empty()) {
    // By class, and then by the classes of the successors.
    std::map<uint32_t, std::map<Nodes, Nodes>> parts;
    for (const uint32_t node : std::exchange(due, {})) {
      Nodes successors = edges[node];
      for (uint32_t& next : successors) next = classes[next];
      parts[classes[node]][std::move(successors)].push_back(node);
    }
    for (const auto& [old, split] : parts) {
      // Those that were not due keep the number. If all were, the largest part does.
      const auto size_of = [](const auto& part) { return part.second.size(); };
      const size_t count =
          std::transform_reduce(split.begin(), split.end(), size_t{0}, std::plus(), size_of);
      const auto staying =
          count == sizes[old] ? std::ranges::max_element(split, {}, size_of) : split.end();
      for (auto part = split.begin(); part != split.end(); ++part) {
        if (part == staying) continue;
        for (const uint32_t node : part->second) {
          classes[node] = sizes.size();
          due.insert(due.end(), predecessors[node].begin(), predecessors[node].end());
        }
        sizes[old] -= part->second.size();
        sizes.push_back(part->second.size());
      }
    }
    std::erase_if(due, [&](uint32_t node) { return sizes[classes[node]] == 1; });
    std::ranges::sort(due);
    due.erase(std::unique(due.begin(), due.end()), due.end());
  }
  return classes;
}

}  // namespace piggy::link
