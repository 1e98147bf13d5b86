#include "link/layout/maker.h"

#include <algorithm>
#include <utility>

namespace piggy::link {

Placement changed(Placement placement, Changes changes, const Inputs& inputs) {
  for (auto& [index, section] : std::exchange(changes.reordered, {}))
    placement.sections[index] = std::move(section);
  for (const auto& [index, size] : changes.stored_sizes)
    placement.sections[index].stored_size = size;
  for (const Changes::Insertion& insertion : changes.insertions) {
    PlacedSection& output = placement.sections[insertion.placed];
    output.for_each_list([&](InputList& list) {
      const auto found = std::ranges::find(list.sections, insertion.neighbour);
      if (found == list.sections.end()) return;
      list.sections.insert(found + (insertion.is_after ? 1 : 0), insertion.section);
    });
    output.alignment = std::max(output.alignment, inputs.sections[insertion.section].alignment);
  }
  return placement;
}

ByteView Made::content_of(const Inputs& inputs, SectionId id) const {
  const InputSection& section = inputs.sections[id];
  // Only a section without relocation records can be one that the linker makes.
  const auto found = section.records.empty() ? contents.find(id) : contents.end();
  return found != contents.end() ? ByteView(found->second) : section.content;
}

}  // namespace piggy::link
