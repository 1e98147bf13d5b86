// --overlay-split: cuts an output section into what stays loaded, which keeps the section's name
// and symbols, and OVERLAYs that follow it. From then on the link is as if the script had said so.
#pragma once

#include <deque>

#include "link/overlay/split/subject.h"
#include "link/overlay/traffic/profile.h"

namespace piggy::link::overlay {

struct Split {
  Placement placement;
  std::deque<script::Overlay> windows = {};  // the placement points into them
  // The start-up code does not copy what stays loaded, so the manager must.
  bool has_base = false;
  std::string script = {};  // what stands for the section's statement
};

struct Unsplit {
  const link::Options& options;
  const Addresses& addresses;  // under a first layout
  const Placement& placement;
  const Runtime& runtime;
  const arm::Core& core;
  std::span<const Profile> profiles;
  std::string_view entry;
};

// The size of the veneers is only estimated, so `spare` bytes are left unused.
Split split_section(const Unsplit& program, uint32_t spare, Diagnostics& diagnostics);

// The RAM that the section and its windows take under the last layout.
uint64_t ram_of(const Split& split, std::string_view section, const Placement& placement,
                const Layout& layout);

}  // namespace piggy::link::overlay
