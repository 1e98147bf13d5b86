#include "link/overlay/table.h"

#include <fmt/core.h>

#include <bit>

#include "link/overlay/veneers.h"

namespace piggy::link::overlay {
namespace {

static_assert(std::endian::native == std::endian::little, "rows are written as they are in memory");

constexpr size_t kMostOverlays = 16000;  // an id has 16 bits

uint32_t row_count(const Members& members) { return 1 + members.overlays.size(); }
uint32_t counters_offset(const Members& members) { return abi::overlay_id(row_count(members)); }

abi::OverlayRow row_for(const Member& member, const OutputSection& section,
                        const TableParts& parts) {
  const bool is_packed = !member.packed.empty();
  return {.address = section.address,
          .size = section.size,
          .load_address = section.load_address,
          .stored_size = section.stored_size,
          .flags = static_cast<uint8_t>((is_packed ? abi::kOverlayPacked : 0) |
                                        (member.is_buffer ? abi::kOverlayBuffer : 0) |
                                        (member.pinned ? abi::kOverlayPinnedOnLoad : 0)),
          .codec = is_packed ? parts.codec : abi::OverlayCodec::none};
}

// Those of the overlays, then those of the data.
std::vector<abi::OverlayRow> rows_for(const Members& members, const TableParts& parts,
                                      const Layout& layout, const Render& render) {
  const MemberSections sections(layout);
  std::vector<abi::OverlayRow> rows;
  std::vector<OutputId> checked;
  for (const auto* list : {&members.overlays, &members.data}) {
    for (const Member& member : *list) {
      rows.push_back(row_for(member, sections[member], parts));
      if (parts.checksums && !member.is_buffer) checked.push_back(sections.id_of(member));
    }
  }
  for (MemberId id = 0; id < members.overlays.size(); ++id) rows[id].id = id_of(id);
  if (checked.empty()) return rows;

  const std::vector<Bytes> images = render(layout, checked);
  auto image = images.begin();
  for (abi::OverlayRow& row : rows) {
    if ((row.flags & abi::kOverlayBuffer) != 0) continue;
    row.checksum = abi::overlay_checksum(image->data(), image->size());
    ++image;
  }
  return rows;
}

}  // namespace

void name_rows(Members& members, const Runtime& runtime, const Inputs& inputs, SymbolTable& symbols,
               Diagnostics& diagnostics) {
  if (members.overlays.size() > kMostOverlays) {
    throw Error(fmt::format("the script has {} overlays, and the manager takes at most {}",
                            members.overlays.size(), kMostOverlays),
                "put several functions in each");
  }
  const std::vector<bool> is_used = used_symbols(runtime, inputs, symbols);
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
    define(symbols, runtime, name, runtime.table,
           sizeof(abi::OverlayTable) + (1 + id) * sizeof(abi::OverlayRow), sizeof(abi::OverlayRow),
           elf::SymbolType::object);
  }

  for (SymbolId id = 0; id < is_used.size(); ++id) {
    const std::string_view name = symbols[id].name;
    if (symbols[id].size != 0 || !name.starts_with(kRowPrefix) || !is_used[id]) continue;
    diagnostics.add({.message = fmt::format("PIGGY_OVERLAY({}): there is no such overlay",
                                            name.substr(kRowPrefix.size())),
                     .help = members.list()});
  }
}

void size_table(const Members& members, const TableParts& parts, const Runtime& runtime,
                Inputs& inputs, SymbolTable& symbols) {
  const uint32_t table_size = sizeof(abi::OverlayTable) +
                              (row_count(members) + members.data.size()) * sizeof(abi::OverlayRow);
  const uint32_t state_size =
      counters_offset(members) + (parts.counters ? 4 * row_count(members) : 0);
  constexpr elf::SymbolType kType = elf::SymbolType::object;
  define(symbols, runtime, kTable, runtime.table, 0, sizeof(abi::OverlayTable), kType);
  define(symbols, runtime, kState, runtime.state, 0, state_size, kType);
  define(symbols, runtime, kFirstContext, runtime.state, state_size, context_size(parts.depth),
         kType);
  inputs.sections[runtime.table].size = table_size;
  inputs.sections[runtime.state].size = state_size + context_size(parts.depth);
}

void write_table(const Members& members, const TableParts& parts, const Runtime& runtime,
                 const Layout& layout, const SymbolTable& symbols, const Render& render,
                 Inputs& inputs) {
  const auto function = [&](std::string_view name) {
    const Symbol& symbol = symbols[symbols.find(name)];
    return (layout.inputs[symbol.section].address + symbol.value) | 1;
  };
  const abi::OverlayTable table{
      .version = abi::kOverlayVersion,
      .overlay_count = static_cast<uint16_t>(row_count(members)),
      .data_count = static_cast<uint16_t>(members.data.size()),
      .depth = parts.depth,
      .unpack = parts.codec != abi::OverlayCodec::none ? function(decoder_of(parts.codec)) : 0,
      .verify = parts.checksums ? function(kVerify) : 0,
      .counters =
          parts.counters ? layout.inputs[runtime.state].address + counters_offset(members) : 0};
  Bytes bytes = bytes_of(table).copy();

  // Resident code: it overlaps nothing, and even a handler may "load" it.
  append(bytes,
         bytes_of(abi::OverlayRow{.address = UINT32_MAX,
                                  .id = static_cast<uint16_t>(id_of(kNone)),
                                  .flags = abi::kOverlayBuffer | abi::kOverlayPinnedOnLoad}));
  for (const abi::OverlayRow& row : rows_for(members, parts, layout, render)) {
    append(bytes, bytes_of(row));
  }
  inputs.sections[runtime.table].content = inputs.keep(std::move(bytes));
}

}  // namespace piggy::link::overlay
