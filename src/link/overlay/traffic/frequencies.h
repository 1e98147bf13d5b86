// How often each call is made when its function runs once, guessed from the branches around it.
//
// A branch goes either way, except that loops mostly go on and nobody heads for what never returns.
// The method is that of Wu and Larus, "Static branch frequency and program profile analysis".
#pragma once

#include "link/overlay/analysis/graph.h"

namespace piggy::link::overlay {

struct Frequency {
  float count = 0;
  bool is_in_loop = false;
};

// By index in Graph::calls.
std::vector<Frequency> call_frequencies(const Graph& graph, const Inputs& inputs);

}  // namespace piggy::link::overlay
