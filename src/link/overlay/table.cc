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

abi::OverlayRow row_for(const Member& member, const TableParts& parts, const Layout& layout,
                        const Render& render) {
  const OutputSection& section = member.in(layout);
  const bool is_packed = !member.packed.empty();
  abi::OverlayRow row{
      .address = section.address,
      .size = section.size,
      .load_address = section.load_address,
      .stored_size = section.stored_size,
      .flags = static_cast<uint8_t>((is_packed ? abi::kOverlayPacked : 0) |
                                    (member.is_buffer ? abi::kOverlayBuffer : 0) |
                                    (member.pinned ? abi::kOverlayPinnedOnLoad : 0)),
      .codec = is_packed ? parts.codec : abi::OverlayCodec::none};
  if (parts.checksums && !member.is_buffer) {
    const Bytes image = render(layout, section);
    row.checksum = abi::overlay_checksum(image.data(), image.size());
  }
  return row;
}

}  // namespace

void name_rows(Members& members, const Runtime& runtime, const Inputs& inputs, SymbolTable& symbols,
               Diagnostics& diagnostics) {
  if (members.overlays.size() > kMostOverlays) {
    throw Error(fmt::format("the script has {} overlays, and the manager takes at most {}",
                            members.overlays.size(), kMostOverlays),
                "put several functions in each");
  }
  for (MemberId id = 0; id < members.overlays.size(); ++id) {
    Member& member = members.overlays[id];
    const std::string name = std::string(kRowPrefix) + symbol_part(member.name);
    const SymbolId known = symbols.find(name);
    if (known != kNone && symbols[known].size != 0) {
      const Member& twin = members.overlays[members.find(symbol_part(member.name))];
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

  for (SymbolId id = 0; id < symbols.size(); ++id) {
    const std::string_view name = symbols[id].name;
    if (symbols[id].size != 0 || !name.starts_with(kRowPrefix) ||
        !program_uses(name, runtime, inputs, symbols)) {
      continue;
    }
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
  for (MemberId id = 0; id < members.overlays.size(); ++id) {
    abi::OverlayRow row = row_for(members.overlays[id], parts, layout, render);
    row.id = id_of(id);
    append(bytes, bytes_of(row));
  }
  for (const Member& member : members.data) {
    append(bytes, bytes_of(row_for(member, parts, layout, render)));
  }
  inputs.sections[runtime.table].content = inputs.keep(std::move(bytes));
}

}  // namespace piggy::link::overlay
