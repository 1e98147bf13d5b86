// Sends calls through the manager, by redirecting their relocations. The rest of the linker then
// treats a veneer or a stub as one more Thumb function, and adds its own for range or state.
//
// A function of an overlay has one veneer, which is also its address wherever that is taken.
//
// A call through a pointer has no relocation, so its instruction is changed into a branch. Where
// that cannot be done, every function that it may reach gets a veneer, which finds the call's
// return point by the return address. That is slower, and code outside the link does not take part.
#pragma once

#include <vector>

#include "link/arm/abi/managed_code.h"
#include "link/input/redirections.h"
#include "link/overlay/analysis/handlers.h"
#include "link/overlay/calls/crossings.h"
#include "link/overlay/runtime/runtime.h"

namespace piggy::link::overlay {

// A piece of the section of veneers.
struct Veneer {
  arm::Managed kind = arm::Managed::entry;
  std::string_view manager = {};  // the function that it leads to
  MemberId member = kNone;
  Location target = {};
  bool thumb = false;
  uint8_t reg = 0;
  uint32_t offset = 0;
};

struct Veneers {
  std::vector<Veneer> pieces;
  // The return points of the calls that are looked up. They follow, and then comes their table.
  std::vector<Veneer> looked_up;
  uint32_t end_of_pieces = 0;
};

struct Routing {
  Veneers veneers;
  std::vector<Redirection> redirections;
  std::vector<Edits::Rewrite> rewrites;  // of the section of veneers, and of those with islands
};

struct Routed {
  const Graph& graph;
  const Members& members;
  const Handlers& handlers;
  const Inputs& inputs;
};

// Also gives the veneers their symbols, and adds to the runtime's parts.
Routing route_calls(const Routed& program, Runtime& runtime, SymbolTable& symbols);

// The functions that load an overlay by name.
std::vector<FunctionId> loaders_of(const Graph& graph, const SymbolTable& symbols);

// The id by which the manager knows an overlay, or resident code.
inline uint32_t id_of(MemberId member) { return abi::overlay_id(member == kNone ? 0 : member + 1); }

}  // namespace piggy::link::overlay
