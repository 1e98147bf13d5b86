// Works round an erratum: a 32-bit Thumb instruction gives way to a branch to a stub, which does
// its work in a way that is safe. No code moves but what follows the stub's pool.
#pragma once

#include <map>

#include "link/arm/pools.h"

namespace piggy::link::arm {

constexpr uint32_t kThumbWideBranch = 0xf0009000;

class Detours {
 public:
  using Site = std::pair<SectionId, uint32_t>;

  explicit Detours(int erratum) : erratum_(erratum) {}

  void locate(const Addresses& addresses) { pools_.locate(addresses); }
  // Takes room for a stub, somewhere after the site.
  void add(const Addresses& addresses, Site site, uint32_t size, Changes& changes);
  void add_sizes(Changes& changes) const { pools_.add_sizes(changes); }

  const std::map<Site, Pools::Place>& all() const { return places_; }
  uint32_t stub_of(Site site) const { return pools_.address_of(places_.at(site)); }
  // `branch` is a B.W, BL or BLX, whatever its offset.
  void write(const Addresses& addresses, Site site, uint32_t branch, const VeneerCode& stub,
             Made& made) const;

 private:
  int erratum_;
  Pools pools_;
  std::map<Site, Pools::Place> places_;
};

}  // namespace piggy::link::arm
