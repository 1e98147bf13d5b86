// Applies the relocations of input sections, once every address is known.
#pragma once

#include <vector>

#include "link/arm/got.h"
#include "link/arm/veneers.h"
#include "link/layout/addresses.h"

namespace piggy::link::arm {

class Relocator {
 public:
  Relocator(const Addresses& addresses, const Core& core, const Got& got, const Veneers& veneers,
            const Options& options);

  // `copy` holds the section's content. It may be called from several threads.
  void relocate(SectionId id, uint8_t* copy, std::vector<Diagnostic>& errors) const;

  // The same for a partial link: it only adds to the addends what joining the sections has moved.
  void carry(SectionId id, uint8_t* copy, std::vector<Diagnostic>& errors) const;

  uint32_t static_base() const { return static_base_; }

 private:
  struct Site;

  void apply(const Site& site) const;
  void apply_branch(const Site& site, const Target& target) const;
  void refer_to_gone(const Site& site, const Target& target) const;
  uint32_t evaluate(const Site& site, Formula formula, const Target& target) const;
  void fail(const Site& site, const std::string& problem, std::string help,
            std::vector<std::string> details = {}) const;

  const Addresses& addresses_;
  const Core& core_;
  const Got& got_;
  const Veneers& veneers_;
  const Options& options_;
  uint32_t static_base_ = 0;
};

}  // namespace piggy::link::arm
