#include "link/overlay/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "link/overlay/analysis/alike.h"
#include "link/overlay/calls/crossings.h"
#include "link/overlay/runtime/runtime.h"

namespace piggy::link::overlay {
namespace {

using Kind = Reference::Kind;

// Those that a call through a pointer can lead to, at once or further on.
RangeIndex overlays_pointed_into(const Graph& graph, const Members& members) {
  std::vector<bool> is_reached, has_any(members.overlays.size());
  is_reached.reserve(graph.functions.size());
  for (const Function& each : graph.functions)
    is_reached.push_back(each.returns_from_pointer_calls());
  spread(is_reached, graph.callees());
  for (FunctionId id = 0; id < is_reached.size(); ++id) {
    if (is_reached[id] && graph.functions[id].member != kNone)
      has_any[graph.functions[id].member] = true;
  }
  return {members, [&](MemberId id) -> bool { return has_any[id]; }};
}

class Checker {
 public:
  Checker(const Graph& graph, const Members& members, const Evictions& evictions,
          const Inputs& inputs, const SymbolTable& symbols, Diagnostics& diagnostics)
      : graph_(graph),
        members_(members),
        evictions_(evictions),
        inputs_(inputs),
        symbols_(symbols),
        diagnostics_(diagnostics),
        to_pointer_calls_(graph.routes_to(&Function::calls_pointers)),
        pointed_into_(overlays_pointed_into(graph, members)) {}

  void writable_data() {
    Alike initialised, zeroed;
    for (SectionId id = 0; id < members_.by_section.size(); ++id) {
      const InputSection& section = inputs_.sections[id];
      const MemberId member = members_.of(id);
      if (member == kNone || members_.overlays[member].is_buffer || !section.is_live() ||
          !section.is_writable() || section.size == 0) {
        continue;
      }
      Alike& alike = section.has_content() ? initialised : zeroed;
      if (alike.repeats(name_of(member))) continue;
      alike.say(
          {section.has_content() ? Severity::error : Severity::warning,
           fmt::format("overlay {} holds {}, whose changes are lost whenever it is evicted",
                       name_of(member),
                       section.has_content() ? "initialised writable data" : "zeroed variables"),
           {describe(inputs_, id)},
           "make it const, or let the overlay's patterns take only code and constants"});
    }
    initialised.add_to(diagnostics_);
    zeroed.add_to(diagnostics_);
  }

  void handlers(const std::vector<FunctionId>& handlers) {
    const Routes routes = graph_.routes_to([&](const Function& each) {
      return each.member != kNone && !members_.overlays[each.member].pinned;
    });
    Alike alike;
    for (const FunctionId handler : handlers) {
      if (!routes[handler].exists() || alike.repeats(function_name(handler))) continue;
      const std::string& overlay = overlay_at_end(routes, handler);
      alike.say({Severity::error,
                 fmt::format("the handler {} {} overlay {}, which an interrupt may not load",
                             function_name(handler), verb(routes, handler), overlay),
                 chain(routes, handler),
                 fmt::format("make that code resident, or keep it loaded with --overlay-pin={}",
                             overlay)});
    }
    alike.add_to(diagnostics_);
  }

  void hooks(FunctionId entry) {
    if (entry != kNone && graph_.functions[entry].member != kNone) {
      diagnostics_.add(
          {.message = fmt::format("the entry point {} is in overlay {}", function_name(entry),
                                  name_of(graph_.functions[entry].member)),
           .help = "keep the start-up code resident"});
    }
    const Routes routes =
        graph_.routes_to([](const Function& each) { return each.member != kNone; });
    for (const std::string_view name : kHooks) {
      const FunctionId hook = graph_.named(name, symbols_);
      if (hook == kNone || !routes[hook].exists()) continue;
      diagnostics_.add({Severity::error,
                        fmt::format("the hook {} {} overlay {}, but it runs during a load", name,
                                    verb(routes, hook), overlay_at_end(routes, hook)),
                        chain(routes, hook), "make that code resident"});
    }
  }

  void special_callees() {
    std::set<FunctionId> reported;
    for (const Reference& each : graph_.references) {
      if (each.kind != Kind::call || !leaves_or_enters(each)) continue;
      const Function& callee = graph_.functions[each.to];
      const bool is_special = must_be_direct(callee.name) || is_for_jumps(callee.name) ||
                              (each.is_jump && is_outlined(callee.name));
      if (is_always_there(callee.member) || !is_special || !reported.insert(each.to).second) {
        continue;
      }
      const std::string file = to_string(inputs_.files[inputs_.sections[callee.section].file]);
      diagnostics_.add(
          {Severity::error,
           fmt::format("{} is in overlay {}, but cannot be called through a veneer", callee.name,
                       name_of(callee.member)),
           {fmt::format("{} calls it", place_name(each))},
           is_outlined(callee.name)
               ? fmt::format("compile {} with -mno-outline", file)
               : fmt::format("keep {} resident, with EXCLUDE_FILE or an earlier pattern", file)});
    }
  }

