#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "link/layout/check/checks.h"

namespace piggy::link {
namespace {

constexpr size_t kLargestShown = 5;

// A section's claim on a region, where it runs or where it is loaded.
struct Claim {
  const OutputSection* section;
  uint64_t start;
  uint64_t size;

  uint64_t end() const { return start + size; }
};

uint64_t end_of(const Region& region) {
  return region.origin + std::min(region.length, UINT64_MAX - region.origin);
}

// The declared memory, with regions that touch or overlap joined.
class Memory {
 public:
  explicit Memory(const std::vector<Region>& regions) {
    std::vector<uint32_t> order(regions.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](uint32_t index) { return regions[index].origin; });
    for (const uint32_t index : order) {
      const Stretch next{regions[index].origin, end_of(regions[index]), index};
      if (stretches_.empty() || next.start > stretches_.back().end) {
        stretches_.push_back(next);
      } else if (next.end > stretches_.back().end) {
        stretches_.back() = {stretches_.back().start, next.end, index};
      }
    }
  }

  // The region at the end of the memory that holds `address`.
  uint32_t last_region_from(uint64_t address) const {
    const auto found = std::ranges::upper_bound(stretches_, address, {}, &Stretch::end);
    return found != stretches_.end() && found->start <= address ? found->last_region : kNone;
  }

 private:
  struct Stretch {
    uint64_t start;
    uint64_t end;
    uint32_t last_region;
  };

  std::vector<Stretch> stretches_;
};

// AT(address) names no region, so GNU ld lets such an image run off the end of one. Here it counts
// towards the region that it starts in, or that the image before it ran out of.
void claim_for_load_addresses(const Layout& layout, std::vector<std::vector<Claim>>& claims) {
  const Memory memory(layout.regions);
  uint32_t last_region = kNone;
  uint64_t last_end = 0;
  for (const OutputSection* section : load_images(layout)) {
    uint32_t region = memory.last_region_from(section->load_address);
    if (region == kNone && section->load_address <= align_up(last_end, section->alignment)) {
      region = last_region;
    }
    last_region = region;
    last_end = uint64_t{section->load_address} + section->stored_size;
    if (region != kNone && section->load_region == kNone &&
        section->load_address != section->address && last_end > layout.regions[region].origin) {
      const uint64_t start =
          std::max<uint64_t>(section->load_address, layout.regions[region].origin);
      claims[region].push_back({section, start, last_end - start});
    }
  }
}

std::vector<std::vector<Claim>> claims_by_region(const Layout& layout, const Placement& placement) {
  std::vector<std::vector<Claim>> claims(layout.regions.size());
  for (const OutputSection& section : layout.sections) {
    // A (COPY) section is not in memory, but scripts use one to check that a stack fits.
    const bool takes_room =
        section.takes_memory() || (placement.sections[section.placed].traits & trait::kLoaded);
    if (section.region != kNone && takes_room) {
      claims[section.region].push_back({&section, section.address, section.size});
    }
    if (section.load_region != kNone && section.load_region != section.region &&
        section.is_loaded()) {
      claims[section.load_region].push_back({&section, section.load_address, section.stored_size});
    }
  }
  claim_for_load_addresses(layout, claims);
  return claims;
}

// A section that no region's attributes draw in goes at dot, wherever that is.
void check_strays(const Layout& layout, const Placement& placement, Diagnostics& diagnostics) {
  if (layout.regions.empty()) return;
  const Memory memory(layout.regions);
  for (const OutputSection& section : layout.sections) {
    const PlacedSection& placed = placement.sections[section.placed];
    if (section.region != kNone || placed.has_address() || !section.takes_memory()) continue;
    const uint32_t region = memory.last_region_from(section.address);
    if (region != kNone &&
        uint64_t{section.address} + section.size <= end_of(layout.regions[region])) {
      continue;
    }
    diagnostics.add(script::diagnose(
        Severity::warning, placed.location(),
        fmt::format(
            "no memory region is given for the section {}, and none holds {:#010x} to {:#010x}",
            section.name, section.address, section.address + section.size - 1),
        placed.statement ? "write >REGION after its closing brace"
                         : fmt::format("add *({}) to an output section", section.name)));
  }
}

void list_largest(const std::vector<Claim>& claims, const Inputs& inputs,
                  std::vector<std::string>& lines) {
  std::vector<std::pair<uint64_t, SectionId>> by_size;
  for (const Claim& claim : claims) {
    for (const SectionId id : claim.section->inputs) {
      if (inputs.sections[id].size > 0) by_size.emplace_back(inputs.sections[id].size, id);
    }
  }
  std::stable_sort(by_size.begin(), by_size.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  by_size.resize(std::min(by_size.size(), kLargestShown));
  if (!by_size.empty()) lines.emplace_back("the largest inputs:");
  for (const auto& [size, id] : by_size) {
    lines.push_back(fmt::format("{:>11}  {}", with_commas(size), describe(inputs, id)));
  }
}

Diagnostic overflow(const Region& region, uint64_t end, std::vector<Claim> claims,
                    const Inputs& inputs) {
  const uint64_t over = end - end_of(region);
  Diagnostic diagnostic{Severity::error,
                        fmt::format("region {} overflowed by {} byte{}: it has {} and needs {}",
                                    region.name(), with_commas(over), over == 1 ? "" : "s",
                                    with_commas(region.length), with_commas(end - region.origin))};
  std::stable_sort(claims.begin(), claims.end(),
                   [](const Claim& a, const Claim& b) { return a.size > b.size; });
  for (size_t i = 0; i < std::min(claims.size(), kLargestShown); ++i) {
    const Claim& claim = claims[i];
    if (claim.size == 0) break;
    diagnostic.details.push_back(describe_range(*claim.section, claim.start, claim.size) +
                                 (claim.start == claim.section->address ? "" : " (load image)"));
  }
  list_largest(claims, inputs, diagnostic.details);
  diagnostic.help = "-Map FILE lists everything, and --why-live SYMBOL says what keeps a piece";
  return diagnostic;
}

}  // namespace

void check_regions(const Layout& layout, const Placement& placement, const Inputs& inputs,
                   Diagnostics& diagnostics) {
  check_strays(layout, placement, diagnostics);
  std::vector<std::vector<Claim>> claims = claims_by_region(layout, placement);
  for (size_t index = 0; index < claims.size(); ++index) {
    const Region& region = layout.regions[index];
    uint64_t end = 0;
    for (const Claim& claim : claims[index]) {
      const PlacedSection& placed = placement.sections[claim.section->placed];
      const bool is_astray = claim.start < region.origin || claim.start > end_of(region);
      if (!is_astray || !placed.has_address() || claim.start != claim.section->address) {
        end = std::max(end, claim.end());
        continue;
      }
      // An empty one does no harm, and often only carries a symbol.
      if (claim.size == 0) continue;
      diagnostics.add(script::diagnose(
          Severity::error, placed.location(),
          fmt::format("{} is at {:#010x}, outside its region {} ({:#010x} to {:#010x})",
                      placed.name, claim.start, region.name(), region.origin, end_of(region) - 1)));
    }
    if (end > end_of(region)) diagnostics.add(overflow(region, end, claims[index], inputs));
  }
}

}  // namespace piggy::link
