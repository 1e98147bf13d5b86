#include "link/overlay/packing/packer.h"

#include <fmt/core.h>

#include <algorithm>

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

Parts parts_for(OverlayCodec codec) {
  return codec != OverlayCodec::none ? Parts{decoder_of(codec)} : Parts();
}

}  // namespace

// Without automatic calls, an overlay that the program does not name is still copied by hand.
Packer::Packer(const Options& options, const Members& members, const Runtime& runtime,
               const Traffic& traffic)
    : options_(options), members_(members), runtime_(runtime), traffic_(traffic) {
  for (const Member& member : members.overlays) {
    if (options.compress_overlays && !member.is_buffer && (options.automatic || member.is_named)) {
      overlays_.push_back(&member);
      images_.push_back({&member});
    }
  }
  if (!options.compress_data) return;
  for (const Member& member : members.data) {
    data_.push_back(&member);
    images_.push_back({&member});
  }
}

Parts Packer::parts() const { return parts_for(codec_); }

const Bytes& Packer::Image::stream(OverlayCodec codec) {
  const auto [known, is_new] = streams.try_emplace(codec);
  if (is_new) known->second = pack(bytes, codec);
  return known->second;
}

std::vector<OutputId> Packer::reads(Step step, const Layout& layout) const {
  if (step == Step::write || images_.empty() || (!has_started_ && named_codec())) return {};
  const MemberSections sections(layout);
  std::vector<OutputId> ids;
  ids.reserve(images_.size());
  for (const Image& image : images_) ids.push_back(sections.id_of(*image.member));
  return ids;
}

Changes Packer::resize(const View& view, Diagnostics& diagnostics) {
  take_images(view.images);
  if (std::exchange(has_started_, true)) return make_room(view.placement);
  check(view, diagnostics);
  if (diagnostics.has_errors()) images_.clear();
  return images_.empty() ? Changes() : add_decoder(view, diagnostics);
}

void Packer::check(const View& view, Diagnostics& diagnostics) const {
  if (options_.compress_overlays && overlays_.empty() && !options_.automatic) {
    diagnostics.add({.message = "--compress-overlays is given, but nothing would unpack them",
                     .help = "add --overlay-manager, or load them with piggy_overlay_load"});
  }
  check_copies(overlays_, view.addresses, view.placement,
               "remove that copy, or put piggy_overlay_load in its place", diagnostics);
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
  }
}

Changes Packer::add_decoder(const View& view, Diagnostics& diagnostics) {
  const Addresses& addresses = view.addresses;
  codec_ = named_codec() ? *named_codec() : best_codec(addresses);
  if (codec_ == OverlayCodec::none) {
    diagnostics.note(fmt::format(
        "nothing is compressed: that would save less than the {} bytes of the smallest decoder",
        decoder_size(OverlayCodec::lz4, addresses)));
    images_.clear();
    return {};
  }
  const Inputs& inputs = addresses.inputs();
  return {
      keep_only(needed_sections(runtime_, parts(), inputs, addresses.symbols()), runtime_, inputs)};
}

uint32_t Packer::decoder_size(OverlayCodec codec, const Addresses& addresses) const {
  const auto size_with = [&](OverlayCodec each) {
    const Inputs& inputs = addresses.inputs();
    return size_of(needed_sections(runtime_, parts_for(each), inputs, addresses.symbols()), true,
                   inputs);
  };
  return size_with(codec) - size_with(OverlayCodec::none);
}

// The one that saves most once its decoder is paid for, which may be none.
OverlayCodec Packer::best_codec(const Addresses& addresses) {
  OverlayCodec best = OverlayCodec::none;
  int64_t best_saving = 0;
  for (const OverlayCodec codec : {OverlayCodec::lz4, OverlayCodec::deflate}) {
    int64_t saving = -int64_t{decoder_size(codec, addresses)};
    for (Image& image : images_) {
      const size_t size = image.bytes.size();
      saving += size - std::min<size_t>(size, room_for(image.stream(codec)));
    }
    if (saving <= best_saving) continue;
    best = codec;
    best_saving = saving;
  }
  return best;
}

// An image that does not shrink is stored as it is from then on.
Changes Packer::make_room(const Placement& placement) {
  const auto room_of = [&](const Image& image) {
    return placement.sections[image.member->placed].stored_size;
  };
  packed_.clear();
  bool all_fit = true;
  for (Image& image : images_) {
    const uint32_t needed = room_for(image.stream(codec_));
    const bool shrinks = needed < image.bytes.size();
    if (shrinks) packed_[image.member] = image.stream(codec_);
    all_fit &= shrinks ? needed <= room_of(image).value_or(0) : !room_of(image);
  }
  if (all_fit) return {};

  Changes changes;
  for (Image& image : images_) {
    const uint32_t spare = image.has_changed ? spare_room(round_) : 0;
    const uint32_t wanted = room_for(image.stream(codec_)) + spare;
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

Layout Packer::with_streams(Layout layout) const {
  const MemberSections sections(layout);
  std::vector<OutputId> streams(layout.sections.size(), kNone);
  for (const auto* list : {&members_.overlays, &members_.data}) {
    for (const Member& member : *list) {
      if (!is_packed(member)) continue;
      const OutputId id = sections.id_of(member);
      streams[id] = layout.sections.size();
      layout.sections.push_back(section_of_stream(layout.sections[id], packed_.at(&member)));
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
