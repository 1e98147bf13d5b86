// The program's functions, and what each calls and refers to.
//
// A call within one input section often has no relocation, so the code is read for branches too.
// Where a call through a pointer leads is unknown; only that there is one is noted.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "link/layout/layout.h"
#include "link/overlay/analysis/members.h"

namespace piggy::link::overlay {

using FunctionId = uint32_t;

// The code from one symbol to the next.
struct Function {
  std::string_view name;  // that of its section, if no symbol starts it
  SectionId section = kNone;
  uint32_t start = 0;
  MemberId member = kNone;
  bool is_typed = false;  // its symbol is a function, not a mere label
  bool thumb = false;
  bool calls_pointers = false;
  bool is_pointed_at = false;
  bool may_use_floats = false;  // itself, or in code that the graph does not show
  std::vector<FunctionId> callees{};
  std::vector<FunctionId> callers{};
};

struct Location {
  SectionId section = kNone;
  uint32_t offset = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the comparison with 0 for a pointer
  friend auto operator<=>(const Location&, const Location&) = default;
};

// A relocation of an allocated section, whose target is in an input section.
struct Reference {
  enum class Kind : uint8_t { call, function_pointer, address };

  Kind kind = Kind::address;
  Location place;
  uint32_t index = 0;  // of the relocation in the section; kNone for a relative word that has none
  uint8_t type = 0;    // that of the relocation, or that which it would have
  int32_t addend = 0;
  Location target;
  uint32_t past_symbol = 0;  // how much of the target's offset comes from the addend
  bool thumb = false;        // the state in which the target runs
  bool is_jump = false;      // a call that leaves lr as it is
  FunctionId from = kNone;   // kNone in data
  FunctionId to = kNone;
};

// From a function, by the fewest calls, to one that is sought. Both are kNone if there is no way.
struct Route {
  FunctionId next = kNone;  // itself, if it is the goal
  FunctionId goal = kNone;

  bool exists() const { return goal != kNone; }
};
using Routes = std::vector<Route>;  // by function

struct Graph {
  std::vector<Function> functions;    // by section and start
  std::vector<Reference> references;  // by place
  // The names that the script gives to functions: PROVIDE(NMI_Handler = Default_Handler).
  std::unordered_map<SymbolId, Location> aliases;

  // kNone outside code.
  FunctionId at(Location location) const;
  // Any of its global names will do. kNone if there is none.
  FunctionId named(std::string_view name, const SymbolTable& symbols) const;

  // Follows direct calls.
  Routes routes_to(const std::function<bool(const Function&)>& is_goal) const;
  // The functions from `start` to its goal.
  static std::vector<FunctionId> chain(const Routes& routes, FunctionId start);
};

Graph read_graph(const Inputs& inputs, const SymbolTable& symbols, const Layout& layout,
                 const Members& members);

}  // namespace piggy::link::overlay
