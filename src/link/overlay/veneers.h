// Sends calls through the manager, by changing what their relocations refer to. The rest of the
// linker then treats a veneer as one more Thumb function, and adds its own for range or state.
//
// A function of an overlay has one veneer, which is also its address wherever that is taken.
// A call out of an overlay needs none to be right, since any call that evicts the caller reloads it
// on returning. It gets one where that saves loads: resident code that calls a rival in a loop
// would otherwise have the caller reloaded after every round.
#pragma once

#include <vector>

#include "link/overlay/analysis/graph.h"
#include "link/overlay/analysis/handlers.h"
#include "link/overlay/analysis/rivals.h"
#include "link/overlay/runtime.h"

namespace piggy::link::overlay {

struct Veneer {
  uint32_t offset = 0;  // in the section of veneers
  Location target;
  bool thumb = false;
  MemberId member = kNone;
};

// Sizes the section and gives the veneers their symbols.
std::vector<Veneer> add_veneers(const Graph& graph, const Members& members,
                                const Handlers& handlers, const Evictions& evictions,
                                const Runtime& runtime, Inputs& inputs, SymbolTable& symbols);

void write_veneers(const std::vector<Veneer>& veneers, const Members& members,
                   const Runtime& runtime, const Layout& layout, const SymbolTable& symbols,
                   Inputs& inputs);

// A piece that clang has cut out of several functions, as it does at -Oz.
inline bool is_outlined(std::string_view function) {
  return function.starts_with("OUTLINED_FUNCTION_");
}

// No veneer can stand before a callee that depends on the caller's own return address, leaves its
// result in the flags, or is the end of its caller and pops that one's frame.
bool must_be_direct(const Reference& call, const Graph& graph);

// The id by which the manager knows an overlay, or resident code.
inline uint32_t id_of(MemberId member) { return abi::overlay_id(member == kNone ? 0 : member + 1); }

}  // namespace piggy::link::overlay