  void exceptions() {
    const Routes routes =
        graph_.routes_to([](const Function& each) { return is_for_exceptions(each.name); });
    Alike alike;
    for (FunctionId id = 0; id < routes.size(); ++id) {
      const MemberId member = graph_.functions[id].member;
      if (is_always_there(member) || !routes[id].exists() || alike.repeats(name_of(member))) {
        continue;
      }
      alike.say({Severity::warning,
                 fmt::format("an exception could leave overlay {}", name_of(member)),
                 chain(routes, id),
                 "exceptions cannot unwind through a window; keep code that throws or catches "
                 "resident, or compile it with -fno-exceptions"});
    }
    alike.add_to(diagnostics_);
  }

  void leaked_addresses() {
    Alike alike;
    for (FunctionId id = 0; id < graph_.functions.size(); ++id) {
      const Function& function = graph_.functions[id];
      if (!function.leaks_an_address || !members_.can_be_evicted(function.member) ||
          alike.repeats(function_name(id))) {
        continue;
      }
      alike.say({Severity::warning,
                 fmt::format("{} takes an address in overlay {} from the PC, so a jump to it would "
                             "not load the overlay",
                             function_name(id), name_of(function.member)),
                 {},
                 "write `ldr rN, =label` in place of adr, or keep the function resident"});
    }
    alike.add_to(diagnostics_);
  }

  void unused_overlays() {
    std::vector<bool> has_code(members_.overlays.size()), is_used(members_.overlays.size());
    for (const Function& each : graph_.functions) {
      if (each.member != kNone && each.is_typed) has_code[each.member] = true;
    }
    for (const Reference& each : graph_.references) {
      const MemberId to = members_.of(each.target.section);
      if (to != kNone && leaves_or_enters(each)) is_used[to] = true;
    }
    const RangeIndex images(members_,
                            [&](MemberId id) { return !members_.overlays[id].is_buffer; });
    Alike uncalled, buffers;
    for (MemberId id = 0; id < members_.overlays.size(); ++id) {
      const Member& member = members_.overlays[id];
      if (member.is_named || member.is_from_split) continue;
      if (has_code[id] && !is_used[id] && !uncalled.repeats(member.name)) {
        uncalled.say({Severity::warning,
                      fmt::format("nothing calls overlay {}", member.name),
                      {},
                      "if the compiler has inlined its functions, mark them noinline or use "
                      "PIGGY_IN_OVERLAY"});
      }
      const MemberId rival = images.overlapping(member.range, id);
      if (member.is_buffer && is_used[id] && rival != kNone && !buffers.repeats(member.name)) {
        buffers.say({Severity::note,
                     fmt::format("the buffer {} shares RAM with overlay {}, and the manager "
                                 "cannot see it being written",
                                 member.name, name_of(rival)),
                     {},
                     "call piggy_overlay_load or piggy_overlay_pin on it before each use"});
      }
    }
    uncalled.add_to(diagnostics_);
    buffers.add_to(diagnostics_);
  }

  void constants() {
    Alike alike;
    for (const Reference& each : graph_.references) {
      const MemberId member = members_.of(each.target.section);
      if (member == kNone || !is_to_a_passing_constant(each)) continue;
      std::vector<std::string> lines = danger_of(each, member, !alike.has_spoken());
      if (lines.empty() || alike.repeats(name_of(member))) continue;
      alike.say(
          {Severity::warning,
           fmt::format("the address of a constant in overlay {} can outlive it", name_of(member)),
           std::move(lines), "keep the constant resident, or pin the overlay while it is in use"});
    }
    alike.add_to(diagnostics_);
  }

 private:
  const std::string& name_of(MemberId member) const { return members_.overlays[member].name; }
  bool is_always_there(MemberId member) const { return member == kNone || member == members_.base; }
  std::string function_name(FunctionId id) const { return demangled(graph_.functions[id].name); }
  std::string place_name(const Reference& reference) const {
    return reference.from != kNone ? function_name(reference.from)
                                   : describe(inputs_, reference.place.section);
  }
  bool leaves_or_enters(const Reference& reference) const {
    return members_.of(reference.place.section) != members_.of(reference.target.section);
  }
  static std::string_view verb(const Routes& routes, FunctionId start) {
    return routes[start].goal == start ? "is in" : "reaches";
  }
  const std::string& overlay_at_end(const Routes& routes, FunctionId start) const {
    return name_of(graph_.functions[routes[start].goal].member);
  }

  std::string step(std::string_view verb, FunctionId id) const {
    const Function& function = graph_.functions[id];
    return fmt::format("{}{} ({}{})", verb, function_name(id),
                       to_string(inputs_.files[inputs_.sections[function.section].file]),
                       function.member == kNone ? "" : ", in overlay " + name_of(function.member));
  }

