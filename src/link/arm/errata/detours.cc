#include "link/arm/errata/detours.h"

#include <fmt/core.h>

#include <optional>

#include "link/arm/abi/instructions.h"

namespace piggy::link::arm {

void Detours::add(const Addresses& addresses, Site site, uint32_t size, Changes& changes) {
  const auto [section, offset] = site;
  const Pools::Caller caller{section, addresses.of_section(section) + offset,
                             reach_of(Field::thumb_branch24), true, true};
  const std::optional<Pools::Place> place = pools_.find(addresses, caller, changes);
  if (!place) {
    throw Error(
        fmt::format("{}: there is no place in reach for the stub that works round erratum {}",
                    describe(addresses.inputs(), section, offset), erratum_),
        "split the section, or compile it with -ffunction-sections");
  }
  places_[site] = pools_.take(place->pool, size);
}

void Detours::write(const Addresses& addresses, Site site, uint32_t branch, const VeneerCode& stub,
                    Made& made) const {
  const uint32_t address = addresses.of_section(site.first) + site.second;
  const bool is_to_arm = stub.mappings.front().kind == 'a';
  uint8_t code[4];
  store_thumb32(code, branch);
  write_field(relocation_type(kThumbJump24), code,
              stub_of(site) - ((address + 4) & (is_to_arm ? ~3U : ~0U)));
  made.replacements[site.first].push_back({site.second, load_thumb32(code)});
  pools_.write(places_.at(site), stub, fmt::format("__erratum_{}_at_{:x}", erratum_, address),
               made);
}

}  // namespace piggy::link::arm
