#include "link/overlay/traffic/traffic.h"

#include <unordered_map>

namespace piggy::link::overlay {

Traffic replay(std::span<const Run> runs, const Graph& graph, const Members& members) {
  const size_t count = members.overlays.size();
  Traffic traffic{.is_profiled = !runs.empty(), .loads = std::vector<uint64_t>(count)};
  std::unordered_map<uint64_t, uint64_t> evictions;
  for (const Run& run : runs) {
    traffic.instructions += run.instructions;
    std::vector<uint8_t> is_loaded(count);
    std::vector<MemberId> evictor(count, kNone);
    std::map<uint64_t, MemberId> loaded;  // by where they end
    for (const FunctionId step : run.steps) {
      const MemberId id = graph.functions[step].member;
      if (id == kNone || is_loaded[id] != 0) continue;
      const Range range = members.overlays[id].range;
      for (auto each = loaded.upper_bound(range.start);
           each != loaded.end() && members.are_rivals(id, each->second);
           each = loaded.erase(each)) {
        is_loaded[each->second] = 0;
        evictor[each->second] = id;
      }
      loaded.emplace(range.end(), id);
      is_loaded[id] = 1;
      ++traffic.loads[id];
      if (evictor[id] != kNone) ++evictions[uint64_t{evictor[id]} << 32 | id];
    }
  }
  for (const auto& [pair, times] : evictions) traffic.evictions[{pair >> 32, pair}] = times;
  return traffic;
}

}  // namespace piggy::link::overlay
