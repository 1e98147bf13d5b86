// Sends calls through the manager, by redirecting their relocations. The rest of the
// linker then treats a veneer as one more Thumb function, and adds its own for range or state.
//
// A function of an overlay has one veneer, which is also its address wherever that is taken.
// A call out of an overlay needs none to be right, since any call that evicts the caller reloads it
// on returning. It gets one where that saves loads: resident code that calls a rival in a loop
// would otherwise have the caller reloaded after every round.
#pragma once

#include <vector>

#include "link/layout/maker.h"
#include "link/overlay/analysis/graph.h"
#include "link/overlay/analysis/handlers.h"
#include "link/overlay/analysis/rivals.h"
#include "link/overlay/runtime/runtime.h"

namespace piggy::link::overlay {

struct Veneer {
  uint32_t offset = 0;  // in the section of veneers
  Location target;
  bool thumb = false;
  MemberId member = kNone;
};

struct Routing {
  std::vector<Veneer> veneers;
  uint32_t size = 0;  // of them all
  std::vector<Redirection> redirections;
};

// Also gives the veneers their symbols.
Routing route_calls(const Graph& graph, const Members& members, const Handlers& handlers,
                    const Evictions& evictions, const Runtime& runtime, const Inputs& inputs,
                    SymbolTable& symbols);

class VeneerSection : public Maker {
 public:
  VeneerSection(const std::vector<Veneer>& veneers, const Members& members, const Runtime& runtime)
      : veneers_(veneers), members_(members), runtime_(runtime) {}

  void write(const View& view, Made& made) const override;

 private:
  const std::vector<Veneer>& veneers_;
  const Members& members_;
  const Runtime& runtime_;
};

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
