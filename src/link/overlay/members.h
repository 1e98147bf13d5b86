// The output sections that the manager loads.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "link/layout/layout.h"

namespace piggy::link::overlay {

// Gives the relocated bytes of an output section.
using Render = std::function<Bytes(const Layout& layout, const OutputSection& section)>;

// An index in Members::overlays; kNone stands for resident code.
using MemberId = uint32_t;

// A section with a row in the table. Its addresses still change, so they are not kept here.
struct Member {
  std::string name;
  uint32_t placed = kNone;  // in Placement::sections
  bool is_buffer = false;
  bool pinned = false;
  bool wiped_after_use = false;
  bool is_named = false;           // by PIGGY_OVERLAY in the program
  std::vector<MemberId> rivals{};  // the overlays whose addresses overlap its own
  Bytes packed{};                  // its load image, unless that is the section as it is

  const OutputSection& in(const Layout& layout) const;
};

struct Members {
  std::vector<Member> overlays;
  std::vector<Member> data;          // stored away from where it runs, and no overlay
  std::vector<MemberId> by_section;  // for each input section

  MemberId of(SectionId section) const {
    return section < by_section.size() ? by_section[section] : kNone;
  }
  // By its section's name, or by that as it appears in a symbol.
  MemberId find(std::string_view name) const;
  // "the overlays are .a, .b and .c"
  std::string list() const;
};

// The section that holds `manager` is no data to be copied: it runs where it is.
Members find_members(const Layout& layout, Placement& placement, const Inputs& inputs,
                     SectionId manager, const Options& options, Diagnostics& diagnostics);

// ".ov.a" gives "ova", as in __load_start_ova.
std::string symbol_part(std::string_view section_name);

}  // namespace piggy::link::overlay
