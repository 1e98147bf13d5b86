#include "link/layout/place/draft.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace piggy::link {
namespace {

using elf::SectionType;

constexpr std::pair<std::string_view, SectionType> kTypesByName[] = {
    {".text", SectionType::progbits},
    {".rodata", SectionType::progbits},
    {".data", SectionType::progbits},
    {".tdata", SectionType::progbits},
    {".bss", SectionType::nobits},
    {".tbss", SectionType::nobits},
    {".noinit", SectionType::nobits},
    {".init_array", SectionType::init_array},
    {".preinit_array", SectionType::preinit_array},
    {".fini_array", SectionType::fini_array}};

// The traits that are left of an input's under (NOLOAD) and the like.
Traits under_section_type(const PlacedSection& output, Traits traits) {
  if (!output.statement) return traits;
  if (output.statement->read_only) traits |= trait::kReadOnly;
  switch (output.statement->type) {
    case script::SectionType::not_allocated: return traits & ~trait::kAllocated;
    case script::SectionType::no_load:
      return (traits & ~(trait::kLoaded | trait::kContent)) | trait::kNeverLoaded;
    default: return traits;
  }
}

}  // namespace

uint32_t Draft::add(PlacedSection section, Place before) {
  const uint32_t index = sections.size();
  by_name_[section.name].push_back(index);
  sections.push_back(std::move(section));
  places_.push_back(statements.insert(before, index));
  return index;
}

std::span<const uint32_t> Draft::named(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::span<const uint32_t>() : found->second;
}

uint32_t Draft::find(std::string_view name) const {
  const std::span<const uint32_t> all = named(name);
  return all.empty() ? kNone : all.front();
}

uint32_t Draft::previous(uint32_t section) const {
  for (Place place = places_[section]; place != statements.begin();) {
    if (const auto* index = std::get_if<uint32_t>(&*--place)) return *index;
  }
  return kNone;
}

Draft::Place Draft::place_after(uint32_t section) {
  // Nothing may come between the members of an overlay.
  while (section != kNone && sections[section].overlay && !sections[section].is_last_member()) {
    ++section;
  }
  // The first move of dot in a script sets the address of everything.
  bool skip_move = section == kNone;
  std::optional<Place> first_move;
  Place place = section == kNone ? statements.begin() : std::next(places_[section]);
  for (; place != statements.end(); ++place) {
    if (const auto* index = std::get_if<uint32_t>(&*place)) {
      const PlacedSection& next = sections[*index];
      const bool is_in_memory = !next.has_input || (next.traits & trait::kAllocated);
      return is_in_memory ? first_move.value_or(place) : place;
    }
    const auto* assignment = std::get_if<const script::Assignment*>(&*place);
    if (!assignment || !(*assignment)->moves_dot() || first_move) continue;
    if (!std::exchange(skip_move, false)) first_move = place;
  }
  return place;
}

void bring_into_being(PlacedSection& output) {
  if (std::exchange(output.exists, true)) return;
  for (const auto& [name, type] : kTypesByName) {
    const bool is_of_family = output.name.starts_with(name) && (output.name.size() == name.size() ||
                                                                output.name[name.size()] == '.');
    if (is_of_family) output.type = type;
  }
  if (output.name.starts_with(".note")) output.type = SectionType::note;
  // Even Microchip's .relocate, which no orphan then finds like itself.
  if (output.name.starts_with(".rel")) output.type = SectionType::rel;
}

void absorb(PlacedSection& output, const InputSection& input, bool kept) {
  const Traits own = traits_of(input) | (kept ? trait::kKept : 0);
  Traits traits = under_section_type(output, own);
  bring_into_being(output);
  // One writable input makes it writable for good.
  if (!(traits & trait::kReadOnly)) output.traits &= ~trait::kReadOnly;
  if (output.has_input) traits &= ~trait::kReadOnly;
  output.traits |= traits;
  output.has_mergeable_input |= (input.flags & elf::kSectionMerge) != 0;
  output.has_linked_input |= input.linked_to != kNone;
  output.alignment = std::max(output.alignment, input.alignment);

  if (std::exchange(output.has_input, true)) return;
  const bool is_array =
      output.type >= SectionType::init_array && output.type <= SectionType::preinit_array;
  const bool gives_type = output.traits == own && input.name != "COMMON";
  if (!is_array && output.type != SectionType::rel)
    output.type = gives_type ? input.type : SectionType::null;
}

void absorb_data(PlacedSection& output) {
  Traits traits = under_section_type(output, trait::kAllocated | trait::kLoaded | trait::kContent);
  if (!(traits & trait::kAllocated)) traits = trait::kContent;
  if (!output.exists) traits |= trait::kReadOnly;
  bring_into_being(output);
  output.traits |= traits;
}

}  // namespace piggy::link
