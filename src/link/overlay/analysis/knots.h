// Walks of a directed graph whose nodes are numbers.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace piggy::link::overlay {

using Successors = std::vector<std::vector<uint32_t>>;  // by node

Successors reversed(const Successors& graph);

// Sets the flag of every node that one with the flag leads to.
void spread(std::vector<bool>& flags, const Successors& graph);

// The graph with each knot of nodes that all lead to one another drawn together, by Kosaraju's
// method. What is left has no cycles, and a knot leads only to later ones.
struct Knots {
  explicit Knots(const Successors& graph);

  uint32_t count = 0;
  std::vector<uint32_t> of;  // by node
  std::vector<std::pair<uint32_t, uint32_t>>
      edges;  // from and to; those of a later knot come first
};

}  // namespace piggy::link::overlay
