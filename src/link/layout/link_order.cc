#include "link/layout/link_order.h"

#include <algorithm>
#include <tuple>

#include "link/arm/abi/sections.h"

namespace piggy::link {
namespace {

using Key = std::tuple<bool, uint32_t, uint32_t, uint32_t>;

// An empty section comes before its neighbour at the same address.
Key key_of(const Layout& layout, const Inputs& inputs, const InputSection& section) {
  if (!section.is_live() || section.linked_to == kNone) return {};
  const auto [output, address] = layout.inputs[section.linked_to];
  const uint32_t size = inputs.sections[section.linked_to].size;
  // GNU ld goes by load address here too, but an unwinder searches by the address that it runs at.
  if (section.type == arm::kIndexType) return {true, address, output, size};
  const OutputSection* holder = output == kNone ? nullptr : &layout.sections[output];
  return {true, address + (holder ? holder->load_address - holder->address : 0), size, address};
}

}  // namespace

Changes sort_linked_sections(const Placement& placement, const Layout& layout,
                             const Inputs& inputs) {
  const auto key = [&](SectionId id) { return key_of(layout, inputs, inputs.sections[id]); };
  const auto is_linked = [&](SectionId id) { return key(id) != Key{}; };
  Changes changes;
  for (uint32_t index = 0; index < placement.sections.size(); ++index) {
    const PlacedSection& output = placement.sections[index];
    if (!(output.traits & trait::kContent) || !output.has_linked_input) continue;
    bool any = false;
    output.for_each_list(
        [&](const InputList& list) { any = any || std::ranges::any_of(list.sections, is_linked); });
    if (!any) continue;
    changes.reordered.emplace_back(index, output).second.for_each_list([&](InputList& list) {
      // They are nearly always in order already.
      if (!std::ranges::is_sorted(list.sections, {}, key)) {
        std::ranges::stable_sort(list.sections, {}, key);
      }
    });
  }
  return changes;
}

bool has_nested_links(const Layout& layout, const Placement& placement, const Inputs& inputs) {
  const auto is_nested = [&](SectionId id) {
    const SectionId described = inputs.sections[id].linked_to;
    return described != kNone && inputs.sections[described].linked_to != kNone;
  };
  // An unwind index describes code.
  return std::ranges::any_of(layout.sections, [&](const OutputSection& output) {
    return placement.sections[output.placed].has_linked_input && output.type != arm::kIndexType &&
           std::ranges::any_of(output.inputs, is_nested);
  });
}

}  // namespace piggy::link
