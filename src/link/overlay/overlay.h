// Overlays that manage themselves, in a link that has the manager (runtime.h). Once they are
// planned, they are three more makers of sections.
#pragma once

#include <array>

#include "link/overlay/calls/veneer_section.h"
#include "link/overlay/plan.h"
#include "link/overlay/summary.h"

namespace piggy::link::overlay {

class Overlays {
 public:
  explicit Overlays(Plan plan) : plan_(std::move(plan)) {}
  Overlays(const Overlays&) = delete;
  Overlays& operator=(const Overlays&) = delete;

  std::array<Maker*, 3> makers() { return {&packer_, &veneers_, &table_}; }

  // The rest is for the settled layout.
  void check(const Addresses& addresses, const Placement& placement,
             Diagnostics& diagnostics) const;
  Summary summarize(const Addresses& addresses) const;
  // That of the file has more sections than that of the program.
  Layout layout_of_file(const Addresses& addresses) const;

 private:
  const Plan plan_;
  Packer packer_{plan_.options, plan_.members, plan_.runtime, plan_.traffic};
  VeneerSection veneers_{plan_.veneers, plan_.runtime};
  TableSection table_{plan_.members, plan_.parts, plan_.runtime, packer_};
};

// For a link without the manager.
Summary summarize(const Layout& layout);

}  // namespace piggy::link::overlay
