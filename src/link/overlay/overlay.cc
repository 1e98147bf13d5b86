#include "link/overlay/overlay.h"

#include <fmt/core.h>

#include <algorithm>

#include "link/overlay/checks.h"
#include "link/overlay/copies.h"
#include "link/overlay/debugging.h"
#include "link/overlay/floats.h"
#include "link/overlay/packing.h"
#include "link/overlay/places.h"

namespace piggy::link::overlay {
namespace {

using abi::OverlayCodec;

ImageSummary summary_of(const OutputSection& section) {
  return {section.name, section.address, section.size, section.load_address, section.stored_size};
}

}  // namespace

std::vector<SectionId> Overlays::manager_sections(OverlayCodec codec) const {
  std::vector<std::string_view> roots;
  if (options_.automatic) roots.push_back(kEnter);
  if (options_.automatic && !options_.wiped.empty()) roots.push_back(kAfterUse);
  if (parts_.checksums) roots.push_back(kVerify);
  if (codec != OverlayCodec::none) roots.push_back(decoder_of(codec));
  return needed_sections(roots, runtime_, inputs_, symbols_);
}

uint32_t Overlays::size_of(const std::vector<SectionId>& sections, bool in_flash) const {
  uint32_t size = 0;
  for (const SectionId id : sections) {
    const InputSection& section = inputs_.sections[id];
    if (section.has_content() == in_flash) size = align_up(size, section.alignment) + section.size;
  }
  return size;
}

void Overlays::plan(const LayOut& lay_out, const std::optional<std::string>& entry) {
  parts_ = {.depth = options_.automatic ? options_.depth : uint16_t{0},
            .counters = options_.counters || uses(kLoadCount),
            .checksums = options_.checksums};
  keep_only(manager_sections(OverlayCodec::none), runtime_, inputs_);
  const Layout layout = lay_out();
  members_ = find_members(layout, placement_, inputs_, runtime_.table, options_, diagnostics_);
  if (!uses(kUnpackData)) {
    members_.data.clear();
    if (options_.compress_data) {
      diagnostics_.add(
          {.message = "--compress-data is given, but nothing calls piggy_unpack_data",
           .help = "call it in the start-up code, in place of the loop that copies .data"});
    }
  }
  name_rows(members_, runtime_, inputs_, symbols_, diagnostics_);
  check_manager_is_resident(members_, runtime_, inputs_);
  if (options_.automatic) route_calls(layout, entry);
  size_table(members_, parts_, runtime_, inputs_, symbols_);
}

void Overlays::route_calls(const Layout& layout, const std::optional<std::string>& entry) {
  if (members_.overlays.empty()) {
    diagnostics_.warn("--overlay-manager is given, but there are no overlays",
                      "put code in an OVERLAY that has a load address of its own");
  }
  const Graph graph = read_graph(inputs_, symbols_, layout, members_);
  const Handlers handlers = find_handlers(graph, inputs_, symbols_, layout,
                                          runtime_.core != Core::v7ar, options_, diagnostics_);
  const Evictions evictions(graph, members_);
  evicting_calls_ = check_program(graph, members_, handlers, evictions,
                                  graph.named(entry.value_or(kDefaultEntry), symbols_), inputs_,
                                  symbols_, diagnostics_);
  protect_floats(graph, runtime_, uses(kSwitch), symbols_);
  keep_only(manager_sections(OverlayCodec::none), runtime_, inputs_);
  veneers_ = add_veneers(graph, members_, handlers, evictions, runtime_, inputs_, symbols_);
}

// Without automatic calls, an overlay that the program does not name is still copied by hand.
std::vector<Member*> Overlays::members_to_pack(const Layout& layout) {
  std::vector<Member*> overlays, data;
  for (Member& member : members_.overlays) {
    if (options_.compress_overlays && !member.is_buffer &&
        (options_.automatic || member.is_named)) {
      overlays.push_back(&member);
    }
  }
  if (options_.compress_overlays && overlays.empty() && !options_.automatic) {
    diagnostics_.add({.message = "--compress-overlays is given, but nothing would unpack them",
                      .help = "add --overlay-manager, or load them with piggy_overlay_load"});
  }
  for (Member& member : members_.data) {
    if (options_.compress_data) data.push_back(&member);
  }
  check_copies(overlays, layout, placement_, inputs_, symbols_,
               "remove that copy, or put piggy_overlay_load in its place", diagnostics_);
  check_copies(data, layout, placement_, inputs_, symbols_,
               "remove that copy: piggy_unpack_data does its work", diagnostics_);
  overlays.insert(overlays.end(), data.begin(), data.end());
  return overlays;
}

Layout Overlays::pack(Layout layout, const LayOut& lay_out, const Render& render) {
  layout = pack_if_asked(std::move(layout), lay_out, render);
  check_images_survive(members_, layout, inputs_, options_.automatic, diagnostics_);
  return layout;
}

Layout Overlays::pack_if_asked(Layout layout, const LayOut& lay_out, const Render& render) {
  const std::vector<Member*> members = members_to_pack(layout);
  if (members.empty() || diagnostics_.has_errors()) return layout;

  const uint32_t bare = size_of(manager_sections(OverlayCodec::none), true);
  const auto decoder_size = [&](OverlayCodec codec) {
    return size_of(manager_sections(codec), true) - bare;
  };
  Packer packer(members, render);
  parts_.codec = options_.codec ? *options_.codec : packer.choose_codec(layout, decoder_size);
  if (parts_.codec == OverlayCodec::none) {
    diagnostics_.note(
        fmt::format("nothing is compressed: that would save less than the {} bytes "
                    "of the smallest decoder",
                    decoder_size(OverlayCodec::lz4)));
    return layout;
  }
  keep_only(manager_sections(parts_.codec), runtime_, inputs_);
  return packer.pack_all(parts_.codec, placement_, lay_out);
}

Layout Overlays::finish(const Layout& layout, const Render& render) {
  write_veneers(veneers_, members_, runtime_, layout, symbols_, inputs_);
  write_table(members_, parts_, runtime_, layout, symbols_, render, inputs_);
  Layout in_file = layout;
  store_packed(members_, in_file);
  add_debug_index(members_, inputs_, symbols_, in_file);
  return in_file;
}

Summary Overlays::summarize(const Layout& layout) const {
  const MemberSections sections(layout);
  const auto image_of = [&](const Member& member) {
    ImageSummary image = summary_of(sections[member]);
    if (!member.packed.empty()) image.codec = name_of(parts_.codec);
    image.pinned = member.pinned;
    image.wiped_after_use = member.wiped_after_use;
    return image;
  };
  std::vector<ImageSummary> images;
  images.reserve(members_.overlays.size());
  for (const Member& member : members_.overlays) images.push_back(image_of(member));
  for (const Veneer& veneer : veneers_) {
    if (veneer.member != kNone) ++images[veneer.member].entries;
  }
  std::ranges::stable_sort(images, {}, &ImageSummary::address);

  Summary summary{.evicting_calls = evicting_calls_, .automatic = options_.automatic};
  for (ImageSummary& image : images) {
    if (summary.windows.empty() ||
        image.address - summary.windows.back().address >= summary.windows.back().size) {
      summary.windows.push_back({image.address});
    }
    WindowSummary& window = summary.windows.back();
    window.size = std::max(window.size, image.address - window.address + image.size);
    window.members.push_back(std::move(image));
  }
  for (const Member& member : members_.data) summary.data.push_back(image_of(member));

  std::vector<SectionId> bare = manager_sections(OverlayCodec::none);
  std::vector<SectionId> all = manager_sections(parts_.codec);
  std::ranges::sort(bare);
  std::ranges::sort(all);
  summary.manager_code = size_of(bare, true);
  summary.decoder_code = size_of(all, true) - summary.manager_code;
  summary.decoder_ram = size_of(all, false);
  summary.table = inputs_.sections[runtime_.table].size;
  summary.veneers = inputs_.sections[runtime_.veneers].size;
  summary.depth = parts_.depth;
  summary.thread_ram = context_size(parts_.depth);
  summary.state_ram = inputs_.sections[runtime_.state].size - summary.thread_ram;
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
