#include "link/layout/link_order.h"

#include <algorithm>
#include <tuple>

namespace piggy::link {
namespace {

using Key = std::tuple<bool, uint32_t, uint32_t, uint32_t>;

// An empty section comes before its neighbour at the same address.
Key key_of(const Layout& layout, const Inputs& inputs, const InputSection& section) {
  if (!section.is_live() || section.linked_to == kNone) return {};
  const auto [output, address] = layout.inputs[section.linked_to];
  const uint32_t size = inputs.sections[section.linked_to].size;
  // GNU ld goes by load address here too, but an unwinder searches by the address that it runs at.
  if (section.type == elf::SectionType::arm_exidx) return {true, address, output, size};
  const OutputSection* holder = output == kNone ? nullptr : &layout.sections[output];
  return {true, address + (holder ? holder->load_address - holder->address : 0), size, address};
}

}  // namespace

bool sort_linked_sections(const Layout& layout, const Inputs& inputs, PlacedSection& output) {
  if (!(output.traits & trait::kContent)) return false;
  const auto key = [&](SectionId id) { return key_of(layout, inputs, inputs.sections[id]); };
  bool any = false;
  output.for_each_list([&](InputList& list) {
    if (std::ranges::all_of(list.sections, [&](SectionId id) { return key(id) == Key{}; })) return;
    any = true;
    // They are nearly always in order already.
    if (!std::ranges::is_sorted(list.sections, {}, key)) {
      std::ranges::stable_sort(list.sections, {}, key);
    }
  });
  return any;
}

bool sort_nested_links(const Layout& layout, const Inputs& inputs, Placement& placement) {
  if (std::ranges::none_of(inputs.sections, [&](const InputSection& each) {
        return each.is_live() && each.linked_to != kNone &&
               inputs.sections[each.linked_to].linked_to != kNone;
      })) {
    return false;
  }
  for (PlacedSection& output : placement.sections) sort_linked_sections(layout, inputs, output);
  return true;
}

}  // namespace piggy::link
