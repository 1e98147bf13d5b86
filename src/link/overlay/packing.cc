#include "link/overlay/packing.h"

#include <fmt/core.h>

#include <algorithm>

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

}  // namespace

Packer::Packer(const std::vector<Member*>& members, const Render& render) : render_(render) {
  for (Member* member : members) images_.push_back({member});
}

const Bytes& Packer::Image::stream(OverlayCodec codec) {
  const auto [known, is_new] = streams.try_emplace(codec);
  if (is_new) known->second = pack(bytes, codec);
  return known->second;
}

void Packer::read_images(const Layout& layout) {
  const MemberSections sections(layout);
  std::vector<OutputId> ids;
  ids.reserve(images_.size());
  for (const Image& image : images_) ids.push_back(sections.id_of(*image.member));
  std::vector<Bytes> rendered = render_(layout, ids);
  for (size_t i = 0; i < images_.size(); ++i) {
    Image& image = images_[i];
    image.has_changed = image.bytes != rendered[i];
    if (image.has_changed) image.streams.clear();
    image.bytes = std::move(rendered[i]);
  }
}

OverlayCodec Packer::choose_codec(const Layout& layout,
                                  const std::function<uint32_t(OverlayCodec)>& decoder_size) {
  read_images(layout);
  OverlayCodec best = OverlayCodec::none;
  int64_t best_saving = 0;
  for (const OverlayCodec codec : {OverlayCodec::lz4, OverlayCodec::deflate}) {
    int64_t saving = -int64_t{decoder_size(codec)};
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

Layout Packer::pack_all(OverlayCodec codec, Placement& placement,
                        const std::function<Layout()>& lay_out) {
  for (int round = 0;; ++round) {
    Layout layout = lay_out();
    read_images(layout);
    const auto room_of = [&](const Image& image) -> std::optional<uint32_t>& {
      return placement.sections[image.member->placed].stored_size;
    };
    bool all_fit = true;
    for (Image& image : images_) {
      const uint32_t needed = room_for(image.stream(codec));
      const bool shrinks = needed < image.bytes.size();
      image.member->packed = shrinks ? image.stream(codec) : Bytes();
      all_fit &= shrinks ? needed <= room_of(image).value_or(0) : !room_of(image);
    }
    if (all_fit) return layout;

    for (Image& image : images_) {
      const uint32_t spare = image.has_changed ? spare_room(round) : 0;
      const uint32_t wanted = room_for(image.stream(codec)) + spare;
      if (wanted < image.bytes.size()) {
        room_of(image) = std::max(room_of(image).value_or(0), wanted);
      } else {
        room_of(image).reset();
        image.member->packed.clear();
      }
    }
    std::erase_if(images_, [](const Image& each) { return each.member->packed.empty(); });
  }
}

void store_packed(const Members& members, Layout& layout) {
  const MemberSections sections(layout);
  std::vector<OutputId> streams(layout.sections.size(), kNone);
  for (const auto* list : {&members.overlays, &members.data}) {
    for (const Member& member : *list) {
      if (member.packed.empty()) continue;
      const OutputId id = sections.id_of(member);
      streams[id] = layout.sections.size();
      layout.sections.push_back(section_of_stream(layout.sections[id], member.packed));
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
}

}  // namespace piggy::link::overlay
