// Room for code that the linker adds within a branch's reach.
//
// A pool lies in the caller's own output section, so it is there whenever the caller is: in an
// overlay, or in code that is copied to RAM. It follows the last code that its callers can reach.
#pragma once

#include <optional>
#include <unordered_map>

#include "link/arm/abi/veneer_code.h"
#include "link/layout/maker.h"

namespace piggy::link::arm {

// Leaves an eighth of the reach for the code that is still to come.
bool is_well_within(int32_t reach, uint32_t from, uint32_t to);

class Pools {
 public:
  struct Caller {
    SectionId section = kNone;
    uint32_t address = 0;
    int32_t reach = 0;
    bool is_thumb = false;
    bool must_precede = false;  // its pool
  };
  struct Place {
    uint32_t pool = 0;
    uint32_t offset = 0;
  };

  // Call it for each new layout.
  void locate(const Addresses& addresses);
  // The end of a pool, which may be a new one. Nothing if there is no place for one.
  std::optional<Place> find(const Addresses& addresses, const Caller& caller, Changes& changes);
  // Takes room at the end of that pool.
  Place take(uint32_t pool, uint32_t size);
  void empty_all();
  void add_sizes(Changes& changes) const;

  // Under the last layout, or a guess if the pool is new.
  uint32_t address_of(Place place) const { return pools_[place.pool].address + place.offset; }
  void write(Place place, const VeneerCode& code, std::string name, Made& made) const;

 private:
  struct Pool {
    SectionId section = kNone;
    uint32_t address = 0;
    uint32_t size = 0;
  };

  std::vector<Pool> pools_;
  std::unordered_map<uint32_t, std::vector<uint32_t>> by_placed_;
};

// Tells a disassembler which bytes of the code at `offset` are instructions.
void add_mapping_symbols(const VeneerCode& code, SectionId section, uint32_t offset, Made& made);

}  // namespace piggy::link::arm
