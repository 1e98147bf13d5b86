// Models of a core, each a set of caches and a price in cycles for each thing that happens.
// tools/cachemeter applies them to a real run, and the time model to an estimate of one.
//
// Every figure is an assumption in the region of the core that it is named after. No model knows a
// preload, a TLB, an instruction cache, or which instructions wait for each other.
#pragma once

#include <string_view>

namespace piggy::boot {

// What a program executes, which is the same on every core.
struct Execution {
  double instructions = 0;
  double accesses = 0;  // loads and stores, one for each register
  double taken_branches = 0;
  double mispredictions = 0;
};

// What its accesses cost beyond the first cache, in lines.
struct Misses {
  double l2_hits = 0;
  double streamed_lines = 0;   // from RAM, in an order that a prefetcher follows
  double scattered_lines = 0;  // from RAM, otherwise
  double written_lines = 0;    // to RAM
};

// Sizes and ways are powers of two.
struct CacheGeometry {
  unsigned line_bytes;
  unsigned l1_kib, l1_ways;
  unsigned l2_kib, l2_ways;  // 0: there is none
  unsigned streams;          // that the prefetcher follows
  bool allocates_on_write;
};

struct Cycles {
  double busy = 0;     // the part that follows the core's clock
  double waiting = 0;  // for RAM

  constexpr double total() const { return busy + waiting; }
};

struct CycleModel {
  std::string_view name;
  CacheGeometry caches;
  Execution execution_prices;
  Misses miss_prices;

  constexpr Cycles cycles(const Execution& run, const Misses& misses) const {
    return {run.instructions * execution_prices.instructions +
                run.accesses * execution_prices.accesses +
                run.taken_branches * execution_prices.taken_branches +
                run.mispredictions * execution_prices.mispredictions +
                misses.l2_hits * miss_prices.l2_hits,
            misses.streamed_lines * miss_prices.streamed_lines +
                misses.scattered_lines * miss_prices.scattered_lines +
                misses.written_lines * miss_prices.written_lines};
  }
};

// The benchmark's targets are set in this model's cycles, so it must not change.
inline constexpr CycleModel kA7Like = {
    "a7",
    {64, 32, 4, 256, 8, 8, true},
    {.instructions = 1, .mispredictions = 8},
    {.l2_hits = 10, .streamed_lines = 32, .scattered_lines = 110, .written_lines = 32}};

// It has no predictor, so each taken branch refills the pipeline. The price of an access stands for
// the wait for a load and for each further register of an LDM. RAM runs at half of a slow clock.
inline constexpr CycleModel kArm926Like = {"arm926",
                                           {32, 16, 4, 0, 0, 0, false},
                                           {.instructions = 1, .accesses = 1, .taken_branches = 2},
                                           {.scattered_lines = 40, .written_lines = 24}};

// It issues two instructions at once about half of the time, and RAM is further from its clock.
inline constexpr CycleModel kA53Like = {
    "a53",
    {64, 32, 4, 512, 16, 8, true},
    {.instructions = 0.75, .mispredictions = 8},
    {.l2_hits = 14, .streamed_lines = 32, .scattered_lines = 150, .written_lines = 32}};

// Its L2 cache is a separate controller, which is off until Linux runs.
inline constexpr CycleModel kA9Like = {
    "a9", {32, 32, 4, 0, 0, 0, true}, kA7Like.execution_prices, kA7Like.miss_prices};

inline constexpr const CycleModel* kCycleModels[] = {&kA7Like, &kArm926Like, &kA53Like, &kA9Like};

}  // namespace piggy::boot
