// Writes the veneers and the stubs, once their addresses are known.
#pragma once

#include "link/layout/maker.h"
#include "link/overlay/calls/routing.h"

namespace piggy::link::overlay {

// As it is before any address is known.
Bytes blank_code(const Veneer& veneer, arm::Cortex cortex);

// Of the table abi::PointerCalls, in the section.
uint32_t pointer_calls_offset(const Veneers& veneers);
uint32_t pointer_calls_size(const Veneers& veneers);

class VeneerSection : public Maker {
 public:
  VeneerSection(const Veneers& veneers, const Runtime& runtime)
      : veneers_(veneers), runtime_(runtime) {}

  void write(const View& view, Made& made) const override;

 private:
  void write_piece(const Veneer& veneer, const Addresses& addresses, Made& made) const;
  void write_looked_up(const Addresses& addresses, Made& made) const;

  const Veneers& veneers_;
  const Runtime& runtime_;
};

}  // namespace piggy::link::overlay
