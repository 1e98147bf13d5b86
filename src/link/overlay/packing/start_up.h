// How the sections that are stored away from where they run, and are no overlays, get there.
//
// A program may call piggy_unpack_data. Otherwise its start-up code copies them, and stays as it
// is: the copy's source is led to its destination, so that it does no harm, and the next call is
// led through a thunk that unpacks. The copy marks the time at which the RAM is on and the data not
// yet needed, wherever SystemInit comes, and that call is the nearest place that a linker can hook.
#pragma once

#include "link/layout/addresses.h"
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

// What is left to do for start-up code that makes its own copies, once addresses are known.
class StartUpThunks {
 public:
  // Nothing is packed yet in `layout`.
  StartUpThunks(const Members& members, const Layout& layout);

  static bool are_planned(const Runtime& runtime);
  // Gives each thunk its callee, which by now may be a veneer.
  static std::vector<Edits::Rewrite> with_callees(const Addresses& addresses);
  // In the script's copy tables, leads each source to its destination.
  void disarm_tables(Layout& layout) const;

 private:
  std::vector<const script::Data*> sources_;
};

}  // namespace piggy::link::overlay