  std::vector<std::string> chain(const Routes& routes, FunctionId start) const {
    std::vector<std::string> lines;
    for (const FunctionId id : Graph::chain(routes, start)) {
      lines.push_back(step(id == start ? "" : "calls ", id));
    }
    return lines;
  }

  bool has_symbol(Location location) {
    const FileId id = inputs_.sections[location.section].file;
    if (files_read_.insert(id).second) {
      const ObjectFile& file = inputs_.files[id];
      std::map<SectionId, std::vector<RangeIndex::Entry>> by_section;
      for (uint32_t index = 1; index < file.symbols.size(); ++index) {
        const SymbolEntry& symbol = file.symbols[index];
        if (symbol.size == 0 || members_.of(file.section_of(index)) == kNone) continue;
        by_section[file.section_of(index)].push_back({{symbol.value, symbol.size}, index});
      }
      for (auto& [section, entries] : by_section) symbols_in_.emplace(section, std::move(entries));
    }
    const auto found = symbols_in_.find(location.section);
    return found != symbols_in_.end() && found->second.overlapping({location.offset, 1}) != kNone;
  }

  // A string that has no symbol of its own, as a literal has none.
  bool is_string_literal(Location location) {
    const InputSection& section = inputs_.sections[location.section];
    if (section.is_code() || location.offset >= section.content.size()) return false;
    if ((section.flags & elf::kSectionStrings) != 0) return true;
    if (has_symbol(location)) return false;
    const std::string_view text = section.content.text().substr(location.offset);
    const auto* end = std::ranges::find_if(
        text, [](uint8_t each) { return each < ' ' && each != '\n' && each != '\t'; });
    return end - text.begin() >= 2 && end != text.end() && *end == 0;
  }

  // The linker sees who takes an address, but not what becomes of it. These are the cases in
  // which it is likely to be used while the overlay is gone.
  std::vector<std::string> danger_of(const Reference& reference, MemberId member, bool in_full) {
    const std::string taking = fmt::format("{} refers to {}", place_name(reference),
                                           describe(inputs_, reference.target.section));
    if (leaves_or_enters(reference)) return {taking + " from outside the overlay"};
    if (const MemberId rival = evictions_.rival_reached(member, reference.from); rival != kNone) {
      std::vector<std::string> lines{"", "leads to overlay " + name_of(rival)};
      if (in_full) {
        const auto is_rival = [&](const Function& each) {
          return members_.are_rivals(member, each.member);
        };
        lines = chain(graph_.routes_to(is_rival), reference.from);
      }
      lines.front() = taking + ", and may pass it on as it";
      return lines;
    }
    if (reference.from != kNone && to_pointer_calls_[reference.from].exists() &&
        pointed_into_.overlapping(members_.overlays[member].range, member) != kNone) {
      return {taking + ", and may pass it on as it leads to a call through a pointer"};
    }
    const bool calls =
        reference.from != kNone && (!graph_.functions[reference.from].callees.empty() ||
                                    graph_.functions[reference.from].calls_pointers);
    if (!calls && is_string_literal(reference.target)) {
      return {taking + ", a string that it may return or store"};
    }
    return {};
  }

  // To a constant in an overlay that can be evicted.
  bool is_to_a_passing_constant(const Reference& reference) const {
    const Member& member = members_.overlays[members_.of(reference.target.section)];
    if (reference.kind != Kind::address || member.is_buffer || member.pinned) return false;
    const bool is_outside = leaves_or_enters(reference);
    // An address within a function is a label of a switch.
    if (reference.to != kNone && (graph_.functions[reference.to].is_typed || !is_outside))
      return false;
    // A program that names an overlay is taken to load it before it reads from it.
    if (is_outside && member.is_named) return false;
    return !inputs_.sections[reference.target.section].is_writable();
  }

  const Graph& graph_;
  const Members& members_;
  const Evictions& evictions_;
  const Inputs& inputs_;
  const SymbolTable& symbols_;
  Diagnostics& diagnostics_;
  const Routes to_pointer_calls_;
  const RangeIndex pointed_into_;
  std::set<FileId> files_read_;
  std::map<SectionId, RangeIndex> symbols_in_;  // the sections of overlays in those files
};

}  // namespace

void check_program(const Graph& graph, const Members& members, const Handlers& handlers,
                   const Evictions& evictions, FunctionId entry, const Inputs& inputs,
                   const SymbolTable& symbols, Diagnostics& diagnostics) {
  Checker check(graph, members, evictions, inputs, symbols, diagnostics);
  check.writable_data();
  check.handlers(handlers.functions);
  check.hooks(entry);
  check.special_callees();
  check.exceptions();
  check.leaked_addresses();
  check.unused_overlays();
  check.constants();
}

}  // namespace piggy::link::overlay
