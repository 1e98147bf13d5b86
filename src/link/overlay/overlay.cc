#include "link/overlay/overlay.h"

#include <algorithm>

#include "link/overlay/debugging.h"
#include "link/overlay/places.h"

namespace piggy::link::overlay {
namespace {

ImageSummary summary_of(const OutputSection& section) {
  return {section.name, section.address, section.size, section.load_address, section.stored_size};
}

// `images` is by overlay.
std::vector<EvictionSummary> rank_evictions(const Plan& plan,
                                            const std::vector<ImageSummary>& images) {
  std::map<std::pair<MemberId, MemberId>, EvictionSummary> by_pair;
  for (const auto& [pair, calls] : plan.evicting_calls) {
    by_pair[pair].calls = calls.count;
    by_pair[pair].example = demangled(calls.caller) + " calls " + demangled(calls.callee);
  }
  for (const auto& [pair, loads] : plan.traffic.evictions) by_pair[pair].loads = loads;
  std::vector<EvictionSummary> ranked;
  for (auto& [pair, each] : by_pair) {
    each.by = images[pair.first].name;
    each.evicted = images[pair.second].name;
    each.instructions = each.loads * images[pair.second].load_time;
    ranked.push_back(std::move(each));
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const EvictionSummary& each) {
    return std::pair(each.instructions, each.calls);
  });
  return ranked;
}

}  // namespace

void Overlays::check(const Addresses& addresses, const Placement& placement,
                     Diagnostics& diagnostics) const {
  check_unpacker_is_there(addresses, placement, diagnostics);
  check_images_survive(plan_.members, addresses.layout(), addresses.inputs(),
                       plan_.options.automatic, diagnostics);
  if (plan_.options.automatic)
    check_windows_stay_apart(plan_.members, addresses.layout(), diagnostics);
}

Layout Overlays::layout_of_file(const Addresses& addresses) const {
  return with_debug_index(packer_.with_streams(addresses.layout()), plan_.members,
                          addresses.inputs(), addresses.symbols());
}

Summary Overlays::summarize(const Addresses& addresses) const {
  const Inputs& inputs = addresses.inputs();
  const MemberSections sections(addresses.layout());
  const auto manager_sections = [&](const Parts& more) {
    return needed_sections(plan_.runtime, more, inputs, addresses.symbols());
  };
  const auto image_of = [&](const Member& member) {
    ImageSummary image = summary_of(sections[member]);
    if (packer_.is_packed(member)) image.codec = name_of(packer_.codec_of(member));
    image.load_time =
        kInstructionsToMiss + instructions_to_load(packer_.codec_of(member), image.size);
    image.pinned = member.pinned;
    image.wiped_after_use = member.wiped_after_use;
    return image;
  };
  std::vector<ImageSummary> images;
  images.reserve(plan_.members.overlays.size());
  for (const Member& member : plan_.members.overlays) images.push_back(image_of(member));
  for (const Veneer& veneer : plan_.veneers.pieces) {
    const bool enters = veneer.kind == arm::Managed::entry && veneer.manager != kEnterOnce;
    if (enters && veneer.member != kNone) ++images[veneer.member].entries;
  }
  Summary summary{.is_profiled = plan_.traffic.is_profiled, .automatic = plan_.options.automatic};
  for (size_t id = 0; summary.is_profiled && id < images.size(); ++id)
    images[id].loads = plan_.traffic.loads[id];
  summary.evictions = rank_evictions(plan_, images);

  std::ranges::stable_sort(images, {}, &ImageSummary::address);
  for (ImageSummary& image : images) {
    if (summary.windows.empty() ||
        image.address - summary.windows.back().address >= summary.windows.back().size) {
      summary.windows.push_back({image.address});
    }
    WindowSummary& window = summary.windows.back();
    window.size = std::max(window.size, image.address - window.address + image.size);
    window.members.push_back(std::move(image));
  }
  for (const Member& member : plan_.members.data) summary.data.push_back(image_of(member));

  std::vector<SectionId> bare = manager_sections({});
  std::vector<SectionId> all = manager_sections(packer_.parts());
  std::ranges::sort(bare);
  std::ranges::sort(all);
  summary.manager_code = size_of(bare, true, inputs);
  summary.decoder_code = size_of(all, true, inputs) - summary.manager_code;
  summary.decoder_ram = size_of(all, false, inputs);
  summary.table = inputs.sections[plan_.runtime.table].size;
  summary.veneers = inputs.sections[plan_.runtime.veneers].size;
  summary.state_ram = inputs.sections[plan_.runtime.state].size;
  return summary;
}

Summary summarize(const Layout& layout) {
  Summary summary;
  for (const Window& window : layout.windows) {
    summary.windows.push_back({window.address, window.size});
    for (const OutputId id : window.members) {
      summary.windows.back().members.push_back(summary_of(layout.sections[id]));
    }
  }
  return summary;
}

}  // namespace piggy::link::overlay
