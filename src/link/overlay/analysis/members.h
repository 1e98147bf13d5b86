// The output sections that the manager loads.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "link/layout/layout.h"

namespace piggy::link::overlay {

struct Range {
  uint32_t start = 0;
  uint32_t size = 0;

  uint64_t end() const { return uint64_t{start} + size; }
  bool overlaps(Range other) const { return start < other.end() && other.start < end(); }
};

// An index in Members::overlays; kNone stands for resident code.
using MemberId = uint32_t;

// A section with a row in the table.
struct Member {
  std::string name;
  uint32_t placed = kNone;  // in Placement::sections
  Range range{};            // where it runs in the first layout, which tells who its rivals are
  uint32_t window = kNone;  // of that layout; kNone if it has no rival
  bool is_buffer = false;
  bool pinned = false;
  bool wiped_after_use = false;
  bool is_from_split = false;
  bool is_named = false;  // by PIGGY_OVERLAY in the program

  // Once it is loaded.
  bool stays() const { return window == kNone && !wiped_after_use; }
};

// Finds the members' sections in one layout.
class MemberSections {
 public:
  explicit MemberSections(const Layout& layout);

  OutputId id_of(const Member& member) const { return by_placed_.at(member.placed); }
  const OutputSection& operator[](const Member& member) const {
    return layout_.sections[id_of(member)];
  }

 private:
  const Layout& layout_;
  std::unordered_map<uint32_t, OutputId> by_placed_;
};

struct Members {
  std::vector<Member> overlays;
  std::vector<Member> data;          // stored away from where it runs, and no overlay
  std::vector<MemberId> by_section;  // for each input section
  MemberId base = kNone;             // is loaded before any other, so they call it directly

  bool can_be_evicted(MemberId id) const { return id != kNone && !overlays[id].stays(); }
  MemberId of(SectionId section) const {
    return section < by_section.size() ? by_section[section] : kNone;
  }
  // Two overlays whose addresses overlap. `b` may be kNone.
  bool are_rivals(MemberId a, MemberId b) const {
    return a != b && b != kNone && overlays[a].range.overlaps(overlays[b].range);
  }
  // "the overlays are .a, .b and .c"
  std::string list() const;
};

// The section that holds `manager` is no data to be copied: it runs where it is.
Members find_members(const Layout& layout, const Placement& placement, const Inputs& inputs,
                     SectionId manager, const Options& options, Diagnostics& diagnostics);

// For each output section, its index in Layout::windows, or kNone.
std::vector<uint32_t> windows_by_section(const Layout& layout);

// ".ov.a" gives "ova", as in __load_start_ova.
std::string symbol_part(std::string_view section_name);

}  // namespace piggy::link::overlay
