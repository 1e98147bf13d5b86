#include "link/overlay/calls/routing.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "link/input/referent.h"
#include "link/overlay/calls/veneer_section.h"

namespace piggy::link::overlay {
namespace {

using arm::Managed;
using Kind = Reference::Kind;

// Static functions of many files may have one name.
class VeneerNames {
 public:
  std::string next(std::string_view function, std::string_view what, const SymbolTable& symbols) {
    for (int& number = last_numbers_[{function, what}];;) {
      ++number;
      std::string name = fmt::format("__{}_overlay_{}{}", function, what,
                                     number > 1 ? std::to_string(number) : "");
      if (symbols.find(name) == kNone) return name;
    }
  }

 private:
  std::map<std::pair<std::string_view, std::string_view>, int> last_numbers_;
};

std::vector<Home> homes_of(const Graph& graph, const Members& members) {
  std::vector<Home> homes;
  homes.reserve(graph.functions.size());
  for (const Function& each : graph.functions) {
    homes.push_back(members.can_be_evicted(each.member)
                        ? Home{each.member, members.overlays[each.member].window}
                        : Home());
  }
  return homes;
}

class Router {
 public:
  Router(const Routed& program, Runtime& runtime, SymbolTable& symbols)
      : graph_(program.graph),
        members_(program.members),
        handlers_(program.handlers),
        inputs_(program.inputs),
        runtime_(runtime),
        symbols_(symbols),
        crossings_(graph_, homes_of(graph_, members_), loaders_of(graph_, symbols),
                   runtime.has_threads()) {}

  // The veneers come first, so that all return points lie together.
  Routing run() && {
    for (const Call& call : graph_.calls) {
      if (crossings_.needs_stub(call) && !is_managers(graph_.place_of(call))) choose_way_back(call);
    }
    for (const Reference& reference : graph_.references) route(reference);
    for (const auto& [function, instruction] : graph_.computed_landings) {
      route_landing(function, instruction);
    }
    for (Stub& stub : stubs_) aim(stub);
    const uint32_t first_stub = content_.size();
    for (const Stub& stub : stubs_) add_stub(stub);
    finish(first_stub);
    return std::move(routing_);
  }

 private:
  struct Stub {
    const Call* call = nullptr;
    std::optional<Relocation> callee = {};  // none for a pointer
    std::optional<arm::Diversion> diversion = {};
  };

  arm::Cortex cortex() const { return runtime_.processor.cortex; }
  bool is_managers(Location place) const { return runtime_.owns(inputs_.sections[place.section]); }

  // Only an overlay that can be evicted needs to be noted.
  std::string_view way(const Way& way, MemberId member) const {
    return runtime_.has_threads() && members_.can_be_evicted(member) ? way.noting : way.plain;
  }

  Edits::Rewrite& rewrite_of(SectionId id) {
    const auto [known, is_new] = rewrites_.try_emplace(id);
    if (is_new) {
      known->second = {id, inputs_.sections[id].content.copy()};
      for (const Relocation each : inputs_.relocations_of(inputs_.sections[id])) {
        known->second.relocations.push_back(each);
      }
    }
    return known->second;
  }

  std::optional<arm::Diversion> divert(SectionId id, const arm::Instruction& instruction) {
    const auto known = rewrites_.find(id);
    const size_t size =
        known != rewrites_.end() ? known->second.content.size() : inputs_.sections[id].size;
    if (!arm::can_divert(instruction, size)) return std::nullopt;
    return arm::divert(instruction, cortex(), rewrite_of(id).content);
  }

  void redirect(SectionId id, const arm::Diversion& diversion, SymbolId to) {
    routing_.redirections.push_back(
        {id, kNone, {diversion.offset, diversion.type, SymbolRef::global(to), diversion.addend}});
  }

  Veneer return_point_of(const Call& call, Managed kind) const {
    const MemberId home = crossings_.home_of(call.from);
    const Location place = graph_.place_of(call);
    return {kind,
            home == kNone ? kLeave : way(kResume, home),
            home,
            {place.section, call.instruction.end()},
            call.instruction.thumb,
            call.instruction.reg};
  }

  void choose_way_back(const Call& call) {
    const Location place = graph_.place_of(call);
    if (call.relocation != kNone) {
      callees_[place] = kNone;
      stubs_.push_back({&call});
    } else if (const auto diversion = divert(place.section, call.instruction)) {
      stubs_.push_back({.call = &call, .diversion = diversion});
    } else {
      routing_.veneers.looked_up.push_back(return_point_of(call, Managed::return_point));
    }
  }

