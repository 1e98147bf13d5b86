#include "link/arm/veneers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

namespace piggy::link::arm {
namespace {

uint32_t distance(uint32_t a, uint32_t b) { return std::min(a - b, b - a); }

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
  pools_.locate(view.addresses);
  Changes changes;
  if (!lengthen(view.addresses) && !extend(view.addresses, changes)) {
    restless_rounds_ = 0;
    return {};
  }
  if (restless_rounds_++ == kMostRounds) {
    throw Error("each veneer that is added puts another branch out of reach",
                "compile with -ffunction-sections or -mlong-calls");
  }
  pools_.add_sizes(changes);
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
    const auto place = pools_.find(
        addresses, {section, branch.address(), branch.reach(), branch.from_thumb()}, changes);
    if (!place) continue;

    const bool to_thumb = branch.veneer_ends_in_thumb(
        branch.is_to_label() ? mappings.content_at(addresses, target, branch.destination())
                             : Content::unknown);
    const VeneerShape shape{
        .from_thumb = branch.from_thumb(),
        .to_thumb = to_thumb,
        .position_independent = is_position_independent_,
        .execute_only = (inputs.sections[section].flags & elf::kSectionPureCode) != 0,
        .near =
            !to_thumb && is_well_within(reach_of(Field::arm_branch),
                                        pools_.address_of({place->pool}), branch.destination())};
    by_key_.emplace(key_of(addresses, section, symbol, branch), veneers_.size());
    veneers_.push_back(
        {symbol, branch.displacement(), shape, pools_.take(place->pool, size_of(shape, core_))});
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
  pools_.empty_all();
  for (Veneer& veneer : veneers_)
    veneer.place = pools_.take(veneer.place.pool, size_of(veneer.shape, core_));
  return true;
}

void Veneers::write(const View& view, Made& made) const {
  const Addresses& addresses = view.addresses;
  for (const Veneer& veneer : veneers_) {
    pools_.write(
        veneer.place,
        assemble_veneer(veneer.shape, core_, address_of(veneer), destination_of(veneer, addresses)),
        fmt::format("__{}_veneer", addresses.name_of(veneer.symbol)), made);
  }
}

}  // namespace piggy::link::arm
