// Chooses what stays loaded, what is loaded together, and what shares a window.
//
// The busiest pieces stay. The rest are gathered into overlays by how often control passes between
// them, after Pettis and Hansen. Each overlay starts in a window of its own, and the two windows
// that cost least for the RAM that it saves are joined until all fits. Two overlays conflict as
// often as one runs between two turns of the other, as in Gloy and Smith's temporal relationship
// graph. An overlay that ends up alone stays loaded too.
//
// That is tried with several sizes of overlay and shares of RAM, and the runs decide.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "link/input/ids.h"

namespace piggy::link::overlay {

// What cannot be divided: as a rule, an input section. Pieces are in the order of the link.
struct Piece {
  uint32_t size = 0;
  bool must_stay = false;
};

// Part of a run.
struct Trace {
  std::vector<uint32_t> steps;  // pieces; kNone for code that is not being split
  float weight = 0;             // of each step
};

struct Partition {
  std::vector<uint32_t> overlay_of;            // by piece; kNone if it stays
  std::vector<std::vector<uint32_t>> windows;  // the overlays of each, the largest last

  // By overlay.
  std::vector<uint32_t> window_numbers() const;
};

// With every overlay in one window, which takes the most stubs.
Partition in_one_window(std::vector<uint32_t> overlay_of, uint32_t count);

// The RAM that the pieces take, with their veneers.
struct Rooms {
  uint32_t staying = 0;
  std::vector<uint32_t> overlays;
};

struct Problem {
  std::vector<Piece> pieces;
  std::vector<Trace> traces;
  uint32_t budget = 0;
  std::function<Rooms(const Partition&)> measure;
  std::function<uint64_t(uint32_t size)> instructions_to_load;  // the manager's own among them
};

// Nothing if no split fits.
std::optional<Partition> search(const Problem& problem, unsigned threads);

}  // namespace piggy::link::overlay
