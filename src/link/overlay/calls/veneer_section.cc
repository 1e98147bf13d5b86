#include "link/overlay/calls/veneer_section.h"

#include <algorithm>
#include <bit>

#include "link/arm/veneers.h"

namespace piggy::link::overlay {
namespace {

constexpr uint32_t kReturnPointSize = 12;

uint32_t target_of(const Veneer& veneer, const Addresses& addresses) {
  return arm::with_state(addresses.of_section(veneer.target.section) + veneer.target.offset,
                         veneer.thumb);
}

uint32_t bucket_count(const Veneers& veneers) {
  return 2 * std::bit_ceil(veneers.looked_up.size());
}

}  // namespace

Bytes blank_code(const Veneer& veneer, arm::Cortex cortex) {
  return arm::assemble_managed({.kind = veneer.kind, .reg = veneer.reg}, cortex, 0)
      .value_or(arm::VeneerCode())
      .bytes;
}

uint32_t pointer_calls_offset(const Veneers& veneers) {
  const size_t count = veneers.looked_up.size();
  return veneers.end_of_pieces + (count == 0 ? 0 : (count + 1) * kReturnPointSize);
}

uint32_t pointer_calls_size(const Veneers& veneers) {
  return veneers.looked_up.empty() ? 0 : sizeof(abi::PointerCalls) + 4 * bucket_count(veneers);
}

void VeneerSection::write(const View& view, Made& made) const {
  for (const Veneer& veneer : veneers_.pieces) write_piece(veneer, view.addresses, made);
  if (!veneers_.looked_up.empty()) write_looked_up(view.addresses, made);
}

void VeneerSection::write_piece(const Veneer& veneer, const Addresses& addresses,
                                Made& made) const {
  const SymbolId manager = addresses.symbols().find(veneer.manager);
  const bool is_resident = veneer.member == kNone && veneer.manager == kTranslate.plain;
  Bytes& section = made.contents[runtime_.veneers];
  const std::optional<arm::VeneerCode> code = arm::assemble_managed(
      {veneer.kind, manager == kNone ? 0 : addresses.of_global(manager).address,
       is_resident ? 0 : id_of(veneer.member), target_of(veneer, addresses), veneer.reg},
      runtime_.processor.cortex, addresses.of_section(runtime_.veneers) + section.size());
  if (!code) {
    throw Error("the script puts the overlay manager out of reach of its veneers",
                "let one *(.text) take the sections of both");
  }
  arm::add_mapping_symbols(*code, runtime_.veneers, section.size(), made);
  append(section, code->bytes);
}

void VeneerSection::write_looked_up(const Addresses& addresses, Made& made) const {
  std::vector<Veneer> points = veneers_.looked_up;
  const auto address_of = [&](const Veneer& each) { return target_of(each, addresses); };
  std::ranges::stable_sort(points, {}, address_of);
  for (const Veneer& point : points) write_piece(point, addresses, made);
  Bytes& section = made.contents[runtime_.veneers];
  section.resize(section.size() + kReturnPointSize, 0xff);

  const uint32_t lowest = address_of(points.front()), buckets = bucket_count(veneers_);
  const uint32_t last = address_of(points.back()) - lowest;
  const auto shift = static_cast<uint32_t>(std::bit_width(last / buckets));
  append(section, bytes_of(abi::PointerCalls{lowest, last + 1, shift}));
  const uint32_t first = addresses.of_section(runtime_.veneers) + veneers_.end_of_pieces;
  for (uint32_t bucket = 0, index = 0; bucket < buckets; ++bucket) {
    while (index < points.size() && (address_of(points[index]) - lowest) >> shift < bucket) ++index;
    append(section, bytes_of(Le32(first + index * kReturnPointSize - 4)));
  }
}

}  // namespace piggy::link::overlay
