// A placement while it is being made, when statements can still be put between others.
#pragma once

#include <list>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "link/layout/place/placement.h"

namespace piggy::link {

class Draft {
 public:
  using Statements = std::list<PlacedStatement>;
  using Place = Statements::iterator;

  std::vector<PlacedSection> sections;
  Statements statements;
  // Those that exist, in the order in which GNU ld makes them. It decides where notes go.
  std::vector<uint32_t> births;
  uint32_t home_of_commons = kNone;  // the first that has the pattern COMMON

  uint32_t add(PlacedSection section, Place before);
  Place place_of(uint32_t section) const { return places_[section]; }
  std::span<const uint32_t> named(std::string_view name) const;
  // The first of that name, or kNone.
  uint32_t find(std::string_view name) const;
  // The section before, or kNone.
  uint32_t previous(uint32_t section) const;

  // Where something goes that is to follow `section`, or with kNone to come first: after the
  // assignments that end that section, and before those that set the address of the next.
  Place place_after(uint32_t section);

 private:
  std::vector<Place> places_;
  std::unordered_map<std::string_view, std::vector<uint32_t>> by_name_;
};

// Gives the output section an address of its own, even if it stays empty.
void bring_into_being(PlacedSection& output);
// Gives the output section the traits, type and alignment that follow from holding the input.
void absorb(PlacedSection& output, const InputSection& input, bool kept);
void absorb_data(PlacedSection& output);

}  // namespace piggy::link
