// Shares a few tables among many contexts. A table costs flash to describe and cache to use, so
// contexts whose symbols are distributed alike get the same one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace piggy::compress::armz {

struct Count {
  uint32_t symbol;
  uint32_t times;
};

// Only the symbols that occur, in rising order.
using Histogram = std::vector<Count>;

uint64_t total_of(const Histogram& histogram);

// The `most` symbols that occur oftenest, and at least `least` times, in rising order.
std::vector<uint32_t> commonest(std::vector<Count> counts, uint32_t least, size_t most);

struct Clusters {
  std::vector<uint8_t> table_of;  // by context; 0 for one that does not occur
  std::vector<bool> occurs;       // by context
  std::vector<Histogram> tables;  // the most used first
};

// Makes at most `max_tables`, and fewer where that is smaller. Symbols are below `symbols`.
Clusters cluster(const std::vector<Histogram>& contexts, size_t symbols, size_t max_tables);

}  // namespace piggy::compress::armz
