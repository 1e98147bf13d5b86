// How the sections that are stored away from where they run, and are no overlays, get there.
#pragma once

#include "link/input/redirections.h"
#include "link/overlay/analysis/members.h"
#include "link/overlay/runtime/runtime.h"

namespace piggy::link::overlay {

struct StartUp {
  const Options& options;
  std::string_view entry;
  const std::vector<bool>& is_used;  // by symbol
  const Inputs& inputs;
  const Placement& placement;
  const Layout& layout;  // a first one
};

// Leaves in `members.data` the sections that the manager sets up.
std::vector<Redirection> plan_start_up(const StartUp& program, Members& members, Runtime& runtime,
                                       SymbolTable& symbols, Diagnostics& diagnostics);

}  // namespace piggy::link::overlay
