#include "link/arm/branch_sites.h"

#include "link/input/batches.h"

namespace piggy::link::arm {

std::vector<BranchSite> find_unusual_branches(const Addresses& addresses, const Core& core,
                                              unsigned threads) {
  const Inputs& inputs = addresses.inputs();
  return for_each_section<BranchSite>(
      inputs, threads,
      [](const InputSection& each) {
        return each.is_allocated() && (each.is_code() || !each.records.empty());
      },
      [&](SectionId id, std::vector<BranchSite>& sites) {
        const uint8_t* code = inputs.sections[id].content.data();
        const uint32_t start = addresses.of_section(id);
        for (const Relocation relocation : addresses.relocations_of(id)) {
          if (!is_branch(relocation.type)) continue;
          const Target target = addresses.of(relocation.symbol);
          if (target.status == Target::Status::gone) continue;
          Branch branch(relocation, code + relocation.offset, start + relocation.offset, core);
          branch.aim_at(target);
          if (!branch.vanishes() && !(target.is_function() && branch.is_direct())) {
            sites.push_back({id, relocation.symbol, target, branch});
          }
        }
      });
}

}  // namespace piggy::link::arm
