// The branches of a program under one layout.
#pragma once

#include <vector>

#include "link/arm/branch.h"
#include "link/input/batches.h"

namespace piggy::link::arm {

struct BranchSite {
  SectionId section;
  SymbolRef symbol;
  Target target;
  Branch branch;  // aimed at the target
};

// Those that go somewhere, and that `wanted(branch, target)` accepts.
template <class Wanted>
std::vector<BranchSite> find_branches(const Addresses& addresses, const Core& core,
                                      unsigned threads, Wanted wanted) {
  const Inputs& inputs = addresses.inputs();
  return for_each_section<BranchSite>(
      inputs, threads,
      [](const InputSection& each) { return each.is_allocated() && !each.records.empty(); },
      [&](SectionId id, std::vector<BranchSite>& sites) {
        const InputSection& section = inputs.sections[id];
        for (const Relocation relocation : addresses.relocations_of(id)) {
          if (!is_branch(relocation.type)) continue;
          const SymbolRef symbol = relocation.symbol;
          const Target target = addresses.of(symbol);
          if (target.status == Target::Status::gone) continue;
          Branch branch(relocation, section.content.data() + relocation.offset,
                        addresses.of_section(id) + relocation.offset, core);
          branch.aim_at(target);
          if (!branch.vanishes() && wanted(branch, target)) {
            sites.push_back({id, symbol, target, branch});
          }
        }
      });
}

}  // namespace piggy::link::arm
