// Veneers carry the branches that cannot reach their destination or change to its state.
//
// They lie in pools, in the caller's own output section, so they are there whenever the caller is:
// in an overlay, or in code that is copied to RAM. A pool follows the last code that its callers
// can reach. Adding one moves other code, so the layout is repeated until no more are needed;
// none is ever removed, which makes that end.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "link/arm/abi/veneer_code.h"
#include "link/arm/branch.h"
#include "link/layout/addresses.h"
#include "link/output/symbol_table_writer.h"

namespace piggy::link::arm {

class Veneers {
 public:
  // Adds what the branches need under this layout. Returns whether the layout must be repeated.
  // `inputs` are those that `addresses` views.
  bool extend(const Addresses& addresses, const Core& core, const Options& options, Inputs& inputs,
              Placement& placement);

  // The address of a veneer that `branch`, in `section`, can reach.
  std::optional<uint32_t> find(const Addresses& addresses, SectionId section, SymbolRef symbol,
                               const Branch& branch) const;

  // Gives the pools their content, once the layout is final, and returns the veneers' symbols.
  std::vector<MadeSymbol> fill(const Addresses& addresses, const Core& core, Inputs& inputs) const;

 private:
  struct Veneer {
    SymbolRef symbol;
    int32_t displacement = 0;
    VeneerShape shape;
    uint32_t pool = 0;
    uint32_t offset = 0;
  };
  struct Pool {
    SectionId section = kNone;
    uint32_t address = 0;  // under the last layout, or a guess if it is new
  };
  // The output section, the destination, and the states on the way in and out.
  using Key = std::tuple<uint32_t, SymbolRef, int32_t, bool, bool>;

  static Key key_of(const Addresses& addresses, SectionId section, SymbolRef symbol,
                    const Branch& branch);
  static uint32_t destination_of(const Veneer& veneer, const Addresses& addresses);
  uint32_t address_of(const Veneer& veneer) const {
    return pools_[veneer.pool].address + veneer.offset;
  }
  bool lengthen(const Addresses& addresses, const Core& core, Inputs& inputs);
  std::optional<uint32_t> pool_for(const Layout& layout, SectionId section, const Branch& branch,
                                   Inputs& inputs, Placement& placement);

  std::vector<Pool> pools_;
  std::unordered_map<uint32_t, std::vector<uint32_t>> pools_by_placed_;
  std::vector<Veneer> veneers_;
  std::multimap<Key, uint32_t> by_key_;
};

}  // namespace piggy::link::arm
