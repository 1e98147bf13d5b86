// The program's functions, and what each calls and refers to.
//
// A call within one input section often has no relocation, so the code is read for branches too.
// Where a call through a pointer leads is unknown; only that there is one is noted.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "link/arm/abi/decode.h"
#include "link/layout/layout.h"
#include "link/overlay/analysis/knots.h"
#include "link/overlay/analysis/members.h"

namespace piggy::link::overlay {

using FunctionId = uint32_t;

// The code from one symbol to the next.
struct Function {
  std::string_view name;  // that of its section, if no symbol starts it
  SectionId section = kNone;
  uint32_t start = 0;
  uint32_t size = 0;  // as its symbol says
  MemberId member = kNone;
  bool is_typed = false;  // its symbol is a function, not a mere label
  bool thumb = false;
  bool calls_pointers = false;
  bool is_pointed_at = false;
  bool may_use_floats = false;  // itself, or in code that the graph does not show
  bool returns = false;         // itself, or through a function that it jumps to
  bool jumps_through_pointers = false;
  bool ends_an_exception = false;
  // It keeps its return address or its stack pointer, as setjmp and a switch of coroutines do. So
  // it may return again, or only after anything else has run.
  bool saves_its_place = false;
  bool switches_stacks = false;
  bool has_landing = false;  // see Reference::Kind
  // It hands out an address in its section's code, and no relocation could change that.
  bool leaks_an_address = false;
  std::vector<FunctionId> callees{};
  std::vector<FunctionId> callers{};

  bool returns_from_pointer_calls() const { return is_pointed_at && returns; }
};

struct Location {
  SectionId section = kNone;
  uint32_t offset = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the comparison with 0 for a pointer
  friend auto operator<=>(const Location&, const Location&) = default;
};

// A relocation of an allocated section, whose target is in an input section.
struct Reference {
  // A landing is a label that its function hands out for others to jump to, as __builtin_setjmp
  // does.
  enum class Kind : uint8_t { call, function_pointer, landing, address };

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

// An instruction that leaves its function, to return to it or for good.
struct Call {
  FunctionId from = kNone;
  FunctionId to = kNone;  // kNone if it goes through a pointer, or to code that is not in the link
  arm::Instruction instruction;
  uint32_t relocation = kNone;  // its index in the section
  // Code follows it that the callee can return to. What is not a call returns for its function.
  bool comes_back = true;
  // It is data that follows, and no literal: an instruction written as a number, or something for
  // the callee to read.
  bool is_before_data = false;

  bool is_jump() const { return !instruction.is_call(); }
  bool is_through_pointer() const { return to == kNone && relocation == kNone; }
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
  std::vector<Call> calls;            // by place
  // Where clang's __builtin_setjmp makes the address of a landing, which has no relocation.
  std::vector<std::pair<FunctionId, arm::Instruction>> computed_landings;
  std::map<SectionId, arm::States> states;  // of each section of code
  // The names that the script gives to functions: PROVIDE(NMI_Handler = Default_Handler).
  std::unordered_map<SymbolId, Location> aliases;

  // kNone outside code.
  FunctionId at(Location location) const;
  // Any of its global names will do. kNone if there is none.
  FunctionId named(std::string_view name, const SymbolTable& symbols) const;

  std::span<const Call> calls_from(FunctionId function) const;
  Location place_of(const Call& call) const {
    return {functions[call.from].section, call.instruction.place};
  }

  // These follow direct calls.
  Successors callees() const;
  Routes routes_to(const std::function<bool(const Function&)>& is_goal) const;
  // The functions from `start` to its goal.
  static std::vector<FunctionId> chain(const Routes& routes, FunctionId start);
};

Graph read_graph(const Inputs& inputs, const SymbolTable& symbols, const Layout& layout,
                 const Members& members);

}  // namespace piggy::link::overlay
