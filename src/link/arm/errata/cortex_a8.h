// Erratum 657417 of the Cortex-A8. A 32-bit Thumb branch can go astray if it lies across a 4 KiB
// boundary, leads into the page that it starts in, and follows a 32-bit instruction that is no
// branch. Such a branch is sent to a stub in a later page, which branches on.
//
// A stub may move another branch onto a boundary. None is ever removed, so the layout settles.
#pragma once

#include <functional>

#include "link/arm/errata/detours.h"
#include "link/arm/relocator.h"

namespace piggy::link::arm {

class CortexA8Fix : public Maker {
 public:
  using MakeRelocator = std::function<Relocator(const Addresses&)>;

  explicit CortexA8Fix(MakeRelocator make_relocator) : make_relocator_(std::move(make_relocator)) {}

  Changes resize(const View& view, Diagnostics& diagnostics) override;
  void write(const View& view, Made& made) const override;

 private:
  MakeRelocator make_relocator_;
  Detours detours_{657417};
};

}  // namespace piggy::link::arm
