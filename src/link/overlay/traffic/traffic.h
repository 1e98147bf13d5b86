// How often the overlays of a program are loaded, as its profiles predict it.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "link/overlay/traffic/profile.h"

namespace piggy::link::overlay {

// What the manager takes on a Cortex-M3 for a call or a return that finds its overlay loaded, and
// beyond the copy for one that does not.
constexpr uint32_t kInstructionsToCross = 12, kInstructionsToMiss = 190;

// Of the runs of the user's profiles together.
struct Traffic {
  bool is_profiled = false;
  uint64_t instructions = 0;         // that they take without overlays, roughly
  std::vector<uint64_t> loads = {};  // by overlay
  // How often the second overlay was loaded again because the first had evicted it.
  std::map<std::pair<MemberId, MemberId>, uint64_t> evictions = {};
};

// Each run starts with nothing loaded.
Traffic replay(std::span<const Run> runs, const Graph& graph, const Members& members);

}  // namespace piggy::link::overlay
