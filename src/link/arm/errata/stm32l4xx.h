// Erratum 629360 of the STM32L4xx: a read of more than eight words in one burst from external
// memory may return wrong data. So each LDM and VLDM that is longer goes through a stub.
#pragma once

#include "link/arm/abi/options.h"
#include "link/arm/errata/detours.h"

namespace piggy::link::arm {

class Stm32l4xxFix : public Maker {
 public:
  explicit Stm32l4xxFix(LoadFix mode) : mode_(mode) {}

  Changes resize(const View& view, Diagnostics& diagnostics) override;
  void write(const View& view, Made& made) const override;

 private:
  LoadFix mode_;
  bool has_searched_ = false;
  Detours detours_{629360};
};

}  // namespace piggy::link::arm