  SymbolId add(Veneer veneer, FunctionId function, std::string_view what) {
    veneer.offset = content_.size();
    const Bytes code = blank_code(veneer, cortex());
    append(content_, code);
    routing_.veneers.pieces.push_back(veneer);
    return define(symbols_, runtime_, names_.next(graph_.functions[function].name, what, symbols_),
                  runtime_.veneers, veneer.offset, code.size(), elf::SymbolType::function);
  }

  // Whether a call that is looked up may arrive here, and must be given its return point.
  bool translates(FunctionId id) const {
    const Function& function = graph_.functions[id];
    if (routing_.veneers.looked_up.empty() || !function.is_pointed_at || !function.returns) {
      return false;
    }
    // A veneer would change r12 before a handler of an A or R core has saved it.
    return crossings_.may_evict(id) && !function.ends_an_exception &&
           !std::ranges::binary_search(handlers_.functions, id);
  }

  SymbolId veneer_for(Location target, bool thumb, FunctionId id, bool is_landing = false) {
    const auto [known, is_new] = veneers_.try_emplace(target);
    if (!is_new) return known->second;
    const MemberId member = graph_.functions[id].member;
    const bool looks_up = !is_landing && translates(id);
    if (is_landing || member == kNone || !members_.overlays[member].wiped_after_use) {
      return known->second = add({Managed::entry, way(looks_up ? kTranslate : kEnter, member),
                                  member, target, thumb},
                                 id, is_landing ? "landing" : "veneer");
    }
    // Each step leads to the one that was added before it.
    const auto before = [&](std::string_view manager, MemberId whose, std::string_view what) {
      return add({Managed::entry,
                  manager,
                  whose,
                  {runtime_.veneers, routing_.veneers.pieces.back().offset},
                  true},
                 id, what);
    };
    add({Managed::entry, way(kEnter, member), member, target, thumb}, id, "step");
    known->second = before(kEnterOnce, member, looks_up ? "step" : "veneer");
    if (looks_up) known->second = before(kTranslate.plain, kNone, "veneer");
    return known->second;
  }

  bool needs_veneer(const Reference& reference) const {
    if (reference.kind == Kind::address || is_managers(reference.place) ||
        std::ranges::count(handlers_.direct_vectors, reference.place) != 0) {
      return false;
    }
    const MemberId from = members_.of(reference.place.section);
    const MemberId to = members_.of(reference.target.section);
    if (reference.kind == Kind::landing) return members_.can_be_evicted(to);
    if (reference.kind == Kind::function_pointer) return to != kNone || translates(reference.to);
    return to != kNone && from != to && (to != members_.base || from == kNone);
  }

  void route(const Reference& reference) {
    SymbolId to = kNone;
    if (reference.kind == Kind::call && !is_managers(reference.place) &&
        runtime_.threads == Threads::freertos &&
        graph_.functions[reference.to].name == kFreeRtosSwitch) {
      to = symbols_.find(kSwitchForFreeRtos);
      runtime_.need(kSwitchForFreeRtos);
    } else if (needs_veneer(reference)) {
      to = veneer_for(reference.target, reference.thumb, reference.to,
                      reference.kind == Kind::landing);
    } else {
      return;
    }
    if (callees_.contains(reference.place)) return void(callees_[reference.place] = to);
    routing_.redirections.push_back(
        {reference.place.section,
         reference.index,
         {reference.place.offset, reference.type, SymbolRef::global(to),
          static_cast<int32_t>(reference.addend - reference.past_symbol)}});
  }

  void route_landing(FunctionId id, const arm::Instruction& instruction) {
    const SectionId section = graph_.functions[id].section;
    if (crossings_.home_of(id) == kNone) return;
    const auto diversion = divert(section, instruction);
    if (!diversion) return;
    const SymbolId landing =
        veneer_for({section, instruction.address}, instruction.thumb, id, true);
    const Veneer giver{.kind = Managed::address,
                       .target = {runtime_.veneers, symbols_[landing].value},
                       .thumb = true,
                       .reg = instruction.reg};
    redirect(section, *diversion, add(giver, id, "setjmp"));
  }

