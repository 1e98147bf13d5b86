#include "link/overlay/members.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace piggy::link::overlay {
namespace {

bool overlap(const OutputSection& a, const OutputSection& b) {
  return a.address - b.address < b.size || b.address - a.address < a.size;
}

void mark(Members& members, const std::vector<std::string>& names, bool Member::*flag,
          std::string_view option, Diagnostics& diagnostics) {
  for (const std::string& name : names) {
    if (const MemberId id = members.find(name); id != kNone) {
      members.overlays[id].*flag = true;
    } else {
      diagnostics.add({.message = fmt::format("{} {}: there is no such overlay", option, name),
                       .help = members.list()});
    }
  }
}

}  // namespace

const OutputSection& Member::in(const Layout& layout) const {
  return *std::ranges::find(layout.sections, placed, &OutputSection::placed);
}

MemberId Members::find(std::string_view name) const {
  auto found = std::ranges::find(overlays, name, &Member::name);
  if (found == overlays.end()) {
    found = std::ranges::find_if(
        overlays, [&](const Member& each) { return symbol_part(each.name) == name; });
  }
  return found == overlays.end() ? kNone : found - overlays.begin();
}

std::string Members::list() const {
  constexpr size_t kMost = 12;
  if (overlays.empty()) return "the script has no OVERLAY with anything in it";
  std::string text = "the overlays with anything in them are " + overlays[0].name;
  for (size_t i = 1; i < std::min(overlays.size(), kMost); ++i) text += ", " + overlays[i].name;
  return overlays.size() > kMost ? text + ", ..." : text;
}

Members find_members(const Layout& layout, Placement& placement, const Inputs& inputs,
                     SectionId manager, const Options& options, Diagnostics& diagnostics) {
  std::vector<bool> in_window(layout.sections.size());
  for (const Window& window : layout.windows) {
    // Resident code that has grown into a window is the layout's to report.
    for (const OutputId id : window.members) {
      const OutputSection& section = layout.sections[id];
      in_window[id] = section.load_address != section.address || !section.has_content() ||
                      std::ranges::count(window.members, section.address, [&](OutputId each) {
                        return layout.sections[each].address;
                      }) > 1;
    }
  }

  Members members{.by_section = std::vector<MemberId>(inputs.sections.size(), kNone)};
  std::vector<const OutputSection*> outputs;
  for (OutputId id = 0; id < layout.sections.size(); ++id) {
    const OutputSection& section = layout.sections[id];
    if (!section.takes_memory() || section.placed == kNone) continue;
    PlacedSection& placed = placement.sections[section.placed];
    const bool moves = section.has_content() && section.load_address != section.address;
    const Member member{
        .name = section.name, .placed = section.placed, .is_buffer = !section.has_content()};
    if (in_window[id] || (placed.overlay != nullptr && (moves || member.is_buffer))) {
      placed.for_each_list([&](const InputList& list) {
        for (const SectionId input : list.sections) {
          members.by_section[input] = members.overlays.size();
        }
      });
      members.overlays.push_back(member);
      outputs.push_back(&section);
    } else if (moves && layout.inputs[manager].output != id) {
      members.data.push_back(member);
    }
  }

  for (MemberId a = 0; a < outputs.size(); ++a) {
    for (MemberId b = 0; b < outputs.size(); ++b) {
      if (a != b && overlap(*outputs[a], *outputs[b])) members.overlays[a].rivals.push_back(b);
    }
  }
  mark(members, options.pinned, &Member::pinned, "--overlay-pin", diagnostics);
  mark(members, options.wiped, &Member::wiped_after_use, "--overlay-wipe", diagnostics);
  return members;
}

std::string symbol_part(std::string_view section_name) {
  std::string part(section_name);
  std::erase_if(part, [](unsigned char each) { return std::isalnum(each) == 0 && each != '_'; });
  return part;
}

}  // namespace piggy::link::overlay
