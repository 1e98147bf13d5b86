#include "link/overlay/packing/packer.h"

#include <fmt/core.h>

#include <algorithm>

#include "link/layout/check/checks.h"
#include "link/overlay/packing/copies.h"

namespace piggy::link::overlay {
namespace {

using abi::OverlayCodec;

// Scripts and start-up code count on the next image starting at a word.
uint32_t room_for(const Bytes& stream) { return align_up(stream.size(), 4); }

// Among thousands of images that hold addresses, a few outgrow their room in every round, and move
// the rest again. So in late rounds all that still change get room to spare, and ever more.
uint32_t spare_room(int round) {
  constexpr int kExactRounds = 4, kMostDoublings = 28;
  return round < kExactRounds ? 0 : 4U << std::min(round - kExactRounds, kMostDoublings);
}

OutputSection section_of_stream(const OutputSection& section, const Bytes& stream) {
  return {.name = section.name + ".packed",
          .flags = elf::kSectionAlloc,
          .address = section.load_address,
          .load_address = section.load_address,
          .size = section.stored_size,
          .stored_size = section.stored_size,
          .file_offset = section.file_offset,
          .patches = {{0, static_cast<uint32_t>(stream.size()), stream}}};
}

// AT(LOADADDR(.a) + SIZEOF(.a)) counts the size in which .a runs.
void warn_of_unused_room(const Layout& layout, Diagnostics& diagnostics) {
  constexpr uint32_t kPadding = 8, kLeastSaving = 64;
  const OutputSection* last = nullptr;
  for (const OutputSection* section : load_images(layout)) {
    const OutputSection* before = std::exchange(last, section);
    if (before == nullptr || before->stored_size + kLeastSaving > before->size) continue;
    if (section->load_address - before->load_address - before->size >= kPadding) continue;
    diagnostics.warn(
        fmt::format("packing {} frees no flash: the script stores {} as if it were not packed",
                    before->name, section->name),
        fmt::format("give {} its load address with AT>REGION", section->name));
    return;
  }
}

Parts parts_for(Decoders decoders) {
  return decoders.unpacker().empty() ? Parts() : Parts{decoders.unpacker()};
}

}  // namespace

// Without automatic calls, an overlay that the program does not name is still copied by hand.
Packer::Packer(const Options& options, const Members& members, const Runtime& runtime,
               const Traffic& traffic)
    : options_(options), members_(members), runtime_(runtime), traffic_(traffic) {
  for (MemberId id = 0; id < members.overlays.size(); ++id) {
    const Member& member = members.overlays[id];
    if (!options.compress_overlays || member.is_buffer) continue;
    if (!options.automatic && !member.is_named) continue;
    const uint64_t loads = traffic.is_profiled ? traffic.loads[id] : 0;
    const bool can_be_evicted = !member.pinned && member.window != kNone;
    overlays_.push_back(&member);
    images_.push_back({&member,
                       {member.name, member.range.size, options.overlay_codec,
                        traffic.is_profiled ? loads > 1 : can_be_evicted, can_be_evicted, loads}});
  }
  if (!options.compress_data) return;
  for (const Member& member : members.data) {
    data_.push_back(&member);
    images_.push_back({&member, {member.name, member.range.size, options.data_codec}});
  }
}

Parts Packer::parts() const { return parts_for(decoders_); }

const Bytes& Packer::Image::stream(OverlayCodec with) {
  const auto [known, is_new] = streams.try_emplace(with);
  if (is_new) known->second = pack(bytes, with);
  return known->second;
}

bool Packer::has_choice() const {
  return std::ranges::any_of(images_, [](const Image& each) { return !each.candidate.named; });
}

std::vector<OutputId> Packer::reads(Step step, const Layout& layout) const {
  if (step == Step::write || images_.empty() || (!has_started_ && !has_choice())) return {};
  const MemberSections sections(layout);
  std::vector<OutputId> ids;
  ids.reserve(images_.size());
  for (const Image& image : images_) ids.push_back(sections.id_of(*image.member));
  return ids;
}

Changes Packer::resize(const View& view, Diagnostics& diagnostics) {
  take_images(view.images);
  if (std::exchange(has_started_, true)) {
    Changes changes = make_room(view.placement);
    if (changes.empty() && !std::exchange(has_reported_, true)) {
      report(view.addresses.layout(), diagnostics);
    }
    return changes;
  }
  if (StartUpThunks::are_planned(runtime_)) thunks_.emplace(members_, view.addresses.layout());
  check(view, diagnostics);
  if (diagnostics.has_errors()) images_.clear();
  Changes changes = images_.empty() ? Changes() : add_decoders(view.addresses, diagnostics);
  if (thunks_) changes.edits.rewrites = StartUpThunks::with_callees(view.addresses);
  return changes;
}

void Packer::check(const View& view, Diagnostics& diagnostics) const {
  if (options_.compress_overlays && overlays_.empty() && !options_.automatic) {
    diagnostics.add({.message = "--compress-overlays is given, but nothing would unpack them",
                     .help = "add --overlay-manager, or load them with piggy_overlay_load"});
  }
  check_copies(overlays_, view.addresses, view.placement,
               "remove that copy, or put piggy_overlay_load in its place", diagnostics);
  if (thunks_) return;
  check_copies(data_, view.addresses, view.placement,
               "remove that copy: piggy_unpack_data does its work", diagnostics);
}

void Packer::take_images(const std::vector<Bytes>& rendered) {
  for (size_t i = 0; i < rendered.size(); ++i) {
    Image& image = images_[i];
    image.has_changed = image.bytes != rendered[i];
    if (!image.has_changed) continue;
    image.streams.clear();
    image.bytes = rendered[i];
    image.candidate.size = image.bytes.size();
  }
}

Changes Packer::add_decoders(const Addresses& addresses, Diagnostics& diagnostics) {
  std::vector<Candidate> candidates;
  candidates.reserve(images_.size());
  for (const Image& image : images_) candidates.push_back(image.candidate);
  const Prices prices{
      [&](size_t id, OverlayCodec codec) { return room_for(images_[id].stream(codec)); },
      [&](Decoders decoders) { return size_of_decoders(decoders, addresses); }};
  const std::vector<OverlayCodec> codecs = choose_codecs(candidates, prices, traffic_);
  for (size_t id = 0; id < codecs.size(); ++id) {
    images_[id].codec = codecs[id];
    decoders_.add(codecs[id]);
  }
  std::erase_if(images_, [](const Image& each) { return each.codec == OverlayCodec::none; });
  if (images_.empty()) {
    const bool is_held_back = std::ranges::any_of(candidates, &Candidate::is_reloaded);
    diagnostics.note(
        fmt::format("nothing is compressed: {} would not pay for a decoder, of {} bytes or more",
                    is_held_back ? "what can be saved without slow loads" : "the saving",
                    size_of_decoders({.lz4 = true}, addresses)),
        is_held_back ? "--compress-overlays=deflate packs them however slow that is" : "");
    return {};
  }
  const Inputs& inputs = addresses.inputs();
  return {
      keep_only(needed_sections(runtime_, parts(), inputs, addresses.symbols()), runtime_, inputs)};
}

uint32_t Packer::size_of_decoders(Decoders decoders, const Addresses& addresses) const {
  const auto size_with = [&](Decoders each) {
    const Inputs& inputs = addresses.inputs();
    return size_of(needed_sections(runtime_, parts_for(each), inputs, addresses.symbols()), true,
                   inputs);
  };
  return size_with(decoders) - size_with({});
}

// An image that does not shrink is stored as it is from then on.
Changes Packer::make_room(const Placement& placement) {
  const auto room_of = [&](const Image& image) {
    return placement.sections[image.member->placed].stored_size;
  };
  packed_.clear();
  bool all_fit = true;
  for (Image& image : images_) {
    const uint32_t needed = room_for(image.stream(image.codec));
    const bool shrinks = needed < image.bytes.size();
    if (shrinks) packed_[image.member] = {image.codec, image.stream(image.codec)};
    all_fit &= shrinks ? needed <= room_of(image).value_or(0) : !room_of(image);
  }
  if (all_fit) return {};

  Changes changes;
  for (Image& image : images_) {
    const uint32_t spare = image.has_changed ? spare_room(round_) : 0;
    const uint32_t wanted = room_for(image.stream(image.codec)) + spare;
    std::optional<uint32_t> room = std::max(room_of(image).value_or(0), wanted);
    if (wanted >= image.bytes.size()) {
      room.reset();
      packed_.erase(image.member);
    }
    changes.stored_sizes.emplace_back(image.member->placed, room);
  }
  std::erase_if(images_, [&](const Image& each) { return !is_packed(*each.member); });
  ++round_;
  return changes;
}

void Packer::report(const Layout& layout, Diagnostics& diagnostics) const {
  warn_of_unused_room(layout, diagnostics);
  std::vector<PackedOverlay> packed;
  for (const Image& image : images_) {
    if (!is_packed(*image.member)) continue;
    packed.push_back({image.candidate, image.codec, room_for(packed_.at(image.member).stream)});
  }
  report_slow_loads(packed, traffic_, options_.automatic, diagnostics);
}

Layout Packer::with_streams(Layout layout) const {
  if (thunks_) thunks_->disarm_tables(layout);
  const MemberSections sections(layout);
  std::vector<OutputId> streams(layout.sections.size(), kNone);
  for (const auto* list : {&members_.overlays, &members_.data}) {
    for (const Member& member : *list) {
      if (!is_packed(member)) continue;
      const OutputId id = sections.id_of(member);
      streams[id] = layout.sections.size();
      layout.sections.push_back(section_of_stream(layout.sections[id], packed_.at(&member).stream));
      OutputSection& section = layout.sections[id];
      section.type = elf::SectionType::nobits;
      section.stored_size = 0;
      section.patches.clear();
    }
  }

  for (Segment& segment : layout.segments) {
    const auto packed =
        std::ranges::find_if(segment.sections, [&](OutputId id) { return streams[id] != kNone; });
    if (segment.type != elf::SegmentType::load || packed == segment.sections.end()) continue;
    if (segment.sections.size() > 1) {
      throw Error(
          fmt::format("{} is compressed, but PHDRS puts it in a segment with other sections",
                      layout.sections[*packed].name),
          "give it a PT_LOAD of its own");
    }
    segment.address = segment.load_address;
    segment.memory_size = segment.file_size;
    segment.flags = elf::kSegmentRead;
    segment.alignment = 1;
    *packed = streams[*packed];
  }
  return layout;
}

}  // namespace piggy::link::overlay