  void aim(Stub& stub) {
    const Call& call = *stub.call;
    const Location place = graph_.place_of(call);
    constexpr int32_t kBias = arm::pc_bias(true);
    const auto call_of = [](SymbolId id) {
      return Relocation{0, arm::kThumbCall, SymbolRef::global(id), -kBias};
    };
    if (call.relocation != kNone && callees_.at(place) != kNone) {
      stub.callee = call_of(callees_.at(place));
    } else if (call.relocation != kNone) {
      const Relocation own =
          inputs_.relocations_of(inputs_.sections[place.section])[call.relocation];
      const int32_t past_symbol = own.addend + arm::pc_bias(call.instruction.thumb);
      const bool is_label =
          call.to != kNone && !call.instruction.thumb &&
          referent_of(inputs_, symbols_, own.symbol).type != elf::SymbolType::function;
      stub.callee = {0, arm::kThumbCall, own.symbol, past_symbol - kBias};
      // A symbol that has no state is taken to be in that of the branch.
      if (is_label) {
        const Location target{graph_.functions[call.to].section,
                              referent_of(inputs_, symbols_, own.symbol).value + past_symbol};
        stub.callee = call_of(veneer_for(target, false, call.to));
      }
    } else if (call.to != kNone) {
      const Location target{place.section, call.instruction.address};
      const Function& callee = graph_.functions[call.to];
      stub.callee = call_of(
          veneer_for(target, callee.is_typed ? callee.thumb : call.instruction.thumb, call.to));
    }
  }

  void add_stub(const Stub& stub) {
    const Call& call = *stub.call;
    const Location place = graph_.place_of(call);
    if (stub.callee) {
      relocations_.push_back(*stub.callee);
      relocations_.back().offset = content_.size() + arm::landing_pad_size(cortex());
    }
    const SymbolId id =
        add(return_point_of(call, stub.callee ? Managed::call : Managed::pointer_call), call.from,
            "call");
    if (stub.diversion) return redirect(place.section, *stub.diversion, id);
    Relocation own = inputs_.relocations_of(inputs_.sections[place.section])[call.relocation];
    own.symbol = SymbolRef::global(id);
    own.addend = -arm::pc_bias(call.instruction.thumb);
    routing_.redirections.push_back({place.section, call.relocation, own});
  }

  void finish(uint32_t first_stub) {
    Veneers& veneers = routing_.veneers;
    veneers.end_of_pieces = content_.size();
    const uint32_t table = pointer_calls_offset(veneers);
    content_.resize(table + pointer_calls_size(veneers));
    for (const auto& [name, offset] :
         {std::pair(kReturns, first_stub), {kReturnsEnd, table}, {kPointerCalls, table}}) {
      define(symbols_, runtime_, name, runtime_.veneers, offset, 0, elf::SymbolType::none);
    }
    for (const auto* list : {&veneers.pieces, &veneers.looked_up}) {
      for (const Veneer& veneer : *list) runtime_.need(veneer.manager);
    }
    routing_.rewrites.push_back({runtime_.veneers, std::move(content_), std::move(relocations_)});
    for (auto& [id, rewrite] : rewrites_) routing_.rewrites.push_back(std::move(rewrite));
  }

  const Graph& graph_;
  const Members& members_;
  const Handlers& handlers_;
  const Inputs& inputs_;
  Runtime& runtime_;
  SymbolTable& symbols_;
  const Crossings crossings_;

  Routing routing_;
  VeneerNames names_;
  Bytes content_;  // of the section of veneers, before any address is known
  std::vector<Relocation> relocations_;
  std::map<SectionId, Edits::Rewrite> rewrites_;
  std::map<Location, SymbolId> veneers_;  // by target
  std::vector<Stub> stubs_;
  // For each of those that has a relocation, the veneer that it goes on to, or kNone.
  std::map<Location, SymbolId> callees_;
};

}  // namespace

std::vector<FunctionId> loaders_of(const Graph& graph, const SymbolTable& symbols) {
  std::vector<FunctionId> loaders;
  for (const std::string_view name : kLoaders) {
    if (const FunctionId id = graph.named(name, symbols); id != kNone) loaders.push_back(id);
  }
  return loaders;
}

Routing route_calls(const Routed& program, Runtime& runtime, SymbolTable& symbols) {
  return Router(program, runtime, symbols).run();
}

}  // namespace piggy::link::overlay
