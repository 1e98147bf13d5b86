// Those that make sections in one link.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "link/arm/errata/cortex_a8.h"
#include "link/arm/errata/stm32l4xx.h"
#include "link/arm/exidx.h"
#include "link/arm/moving.h"
#include "link/arm/relocator.h"
#include "link/overlay/overlay.h"

namespace piggy::link {

class Makers {
 public:
  Makers(const arm::Core& core, const Options& options);
  Makers(const Makers&) = delete;
  Makers& operator=(const Makers&) = delete;

  std::vector<Maker*> in_order();

  // Asks `some` in turn, and returns the changes of the first whose sections do not fit.
  Changes resize(std::span<Maker* const> some, const Addresses& addresses,
                 const Placement& placement, Diagnostics& diagnostics) const;
  Made write(std::span<Maker* const> some, const Addresses& addresses,
             const Placement& placement) const;

  arm::Relocator relocator(const Addresses& addresses) const {
    return {addresses, core_, got, veneers, options_};
  }

  std::vector<FixedSection> fixed;
  arm::Got got;
  arm::UnwindIndex index;
  std::optional<arm::MovingTables> moving;
  arm::Veneers veneers;
  std::optional<arm::Stm32l4xxFix> stm32l4xx;
  std::optional<arm::CortexA8Fix> cortex_a8;
  std::unique_ptr<overlay::Overlays> overlays;

 private:
  std::vector<Bytes> render(std::span<const OutputId> sections, const Addresses& addresses,
                            const Made& made) const;

  arm::Core core_;
  arm::Options options_;
  bool is_partial_;
};

}  // namespace piggy::link
