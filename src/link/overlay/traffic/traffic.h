// How often the overlays of a program are loaded, as far as the linker can foresee it.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "link/overlay/traffic/profile.h"

namespace piggy::link::overlay {

// What the manager takes on a Cortex-M3 for a call or a return that finds its overlay loaded, and
// beyond the copy for one that does not.
constexpr uint32_t kInstructionsToCross = 12, kInstructionsToMiss = 190;

// Of one run of the program. All is empty without automatic calls.
struct Traffic {
  // The run is that of the user's profile. Otherwise it is made up from the call graph, and only
  // tells which overlays are likely to be busier than others.
  bool is_profiled = false;
  uint64_t instructions = 0;         // that the run takes without overlays, roughly
  std::vector<uint64_t> loads = {};  // by overlay
  // How often the second overlay was loaded again because the first had evicted it.
  std::map<std::pair<MemberId, MemberId>, uint64_t> evictions = {};
};

// Each run starts with nothing loaded.
Traffic replay(std::span<const Run> runs, const Graph& graph, const Members& members);

}  // namespace piggy::link::overlay
