#include "link/overlay/packing.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace piggy::link::overlay {
namespace {

using abi::OverlayCodec;
using script::Operation;

// Scripts and start-up code count on the next image starting at a word.
uint32_t room_for(const Bytes& stream) { return align_up(stream.size(), 4); }

// The script's symbols that are made from the section's load address, or give it.
std::set<std::string> names_of_load_address(const PlacedSection& section, const Layout& layout) {
  std::set<std::string> names{"__load_start_" + symbol_part(section.name)};
  const auto& given = section.statement != nullptr ? section.statement->load_address : std::nullopt;
  if (given && given->operation == Operation::symbol) names.insert(given->name);

  for (const Record& record : layout.records) {
    const auto* assigned = std::get_if<Record::Assigned>(&record.what);
    if (assigned == nullptr) continue;
    // The end of an image, LOADADDR + SIZEOF, is a fair thing to ask for.
    const script::Expression* value = &assigned->assignment->value;
    if (value->operation == Operation::absolute) value = &value->operands.front();
    if ((value->operation == Operation::loadaddr && value->name == section.name) ||
        (value->operation == Operation::symbol && names.contains(value->name))) {
      names.insert(assigned->assignment->symbol);
    }
  }
  return names;
}

// A copy table that the script builds: LONG(LOADADDR(.data)) or LONG(__etext).
const script::Data* table_entry_for(const PlacedSection& section,
                                    const std::set<std::string>& names, const Layout& layout) {
  for (const Record& record : layout.records) {
    const auto* data = std::get_if<const script::Data*>(&record.what);
    if (data == nullptr) continue;
    const script::Expression& value = (*data)->value;
    if ((value.operation == Operation::loadaddr && value.name == section.name) ||
        (value.operation == Operation::symbol && names.contains(value.name))) {
      return *data;
    }
  }
  return nullptr;
}

// The symbol through which `user` gets at the image: one of `names`, or one that merely has that
// value, such as _etext, if it also refers to where the section runs.
SymbolId source_used_by(const InputSection& user, const OutputSection& section,
                        const std::set<std::string>& names, const Layout& layout,
                        const Inputs& inputs, const SymbolTable& symbols) {
  const ObjectFile& file = inputs.files[user.file];
  SymbolId by_value = kNone;
  bool has_destination = false;
  for (const Relocation& each : user.relocations) {
    if (each.symbol() < file.first_global) continue;
    const SymbolId id = file.globals[each.symbol() - file.first_global];
    if (symbols[id].definition != Definition::script) continue;
    if (names.contains(std::string(symbols[id].name))) return id;
    if (layout.symbols[id].address == section.load_address) by_value = id;
    has_destination |= layout.symbols[id].address == section.address;
  }
  return has_destination ? by_value : kNone;
}

}  // namespace

OverlayCodec choose_codec(std::span<Member* const> members, const Layout& layout,
                          const Render& render,
                          const std::function<uint32_t(OverlayCodec)>& decoder_size) {
  std::vector<Bytes> images;
  for (const Member* member : members) images.push_back(render(layout, member->in(layout)));
  OverlayCodec best = OverlayCodec::none;
  int64_t best_saving = 0;
  for (const OverlayCodec codec : {OverlayCodec::lz4, OverlayCodec::deflate}) {
    int64_t saving = -int64_t{decoder_size(codec)};
    for (const Bytes& image : images) {
      saving += image.size() - std::min<size_t>(image.size(), room_for(pack(image, codec)));
    }
    if (saving <= best_saving) continue;
    best = codec;
    best_saving = saving;
  }
  return best;
}

Layout pack_images(std::vector<Member*> members, OverlayCodec codec, Layout layout,
                   Placement& placement, const std::function<Layout()>& lay_out,
                   const Render& render) {
  for (;;) {
    bool moved = false;
    for (Member* member : members) {
      const OutputSection& section = member->in(layout);
      std::optional<uint32_t>& room = placement.sections[member->placed].stored_size;
      member->packed = pack(render(layout, section), codec);
      if (room_for(member->packed) >= section.size) {
        moved |= room.has_value();
        room.reset();
        member->packed.clear();
      } else if (!room || room_for(member->packed) > *room) {
        moved = true;
        room = room_for(member->packed);
      }
    }
    if (!moved) return layout;
    std::erase_if(members, [](const Member* each) { return each->packed.empty(); });
    layout = lay_out();
  }
}

void check_copies(std::span<Member* const> members, const Layout& layout,
                  const Placement& placement, const Inputs& inputs, const SymbolTable& symbols,
                  std::string_view help, Diagnostics& diagnostics) {
  for (const Member* member : members) {
    const PlacedSection& placed = placement.sections[member->placed];
    const std::set<std::string> names = names_of_load_address(placed, layout);
    std::vector<std::string> uses;
    for (SectionId id = 0; id < inputs.sections.size(); ++id) {
      const InputSection& user = inputs.sections[id];
      if (!user.is_live() || !user.is_allocated()) continue;
      const SymbolId source =
          source_used_by(user, member->in(layout), names, layout, inputs, symbols);
      if (source == kNone) continue;
      uses.push_back(fmt::format("{} refers to {}", describe(inputs, id), symbols[source].name));
    }
    if (const script::Data* entry = table_entry_for(placed, names, layout)) {
      uses.push_back(fmt::format("the script stores {} in a table", to_string(entry->value)));
    }
    if (uses.empty()) continue;
    diagnostics.add({Severity::error,
                     fmt::format("{} is to be compressed, but the program copies from its load "
                                 "address itself",
                                 member->name),
                     std::move(uses), std::string(help)});
  }
}

void store_packed(const Member& member, Layout& layout) {
  const OutputId id = &member.in(layout)-layout.sections.data();
  OutputSection& section = layout.sections[id];
  const OutputSection stream{
      .name = section.name + ".packed",
      .flags = elf::kSectionAlloc,
      .address = section.load_address,
      .load_address = section.load_address,
      .size = section.stored_size,
      .stored_size = section.stored_size,
      .file_offset = section.file_offset,
      .patches = {{0, static_cast<uint32_t>(member.packed.size()), member.packed}}};
  section.type = elf::SectionType::nobits;
  section.stored_size = 0;
  section.patches.clear();

  for (Segment& segment : layout.segments) {
    if (segment.type != elf::SegmentType::load || std::ranges::count(segment.sections, id) == 0) {
      continue;
    }
    if (segment.sections.size() > 1) {
      throw Error(
          fmt::format("{} is compressed, but PHDRS puts it in a segment with other sections",
                      member.name),
          "give it a PT_LOAD of its own");
    }
    segment.address = segment.load_address;
    segment.memory_size = segment.file_size;
    segment.flags = elf::kSegmentRead;
    segment.alignment = 1;
    segment.sections = {static_cast<OutputId>(layout.sections.size())};
  }
  layout.sections.push_back(stream);
}

}  // namespace piggy::link::overlay
