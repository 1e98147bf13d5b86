// Finds the overlays of a program, checks it, and decides which calls go through the manager.
#pragma once

#include <string_view>
#include <vector>

#include "link/overlay/analysis/rivals.h"
#include "link/overlay/calls/routing.h"
#include "link/overlay/table.h"

namespace piggy::link::overlay {

struct Plan {
  Options options;
  Runtime runtime;
  Members members = {};
  TableParts parts = {};
  Veneers veneers = {};
  EvictingCallsByPair evicting_calls = {};
  Traffic traffic = {};
};

struct Planned {
  Plan plan;
  SymbolTable symbols;  // with those of the table and the veneers
  Edits edits = {};     // size the linker's own sections, and choose among the manager's
  std::vector<Redirection> redirections = {};
};

// Drops what the program does not need of the manager, as far as is known before a layout.
Edits trim_manager(const Runtime& runtime, const Inputs& inputs, const SymbolTable& symbols);

struct Unplanned {
  std::string_view entry;
  std::span<const Profile> profiles;
  const Inputs& inputs;
  const Placement& placement;
  const Layout& layout;  // a first one, with that manager
};

Planned plan_overlays(const Options& options, const Runtime& runtime, const Unplanned& program,
                      SymbolTable symbols, Diagnostics& diagnostics);

}  // namespace piggy::link::overlay
