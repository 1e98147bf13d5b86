// For each unit of some spans, the nearest earlier unit among them that starts a match of each
// length. They are found once, and serve every pass of the parser.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "compress/armz/span.h"

namespace piggy::compress::armz {

// Lengths are given only up to this; the parser measures such a match itself.
constexpr uint32_t kLongMatch = 48;

struct Match {
  uint32_t length : 8;
  uint32_t distance : 24;
};

// Ever longer and further, up to the first whose length is 0.
using Candidates = std::array<Match, 6>;

class Matches {
 public:
  // `units` is the whole input.
  template <class Unit>
  Matches(std::span<const Unit> units, const Spans& spans, unsigned threads);

  // Those of the unit at this byte, followed by those of the rest of its span.
  const Candidates* at(size_t offset) const;

 private:
  size_t unit_size_;
  Spans spans_;
  std::vector<size_t> firsts_;  // each span's first index in `candidates_`
  std::unique_ptr<Candidates[]> candidates_;
};

}  // namespace piggy::compress::armz
