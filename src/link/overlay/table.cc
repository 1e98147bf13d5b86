#include "link/overlay/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "link/overlay/calls/routing.h"

namespace piggy::link::overlay {
namespace {

static_assert(std::endian::native == std::endian::little, "rows are written as they are in memory");

constexpr size_t kMostOverlays = 16000;  // an id has 16 bits

uint32_t row_count(const Members& members) { return 1 + members.overlays.size(); }
uint32_t counters_offset(const Members& members) { return abi::overlay_id(row_count(members)); }
uint32_t once_count(const Members& members) {
  return std::ranges::count_if(members.overlays, &Member::wiped_after_use);
}
uint32_t row_offset(MemberId id) {
  return sizeof(abi::OverlayTable) + (1 + id) * sizeof(abi::OverlayRow);
}

// A load then looks only at its own group for what it evicts.
void mark_groups(std::span<abi::OverlayRow> rows, const Members& members, const Layout& layout) {
  const MemberSections sections(layout);
  std::vector<MemberId> member_of(layout.sections.size(), kNone);
  for (MemberId id = 0; id < rows.size(); ++id)
    member_of[sections.id_of(members.overlays[id])] = id;
  std::vector<MemberId> last_rival(rows.size());
  for (const Window& window : layout.windows) {
    std::vector<MemberId> ids;
    for (const OutputId id : window.members) {
      if (member_of[id] != kNone) ids.push_back(member_of[id]);
    }
    if (!ids.empty()) last_rival[std::ranges::min(ids)] = std::ranges::max(ids);
  }
  for (MemberId first = 0, end = 0; first < rows.size(); first = end) {
    bool is_window = true;
    for (MemberId id = end++; id < end; ++id) {
      end = std::max(end, last_rival[id] + 1);
      is_window &= rows[id].address == rows[first].address && id - first <= UINT8_MAX;
    }
    rows[first].flags |= abi::kOverlayStartsGroup | (is_window ? abi::kOverlayGroupIsWindow : 0);
  }
}

}  // namespace

void name_rows(Members& members, const Runtime& runtime, const std::vector<bool>& is_used,
               SymbolTable& symbols, Diagnostics& diagnostics) {
  if (members.overlays.size() > kMostOverlays) {
    throw Error(fmt::format("the script has {} overlays, and the manager takes at most {}",
                            members.overlays.size(), kMostOverlays),
                "put several functions in each");
  }
  std::unordered_map<std::string, const Member*> by_symbol;
  for (MemberId id = 0; id < members.overlays.size(); ++id) {
    Member& member = members.overlays[id];
    const std::string name = std::string(kRowPrefix) + symbol_part(member.name);
    const SymbolId known = symbols.find(name);
    const Member& twin = *by_symbol.try_emplace(name, &member).first->second;
    if (known != kNone && symbols[known].size != 0) {
      if (&twin == &member || !twin.is_named) continue;
      diagnostics.add({.message = fmt::format("PIGGY_OVERLAY({}) could mean {} or {}",
                                              symbol_part(member.name), twin.name, member.name),
                       .help = "rename one of the two sections"});
      continue;
    }
    member.is_named = known != kNone;
    define(symbols, runtime, name, runtime.table, row_offset(id), sizeof(abi::OverlayRow),
           elf::SymbolType::object);
  }
  if (members.base != kNone) {
    define(symbols, runtime, kBase, runtime.table, row_offset(members.base),
           sizeof(abi::OverlayRow), elf::SymbolType::object);
  }

  for (SymbolId id = 0; id < is_used.size(); ++id) {
    const std::string_view name = symbols[id].name;
    if (symbols[id].size != 0 || !name.starts_with(kRowPrefix) || !is_used[id]) continue;
    diagnostics.add({.message = fmt::format("PIGGY_OVERLAY({}): there is no such overlay",
                                            name.substr(kRowPrefix.size())),
                     .help = members.list()});
  }
}

Edits size_table(const Members& members, const TableParts& parts, const Runtime& runtime,
                 SymbolTable& symbols) {
  const uint32_t table_size = sizeof(abi::OverlayTable) +
                              (row_count(members) + members.data.size()) * sizeof(abi::OverlayRow);
  const uint32_t state_size =
      counters_offset(members) + (parts.counters ? 4 * row_count(members) : 0);
  constexpr elf::SymbolType kType = elf::SymbolType::object;
  define(symbols, runtime, kTable, runtime.table, 0, sizeof(abi::OverlayTable), kType);
  define(symbols, runtime, kState, runtime.state, 0, state_size, kType);
  const uint32_t calls_size = once_count(members) * sizeof(abi::OutermostCall);
  define(symbols, runtime, kOutermostCalls, runtime.state, state_size, calls_size, kType);
  return {.sizes = {{runtime.table, table_size}, {runtime.state, state_size + calls_size}}};
}

std::vector<OutputId> TableSection::reads(Step step, const Layout& layout) const {
  if (step != Step::write || !parts_.checksums) return {};
  const MemberSections sections(layout);
  std::vector<OutputId> ids;
  for (const auto* list : {&members_.overlays, &members_.data}) {
    for (const Member& member : *list) {
      if (!member.is_buffer) ids.push_back(sections.id_of(member));
    }
  }
  return ids;
}

abi::OverlayRow TableSection::row_for(const Member& member, const OutputSection& section) const {
  const bool is_packed = packer_.is_packed(member);
  return {.address = section.address,
          .size = section.size,
          .load_address = section.load_address,
          .stored_size = section.stored_size,
          .flags = static_cast<uint8_t>((is_packed ? abi::kOverlayPacked : 0) |
                                        (member.is_buffer ? abi::kOverlayBuffer : 0) |
                                        (member.pinned ? abi::kOverlayPinnedOnLoad : 0)),
          .codec = packer_.codec_of(member)};
}

// Those of the overlays, then those of the data.
std::vector<abi::OverlayRow> TableSection::rows(const View& view) const {
  const MemberSections sections(view.addresses.layout());
  std::vector<abi::OverlayRow> rows;
  auto image = view.images.begin();
  for (const auto* list : {&members_.overlays, &members_.data}) {
    for (const Member& member : *list) {
      rows.push_back(row_for(member, sections[member]));
      if (!parts_.checksums || member.is_buffer) continue;
      rows.back().checksum = abi::overlay_checksum(image->data(), image->size());
      ++image;
    }
  }
  for (MemberId id = 0; id < members_.overlays.size(); ++id) rows[id].id = id_of(id);
  mark_groups(std::span(rows).first(members_.overlays.size()), members_, view.addresses.layout());
  return rows;
}

void TableSection::write(const View& view, Made& made) const {
  const Addresses& addresses = view.addresses;
  const auto function = [&](std::string_view name) {
    return addresses.of_global(addresses.symbols().find(name)).value();
  };
  const abi::OverlayTable table{
      .version = abi::kOverlayVersion,
      .overlay_count = static_cast<uint16_t>(row_count(members_)),
      .data_count = static_cast<uint16_t>(members_.data.size()),
      .once_count = static_cast<uint16_t>(once_count(members_)),
      .unpack = packer_.unpacker().empty() ? 0 : function(packer_.unpacker()),
      .verify = parts_.checksums ? function(kVerify) : 0,
      .counters =
          parts_.counters ? addresses.of_section(runtime_.state) + counters_offset(members_) : 0};
  Bytes bytes = bytes_of(table).copy();

  // Resident code: it overlaps nothing, and even a handler may "load" it.
  append(bytes, bytes_of(abi::OverlayRow{.address = UINT32_MAX,
                                         .id = static_cast<uint16_t>(id_of(kNone)),
                                         .flags = abi::kOverlayBuffer | abi::kOverlayPinnedOnLoad |
                                                  abi::kOverlayStartsGroup}));
  for (const abi::OverlayRow& row : rows(view)) {
    append(bytes, bytes_of(row));
  }
  made.contents[runtime_.table] = std::move(bytes);
  // It follows the veneers, which are code.
  if (parts_.automatic) made.symbols.push_back({std::string(arm::kDataMark), runtime_.table});
}

}  // namespace piggy::link::overlay
