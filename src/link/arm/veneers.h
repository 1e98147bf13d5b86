// Veneers carry the branches that cannot reach their destination or change to its state.
//
// Adding one to its pool moves other code, so the layout is repeated until no more are needed; none
// is ever removed, which makes that end.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "link/arm/abi/options.h"
#include "link/arm/abi/veneer_code.h"
#include "link/arm/branch_sites.h"
#include "link/arm/pools.h"
#include "link/layout/addresses.h"

namespace piggy::link::arm {

class Veneers : public Maker {
 public:
  Veneers(const Core& core, const Options& options, unsigned threads)
      : core_(core), is_position_independent_(options.pic_veneers), threads_(threads) {}

  Changes resize(const View& view, Diagnostics& diagnostics) override;
  void write(const View& view, Made& made) const override;

  // Under the last layout.
  std::span<const BranchSite> unusual_branches() const { return unusual_; }

  // The address of a veneer that `branch`, in `section`, can reach.
  std::optional<uint32_t> find(const Addresses& addresses, SectionId section, SymbolRef symbol,
                               const Branch& branch) const;

 private:
  struct Veneer {
    SymbolRef symbol;
    int32_t displacement = 0;
    VeneerShape shape;
    Pools::Place place;
  };
  // The output section, the destination, and the states on the way in and out.
  using Key = std::tuple<uint32_t, SymbolRef, int32_t, bool, bool>;

  static Key key_of(const Addresses& addresses, SectionId section, SymbolRef symbol,
                    const Branch& branch);
  static uint32_t destination_of(const Veneer& veneer, const Addresses& addresses);
  uint32_t address_of(const Veneer& veneer) const { return pools_.address_of(veneer.place); }
  bool lengthen(const Addresses& addresses);
  bool extend(const Addresses& addresses, Changes& changes);

  Core core_;
  bool is_position_independent_;
  unsigned threads_;
  int restless_rounds_ = 0;
  std::vector<BranchSite> unusual_;
  Pools pools_;
  std::vector<Veneer> veneers_;
  std::multimap<Key, uint32_t> by_key_;
};

}  // namespace piggy::link::arm
