#include "link/arm/pools.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace piggy::link::arm {

bool is_well_within(int32_t reach, uint32_t from, uint32_t to) {
  return std::min(from - to, to - from) < static_cast<uint32_t>(reach - reach / 8);
}

void Pools::locate(const Addresses& addresses) {
  for (Pool& pool : pools_) pool.address = addresses.of_section(pool.section);
}

std::optional<Pools::Place> Pools::find(const Addresses& addresses, const Caller& caller,
                                        Changes& changes) {
  const Layout& layout = addresses.layout();
  const Inputs& inputs = addresses.inputs();
  const SectionId section = caller.section;
  const OutputSection& output = layout.sections[layout.inputs[section].output];
  const auto is_on_its_side = [&](uint32_t address) {
    return !caller.must_precede || address > caller.address;
  };
  const auto is_close = [&](uint32_t address) {
    return is_well_within(caller.reach, caller.address, address);
  };
  std::vector<uint32_t>& own_pools = by_placed_[output.placed];
  for (const uint32_t index : own_pools) {
    const Pool& pool = pools_[index];
    if (is_close(pool.address + pool.size) && is_on_its_side(pool.address))
      return Place{index, pool.size};
  }

  const auto end_of = [&](SectionId id) {
    return layout.inputs[id].address + inputs.sections[id].size;
  };
  const auto last = std::find_if(output.inputs.rbegin(), output.inputs.rend(), [&](SectionId id) {
    const InputSection& each = inputs.sections[id];
    // The pools have just been tried.
    const bool is_code = each.is_code() && each.size != 0 && each.file != inputs.synthetic_file();
    return (id == section || is_code) && is_close(end_of(id));
  });
  // A section that is longer than the reach may still have its start close by.
  const bool after = last != output.inputs.rend();
  const SectionId anchor = after ? *last : section;
  const uint32_t address = after ? end_of(anchor) : layout.inputs[anchor].address;
  const auto offset = static_cast<int32_t>(address - caller.address - pc_bias(caller.is_thumb));
  if (offset < -caller.reach || offset >= caller.reach || !is_on_its_side(address))
    return std::nullopt;

  const uint32_t pure = inputs.sections[section].flags & elf::kSectionPureCode;
  const SectionId room = inputs.sections.size() + changes.edits.added.size();
  changes.edits.added.push_back(
      {.name = ".text.__stub",
       .file = inputs.synthetic_file(),
       .flags = static_cast<uint32_t>(elf::kSectionAlloc | elf::kSectionExecute | pure),
       .alignment = 4});
  changes.insertions.push_back({room, output.placed, anchor, after});
  own_pools.push_back(pools_.size());
  pools_.push_back({room, static_cast<uint32_t>(align_up(address, 4))});
  return Place{own_pools.back(), 0};
}

Pools::Place Pools::take(uint32_t pool, uint32_t size) {
  return {pool, std::exchange(pools_[pool].size, pools_[pool].size + size)};
}

void Pools::empty_all() {
  for (Pool& pool : pools_) pool.size = 0;
}

void Pools::add_sizes(Changes& changes) const {
  for (const Pool& pool : pools_) changes.edits.sizes.emplace_back(pool.section, pool.size);
}

void Pools::write(Place place, const VeneerCode& code, std::string name, Made& made) const {
  const Pool& pool = pools_[place.pool];
  if (pool.address % 4 != 0) {
    throw Error(
        fmt::format("{} would be at {:#x}, not at a multiple of 4", name, address_of(place)),
        "give its output section a SUBALIGN of at least 4");
  }
  Bytes& content = made.contents[pool.section];
  content.resize(pool.size);
  overwrite(content, place.offset, code.bytes);
  made.symbols.push_back({std::move(name), pool.section,
                          with_state(place.offset, code.mappings.front().kind == 't'),
                          static_cast<uint32_t>(code.bytes.size()), elf::SymbolType::function});
  add_mapping_symbols(code, pool.section, place.offset, made);
}

void add_mapping_symbols(const VeneerCode& code, SectionId section, uint32_t offset, Made& made) {
  for (const VeneerCode::Mapping& mapping : code.mappings) {
    made.symbols.push_back({{'$', mapping.kind}, section, offset + mapping.offset});
  }
}

}  // namespace piggy::link::arm
