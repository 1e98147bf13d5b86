#include "link/overlay/veneers.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "link/arm/veneers.h"

namespace piggy::link::overlay {
namespace {

using Kind = Reference::Kind;

bool is_wiped_after_use(MemberId member, const Members& members) {
  return member != kNone && members.overlays[member].wiped_after_use;
}

// For each overlay, the resident functions that it calls through a veneer.
class CallsOut {
 public:
  CallsOut(const Graph& graph, const Members& members, const Evictions& evictions,
           const SymbolTable& symbols)
      : graph_(graph),
        members_(members),
        evictions_(evictions),
        has_constants_(members.overlays.size()),
        pointed_into_(overlays_pointed_into(graph, members)),
        to_pointer_calls_(graph.routes_to(&Function::calls_pointers)) {
    for (const Reference& each : graph.references) {
      const MemberId member = members.of(each.target.section);
      if (each.kind == Kind::address && each.to == kNone && member != kNone) {
        has_constants_[member] = true;
      }
    }
    std::set<const Function*> loaders;
    for (const auto* name : {"piggy_overlay_load", "piggy_overlay_pin", "piggy_overlay_wipe"}) {
      const FunctionId id = graph.named(name, symbols);
      if (id != kNone) loaders.insert(&graph.functions[id]);
    }
    to_loaders_ = graph.routes_to([&](const Function& each) { return loaders.contains(&each); });
  }

  // The callee may have been given the caller's constants. Without a veneer they stay in place
  // whenever it runs.
  bool needs_veneer(MemberId caller, const Reference& call) const {
    const FunctionId callee = call.to;
    if (must_be_direct(call, graph_)) return false;
    if (to_loaders_[callee].exists()) return true;
    if (has_constants_[caller]) return false;
    return evictions_.rival_reached(caller, callee) != kNone ||
           (to_pointer_calls_[callee].exists() &&
            pointed_into_.overlapping(members_.overlays[caller].range, caller) != kNone);
  }

 private:
  static RangeIndex overlays_pointed_into(const Graph& graph, const Members& members) {
    std::vector<bool> is_pointed_into(members.overlays.size());
    for (const Function& each : graph.functions) {
      if (each.is_pointed_at && each.member != kNone) is_pointed_into[each.member] = true;
    }
    return {members, [&](MemberId id) -> bool { return is_pointed_into[id]; }};
  }

  const Graph& graph_;
  const Members& members_;
  const Evictions& evictions_;
  std::vector<bool> has_constants_;
  RangeIndex pointed_into_;
  Routes to_pointer_calls_;
  Routes to_loaders_;
};

// Static functions of many files may have one name.
class VeneerNames {
 public:
  std::string next(std::string_view function, const SymbolTable& symbols) {
    for (int& number = last_numbers_[function];;) {
      ++number;
      std::string name =
          fmt::format("__{}_overlay_veneer{}", function, number > 1 ? std::to_string(number) : "");
      if (symbols.find(name) == kNone) return name;
    }
  }

 private:
  std::unordered_map<std::string_view, int> last_numbers_;
};

}  // namespace

bool must_be_direct(const Reference& call, const Graph& graph) {
  const std::string_view function = graph.functions[call.to].name;
  if (call.is_jump && is_outlined(function)) return true;
  constexpr std::string_view kPrefixes[] = {
      "__gnu_thumb1_case_", "__aeabi_cdcmp", "__aeabi_cdrcmp", "__aeabi_cfcmp", "__aeabi_cfrcmp",
      "__gnu_mcount_nc",    "_call_via_",    "_Unwind_",       "___Unwind_"};
  constexpr std::string_view kNames[] = {"setjmp",  "_setjmp",  "sigsetjmp",
                                         "longjmp", "_longjmp", "siglongjmp"};
  return std::ranges::any_of(kPrefixes, [&](auto each) { return function.starts_with(each); }) ||
         std::ranges::find(kNames, function) != std::end(kNames);
}

Routing route_calls(const Graph& graph, const Members& members, const Handlers& handlers,
                    const Evictions& evictions, const Runtime& runtime, const Inputs& inputs,
                    SymbolTable& symbols) {
  const CallsOut calls_out(graph, members, evictions, symbols);
  const auto needs_veneer = [&](const Reference& reference) {
    if (reference.kind == Kind::address || runtime.owns(inputs.sections[reference.place.section]) ||
        std::ranges::count(handlers.direct_vectors, reference.place) != 0) {
      return false;
    }
    const MemberId from = members.of(reference.place.section);
    const MemberId to = members.of(reference.target.section);
    if (reference.kind == Kind::function_pointer) return to != kNone;
    return from != to && (to != kNone || calls_out.needs_veneer(from, reference));
  };

  Routing routing;
  VeneerNames names;
  std::map<Location, SymbolId> by_target;
  for (const Reference& reference : graph.references) {
    if (!needs_veneer(reference)) continue;
    const auto [known, is_new] = by_target.try_emplace(reference.target);
    if (is_new) {
      const Function& function = graph.functions[reference.to];
      const uint32_t size = arm::size_of_managed_call(runtime.processor.cortex,
                                                      is_wiped_after_use(function.member, members));
      known->second = define(symbols, runtime, names.next(function.name, symbols), runtime.veneers,
                             routing.size, size, elf::SymbolType::function);
      routing.veneers.push_back({routing.size, reference.target, reference.thumb, function.member});
      routing.size += size;
    }
    routing.redirections.push_back(
        {reference.place.section,
         reference.index,
         {reference.place.offset, reference.type, SymbolRef::global(known->second),
          static_cast<int32_t>(reference.addend - reference.past_symbol)}});
  }
  return routing;
}

void VeneerSection::write(const View& view, Made& made) const {
  const Addresses& addresses = view.addresses;
  const auto address_of = [&](std::string_view function) {
    return addresses.of_global(addresses.symbols().find(function)).address;
  };
  for (const Veneer& veneer : veneers_) {
    const uint32_t function = addresses.of_section(veneer.target.section) + veneer.target.offset;
    arm::ManagedCall call{arm::with_state(function, veneer.thumb), id_of(veneer.member),
                          id_of(kNone), address_of(kEnter)};
    if (is_wiped_after_use(veneer.member, members_)) call.wipe = address_of(kAfterUse);
    const std::optional<arm::VeneerCode> code = arm::assemble_managed_call(
        call, runtime_.processor.cortex, addresses.of_section(runtime_.veneers) + veneer.offset);
    if (!code) {
      throw Error("the script puts the overlay manager out of reach of its veneers",
                  "let one *(.text) take the sections of both");
    }
    append(made.contents[runtime_.veneers], code->bytes);
    arm::add_mapping_symbols(*code, runtime_.veneers, veneer.offset, made);
  }
}

}  // namespace piggy::link::overlay
