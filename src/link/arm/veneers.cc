#include "link/arm/veneers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

namespace piggy::link::arm {
namespace {

uint32_t distance(uint32_t a, uint32_t b) { return std::min(a - b, b - a); }

// Leaves an eighth of the reach for the veneers that are still to come.
bool is_well_within(int32_t reach, uint32_t from, uint32_t to) {
  return distance(from, to) < static_cast<uint32_t>(reach - reach / 8);
}

uint32_t size_of(const VeneerShape& shape, const Core& core) {
  return assemble_veneer(shape, core, 0, 0).bytes.size();
}

}  // namespace

Veneers::Key Veneers::key_of(const Addresses& addresses, SectionId section, SymbolRef symbol,
                             const Branch& branch) {
  const Layout& layout = addresses.layout();
  return {layout.sections[layout.inputs[section].output].placed, addresses.identity_of(symbol),
          branch.displacement(), branch.from_thumb(), branch.to_thumb()};
}

uint32_t Veneers::destination_of(const Veneer& veneer, const Addresses& addresses) {
  return (addresses.of(veneer.symbol).address + veneer.displacement) & ~1U;
}

std::optional<uint32_t> Veneers::find(const Addresses& addresses, SectionId section,
                                      SymbolRef symbol, const Branch& branch) const {
  const auto [first, end] = by_key_.equal_range(key_of(addresses, section, symbol, branch));
  for (auto each = first; each != end; ++each) {
    const uint32_t address = address_of(veneers_[each->second]);
    if (branch.reaches(address)) return address;
  }
  return std::nullopt;
}

Changes Veneers::resize(const View& view, Diagnostics&) {
  constexpr int kMostRounds = 30;
  for (Pool& pool : pools_) pool.address = view.addresses.of_section(pool.section);
  Changes changes;
  if (!lengthen(view.addresses) && !extend(view.addresses, changes)) {
    restless_rounds_ = 0;
    return {};
  }
  if (restless_rounds_++ == kMostRounds) {
    throw Error("each veneer that is added puts another branch out of reach",
                "compile with -ffunction-sections or -mlong-calls");
  }
  for (const Pool& pool : pools_) changes.edits.sizes.emplace_back(pool.section, pool.size);
  return changes;
}

// Adds what the branches need under this layout.
bool Veneers::extend(const Addresses& addresses, Changes& changes) {
  const Inputs& inputs = addresses.inputs();
  const size_t before = veneers_.size();
  Mappings mappings(inputs);
  unusual_ = find_unusual_branches(addresses, core_, threads_);
  for (const auto& [section, symbol, target, branch] : unusual_) {
    if (branch.is_direct() || !branch.may_use_veneer()) continue;
    if (find(addresses, section, symbol, branch)) continue;
    const auto pool = pool_for(addresses, section, branch, changes);
    if (!pool) continue;
    Pool& room = pools_[*pool];
    const bool to_thumb = branch.veneer_ends_in_thumb(
        branch.is_to_label() ? mappings.content_at(addresses, target, branch.destination())
                             : Content::unknown);
    const VeneerShape shape{
        .from_thumb = branch.from_thumb(),
        .to_thumb = to_thumb,
        .position_independent = is_position_independent_,
        .execute_only = (inputs.sections[section].flags & elf::kSectionPureCode) != 0,
        .near = !to_thumb &&
                is_well_within(reach_of(Field::arm_branch), room.address, branch.destination())};
    by_key_.emplace(key_of(addresses, section, symbol, branch), veneers_.size());
    veneers_.push_back({symbol, branch.displacement(), shape, *pool, room.size});
    room.size += size_of(shape, core_);
  }
  return veneers_.size() != before;
}

// Gives the long form to the short veneers whose destination has moved away.
bool Veneers::lengthen(const Addresses& addresses) {
  constexpr uint32_t kReach = (1 << 25) - 16;
  bool changed = false;
  for (Veneer& veneer : veneers_) {
    if (veneer.shape.near &&
        distance(address_of(veneer), destination_of(veneer, addresses)) >= kReach) {
      veneer.shape.near = false;
      changed = true;
    }
  }
  if (!changed) return false;
  for (Pool& pool : pools_) pool.size = 0;
  for (Veneer& veneer : veneers_) {
    uint32_t& size = pools_[veneer.pool].size;
    veneer.offset = std::exchange(size, size + size_of(veneer.shape, core_));
  }
  return true;
}

std::optional<uint32_t> Veneers::pool_for(const Addresses& addresses, SectionId section,
                                          const Branch& branch, Changes& changes) {
  const Layout& layout = addresses.layout();
  const Inputs& inputs = addresses.inputs();
  const OutputSection& output = layout.sections[layout.inputs[section].output];
  const auto is_close = [&](uint32_t address) {
    return is_well_within(branch.reach(), branch.address(), address);
  };
  std::vector<uint32_t>& own_pools = pools_by_placed_[output.placed];
  for (const uint32_t index : own_pools) {
    const Pool& pool = pools_[index];
    if (is_close(pool.address + pool.size)) return index;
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
  if (!branch.reaches(address)) return std::nullopt;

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
  return pools_.size() - 1;
}

void Veneers::write(const View& view, Made& made) const {
  const Addresses& addresses = view.addresses;
  for (const Veneer& veneer : veneers_) {
    const SectionId section = pools_[veneer.pool].section;
    if (addresses.of_section(section) % 4 != 0) {
      throw Error(fmt::format("the veneer for {} would be at {:#x}, not at a multiple of 4",
                              addresses.name_of(veneer.symbol), addresses.of_section(section)),
                  "give its output section a SUBALIGN of at least 4");
    }
    const VeneerCode code =
        assemble_veneer(veneer.shape, core_, address_of(veneer), destination_of(veneer, addresses));
    append(made.contents[section], code.bytes);
    made.symbols.push_back({fmt::format("__{}_veneer", addresses.name_of(veneer.symbol)), section,
                            veneer.offset | (veneer.shape.from_thumb ? 1 : 0),
                            static_cast<uint32_t>(code.bytes.size()), elf::SymbolType::function});
    add_mapping_symbols(code, section, veneer.offset, made);
  }
}

void add_mapping_symbols(const VeneerCode& code, SectionId section, uint32_t offset, Made& made) {
  for (const VeneerCode::Mapping& mapping : code.mappings) {
    made.symbols.push_back({{'$', mapping.kind}, section, offset + mapping.offset});
  }
}

}  // namespace piggy::link::arm
