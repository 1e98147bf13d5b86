#include "link/map/region_use.h"

#include <algorithm>

namespace piggy::link {

const Region* region_of(uint32_t address, uint32_t declared, const Layout& layout) {
  if (declared != kNone) return &layout.regions[declared];
  const auto found = std::ranges::find_if(
      layout.regions, [&](const Region& each) { return address - each.origin < each.length; });
  return found != layout.regions.end() ? &*found : nullptr;
}

std::vector<RegionUse> region_use(const Layout& layout) {
  std::vector<RegionUse> uses;
  uses.reserve(layout.regions.size());
  for (const Region& region : layout.regions) uses.push_back({&region, region.used});
  for (const OutputSection& section : layout.sections) {
    if (!section.is_loaded() || section.load_address == section.address) continue;
    const Region* region = region_of(section.load_address, section.load_region, layout);
    if (region == nullptr || section.load_address < region->origin) continue;
    RegionUse& use = uses[region - layout.regions.data()];
    use.used = std::max(use.used, section.load_address - region->origin + section.stored_size);
    use.images += section.stored_size;
  }
  return uses;
}

}  // namespace piggy::link
