#include "link/overlay/split/arrange.h"

#include <fmt/core.h>

#include <algorithm>

#include "link/layout/check/checks.h"
#include "link/layout/place/draft.h"
#include "link/overlay/analysis/load_addresses.h"

namespace piggy::link::overlay {
namespace {

using script::Expression;
using script::Operation;

// One loop may copy both, or the script may work out the second's address from the first's end.
bool are_inseparable(const Subject& subject, const OutputSection& first,
                     const OutputSection& second) {
  const PlacedSection& placed = subject.placement.sections[second.placed];
  if (!second.takes_memory() || placed.overlay != nullptr) return false;
  if (const Expression* address = placed.written_address()) {
    bool names_first = false;
    script::for_each_node(*address, [&](const Expression& node) {
      names_first |= node.operation == Operation::size_of && node.name == first.name;
    });
    if (names_first) return true;
  }
  return second.is_loaded() && second.region == first.region &&
         second.address - second.load_address == first.address - first.load_address &&
         is_copied_by_program(subject.section, subject.addresses, subject.placement) &&
         !is_copied_by_program(second, subject.addresses, subject.placement);
}

const OutputSection& section_before_windows(const Subject& subject) {
  const OutputSection* last = &subject.section;
  while (last != &subject.layout().sections.back() && are_inseparable(subject, last[0], last[1]))
    ++last;
  return *last;
}

// Without AT>REGION, the images go after it and after whatever the script has stored right behind
// it.
Expression address_for_images(const Subject& subject, const OutputSection& before_windows) {
  constexpr uint32_t kLargestGap = 4096;
  const OutputSection* last = &subject.section;
  for (const OutputSection* next : load_images(subject.layout())) {
    if (next->load_address <= last->load_address) continue;
    const PlacedSection& placed = subject.placement.sections[next->placed];
    const bool is_fixed =
        placed.written_load_address() != nullptr || placed.has_address() || next <= &before_windows;
    if ((last == &subject.section && !is_fixed) ||
        next->load_address - (last->load_address + last->stored_size) > kLargestGap) {
      break;
    }
    last = next;
  }
  const Expression end{.operation = Operation::add,
                       .operands = {{.operation = Operation::loadaddr, .name = last->name},
                                    {.operation = Operation::size_of, .name = last->name}}};
  return {.operation = Operation::align, .operands = {end, {.number = 4}}};
}

Expression aligned_dot(script::Location location) {
  return {.operation = Operation::align_dot,
          .location = location,
          .operands = {{.location = location, .number = 4}}};
}

// Whole words are copied fastest.
script::OutputSection member_named(std::string name, script::Location location) {
  return {.location = location,
          .name = std::move(name),
          .alignment = Expression{.location = location, .number = 4},
          .commands = {script::Assignment{location, ".", aligned_dot(location)}}};
}

void move_to_entry(const Subject& subject, const std::vector<SectionId>& leaving,
                   Placement& placement) {
  PlacedSection& home = placement.sections[subject.entry_output().placed];
  home.for_each_list([&](InputList& list) {
    if (std::ranges::count(list.sections, subject.entry_section()) == 0) return;
    list.sections.insert(list.sections.end(), leaving.begin(), leaving.end());
  });
  for (const SectionId id : leaving) {
    home.alignment = std::max(home.alignment, subject.inputs().sections[id].alignment);
  }
}

}  // namespace

Split arrange(const Subject& subject, const Pieces& pieces, const Partition& partition,
              const std::vector<SectionId>& leaving) {
  Split split{subject.placement};
  Placement& placement = split.placement;
  std::map<uint32_t, std::vector<SectionId>> inputs_of;  // by overlay
  placement.sections[subject.section.placed].for_each_list([&](InputList& list) {
    std::erase_if(list.sections, [&](SectionId id) {
      if (pieces.of(id) == kNone) return std::ranges::binary_search(leaving, id);
      const uint32_t overlay = partition.overlay_of[pieces.of(id)];
      if (overlay != kNone) inputs_of[overlay].push_back(id);
      return overlay != kNone;
    });
  });
  if (!leaving.empty()) move_to_entry(subject, leaving, placement);

  const PlacedSection& own = subject.placement.sections[subject.section.placed];
  const OutputSection& before = section_before_windows(subject);
  std::vector<PlacedStatement> statements;
  for (const std::vector<uint32_t>& overlays : partition.windows) {
    script::Overlay& window = split.windows.emplace_back(script::Overlay{own.location()});
    window.input_alignment = own.statement->input_alignment;
    if (own.load_region == kNone && split.windows.size() == 1) {
      window.load_address = address_for_images(subject, before);
    }
    if (subject.section.region >= kOutsideRegions) window.address = aligned_dot(own.location());
    for (size_t i = 0; i < overlays.size(); ++i) {
      window.members.push_back(member_named(
          fmt::format("{}.{}_{}", own.name, split.windows.size(), i + 1), own.location()));
    }
    for (size_t i = 0; i < overlays.size(); ++i) {
      const script::OutputSection& member = window.members[i];
      PlacedSection placed{.name = member.name,
                           .statement = &member,
                           .overlay = &window,
                           .region = subject.section.region,
                           .load_region = own.load_region};
      bring_into_being(placed);
      for (const SectionId id : inputs_of[overlays[i]])
        absorb(placed, subject.inputs().sections[id], false);
      placed.commands = {InputList{nullptr, std::move(inputs_of[overlays[i]])},
                         &std::get<script::Assignment>(member.commands.front())};
      statements.emplace_back(static_cast<uint32_t>(placement.sections.size()));
      placement.sections.push_back(std::move(placed));
    }
  }
  const auto place = std::ranges::find(placement.statements, PlacedStatement(before.placed));
  placement.statements.insert(place + 1, statements.begin(), statements.end());
  return split;
}

}  // namespace piggy::link::overlay
