#include "link/overlay/analysis/members.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace piggy::link::overlay {
namespace {

// An option may name an overlay by its section, or as that appears in a symbol. Returns the last.
MemberId mark(Members& members, const std::vector<std::string>& names, bool Member::*flag,
              std::string_view option, Diagnostics& diagnostics) {
  if (names.empty()) return kNone;
  std::unordered_map<std::string, Member*> by_name;
  for (Member& member : members.overlays) by_name.try_emplace(member.name, &member);
  for (Member& member : members.overlays) by_name.try_emplace(symbol_part(member.name), &member);
  MemberId last = kNone;
  for (const std::string& name : names) {
    if (const auto found = by_name.find(name); found != by_name.end()) {
      found->second->*flag = true;
      last = found->second - members.overlays.data();
    } else {
      diagnostics.add({.message = fmt::format("{} {}: there is no such overlay", option, name),
                       .help = members.list()});
    }
  }
  return last;
}

void choose_base(Members& members, const std::string& name, Diagnostics& diagnostics) {
  const MemberId id = mark(members, {name}, &Member::pinned, "--overlay-base", diagnostics);
  if (members.can_be_evicted(id)) {
    diagnostics.add({.message = fmt::format("--overlay-base {}: it could not stay loaded", name),
                     .help = "give it a window of its own, and do not wipe it"});
  } else {
    members.base = id;
  }
}

// Resident code that has grown into a window is the layout's to report.
std::vector<bool> sections_that_take_turns(const Layout& layout) {
  std::vector<bool> takes_turns(layout.sections.size());
  for (const Window& window : layout.windows) {
    std::unordered_map<uint32_t, size_t> starting_at;
    for (const OutputId id : window.members) ++starting_at[layout.sections[id].address];
    for (const OutputId id : window.members) {
      const OutputSection& section = layout.sections[id];
      takes_turns[id] = section.load_address != section.address || !section.has_content() ||
                        starting_at[section.address] > 1;
    }
  }
  return takes_turns;
}

// Flash may show at a second address, as on the STM32F7. What is mapped just as the manager's own
// code is, and cannot be written, is there already.
bool runs_in_place(OutputId id, OutputId manager, const Layout& layout) {
  if (id == manager || manager == kNone) return id == manager;
  const OutputSection& section = layout.sections[id];
  const OutputSection& code = layout.sections[manager];
  if (section.address - section.load_address != code.address - code.load_address) return false;
  const uint8_t attributes =
      section.region != kNone ? layout.regions[section.region].declaration->attributes : 0;
  if (attributes == 0) return (section.flags & elf::kSectionWrite) == 0;
  return (attributes & script::MemoryRegion::kData) == 0;
}

}  // namespace

MemberSections::MemberSections(const Layout& layout) : layout_(layout) {
  for (OutputId id = 0; id < layout.sections.size(); ++id) {
    by_placed_.try_emplace(layout.sections[id].placed, id);
  }
}

std::string Members::list() const {
  constexpr size_t kMost = 12;
  if (overlays.empty()) return "the script has no OVERLAY with anything in it";
  std::string text = "the overlays with anything in them are " + overlays[0].name;
  for (size_t i = 1; i < std::min(overlays.size(), kMost); ++i) text += ", " + overlays[i].name;
  return overlays.size() > kMost ? text + ", ..." : text;
}

Members find_members(const Layout& layout, const Placement& placement, const Inputs& inputs,
                     SectionId manager, const Options& options, Diagnostics& diagnostics) {
  const std::vector<bool> in_window = sections_that_take_turns(layout);
  const std::vector<uint32_t> windows = windows_by_section(layout);
  Members members{.by_section = std::vector<MemberId>(inputs.sections.size(), kNone)};
  for (OutputId id = 0; id < layout.sections.size(); ++id) {
    const OutputSection& section = layout.sections[id];
    if (!section.takes_memory() || section.placed == kNone) continue;
    const PlacedSection& placed = placement.sections[section.placed];
    const bool moves = section.is_stored_elsewhere();
    const Member member{
        .name = section.name,
        .placed = section.placed,
        .range = {section.address, section.size},
        .window = windows[id],
        .is_buffer = !section.has_content(),
        .is_from_split =
            options.split && (section.name + ".").starts_with(options.split->section + ".")};
    const bool is_meant = placed.overlay != nullptr || section.name == options.base;
    if (in_window[id] || (is_meant && (moves || member.is_buffer))) {
      placed.for_each_list([&](const InputList& list) {
        for (const SectionId input : list.sections) {
          members.by_section[input] = members.overlays.size();
        }
      });
      members.overlays.push_back(member);
    } else if (moves && !runs_in_place(id, layout.inputs[manager].output, layout)) {
      members.data.push_back(member);
    }
  }

  mark(members, options.pinned, &Member::pinned, "--overlay-pin", diagnostics);
  mark(members, options.wiped, &Member::wiped_after_use, "--overlay-wipe", diagnostics);
  if (options.base) choose_base(members, *options.base, diagnostics);
  return members;
}

std::vector<uint32_t> windows_by_section(const Layout& layout) {
  std::vector<uint32_t> windows(layout.sections.size(), kNone);
  for (uint32_t window = 0; window < layout.windows.size(); ++window) {
    for (const OutputId id : layout.windows[window].members) windows[id] = window;
  }
  return windows;
}

std::string symbol_part(std::string_view section_name) {
  std::string part(section_name);
  std::erase_if(part, [](unsigned char each) { return std::isalnum(each) == 0 && each != '_'; });
  return part;
}

}  // namespace piggy::link::overlay
