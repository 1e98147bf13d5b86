// From pieces to overlays.
#pragma once

#include "link/overlay/split/search.h"

namespace piggy::link::overlay {

// What the traces say of the pieces, whatever the split.
struct Heat {
  struct Edge {
    uint32_t a, b;
    float weight;
  };

  explicit Heat(const Problem& problem);

  std::vector<float> entries;  // by piece
  std::vector<Edge> edges;     // how often control passes between two, the heaviest first
};

struct Gathered {
  std::vector<uint32_t> overlay_of;  // by piece; kNone if it stays
  uint32_t count = 0;
};

// Beside those that must, the busiest pieces stay, up to `staying` bytes. An overlay is at most
// `largest`, unless it is one piece.
Gathered gather(const Problem& problem, const Heat& heat, uint32_t staying, uint32_t largest);

}  // namespace piggy::link::overlay
