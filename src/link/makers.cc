#include "link/makers.h"

#include "link/output/renderer.h"

namespace piggy::link {

Makers::Makers(const arm::Core& core, const Options& options)
    : got(options.arm),
      index(options.arm, options.relocatable),
      veneers(core, options.arm, options.threads),
      core_(core),
      options_(options.arm),
      is_partial_(options.relocatable) {
  if (options.position_independent) moving.emplace(got, options.arm);
  if (options.arm.fix_stm32l4xx != arm::LoadFix::none) stm32l4xx.emplace(options.arm.fix_stm32l4xx);
  if (options.arm.fix_cortex_a8.value_or(core.may_be_cortex_a8)) {
    cortex_a8.emplace([this](const Addresses& addresses) { return relocator(addresses); });
  }
}

// Veneers need the code in its final order, the Cortex-A8's erratum depends on where branches lead,
// and a packed image needs all of those.
std::vector<Maker*> Makers::in_order() {
  std::vector<Maker*> all;
  all.reserve(fixed.size());
  for (FixedSection& section : fixed) all.push_back(&section);
  all.insert(all.end(), {&got, &index});
  if (is_partial_) return all;
  if (moving) all.push_back(&*moving);
  if (stm32l4xx) all.push_back(&*stm32l4xx);
  all.push_back(&veneers);
  if (cortex_a8) all.push_back(&*cortex_a8);
  if (overlays) {
    for (Maker* maker : overlays->makers()) all.push_back(maker);
  }
  return all;
}

// Faults are reported once, when the file is written.
std::vector<Bytes> Makers::render(std::span<const OutputId> sections, const Addresses& addresses,
                                  const Made& made) const {
  const arm::Relocator applier = relocator(addresses);
  const Renderer renderer(addresses, made, applier);
  std::vector<Bytes> images;
  std::vector<Diagnostic> faults;
  for (const OutputId id : sections) {
    images.push_back(renderer.render(addresses.layout().sections[id], faults));
  }
  return images;
}

Changes Makers::resize(std::span<Maker* const> some, const Addresses& addresses,
                       const Placement& placement, Diagnostics& diagnostics) const {
  for (size_t turn = 0; turn < some.size(); ++turn) {
    Maker::View view{addresses, placement};
    const std::vector<OutputId> wanted = some[turn]->reads(Maker::Step::resize, addresses.layout());
    if (!wanted.empty() && !diagnostics.has_errors()) {
      view.images = render(wanted, addresses, write(some.first(turn), addresses, placement));
    }
    if (Changes changes = some[turn]->resize(view, diagnostics); !changes.empty()) return changes;
  }
  return {};
}

Made Makers::write(std::span<Maker* const> some, const Addresses& addresses,
                   const Placement& placement) const {
  Made made;
  for (const Maker* maker : some) {
    const std::vector<OutputId> wanted = maker->reads(Maker::Step::write, addresses.layout());
    maker->write({addresses, placement, render(wanted, addresses, made)}, made);
  }
  return made;
}

}  // namespace piggy::link
