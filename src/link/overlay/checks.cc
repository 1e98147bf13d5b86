#include "link/overlay/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "link/overlay/veneers.h"

namespace piggy::link::overlay {
namespace {

using Kind = Reference::Kind;

class Checker {
 public:
  Checker(const Graph& graph, const Members& members, const Inputs& inputs,
          const SymbolTable& symbols, Diagnostics& diagnostics)
      : graph_(graph),
        members_(members),
        inputs_(inputs),
        symbols_(symbols),
        diagnostics_(diagnostics) {}

  void writable_data() {
    std::set<std::pair<MemberId, bool>> reported;
    for (SectionId id = 0; id < members_.by_section.size(); ++id) {
      const InputSection& section = inputs_.sections[id];
      const MemberId member = members_.of(id);
      if (member == kNone || members_.overlays[member].is_buffer || !section.is_live() ||
          !section.is_writable() || section.size == 0 ||
          !reported.emplace(member, section.has_content()).second) {
        continue;
      }
      diagnostics_.add(
          {section.has_content() ? Severity::error : Severity::warning,
           fmt::format("overlay {} holds {}, whose changes are lost whenever it is evicted",
                       name_of(member),
                       section.has_content() ? "initialised writable data" : "zeroed variables"),
           {describe(inputs_, id)},
           "make it const, or let the overlay's patterns take only code and constants"});
    }
  }

  void handlers(const std::vector<FunctionId>& handlers) {
    const Routes routes = graph_.routes_to([&](const Function& each) {
      return each.member != kNone && !members_.overlays[each.member].pinned;
    });
    for (const FunctionId handler : handlers) {
      if (routes[handler] == kNone) continue;
      const std::string& overlay = overlay_at_end(routes, handler);
      diagnostics_.add(
          {Severity::error,
           fmt::format("the handler {} {} overlay {}, which an interrupt may not load",
                       function_name(handler), verb(routes, handler), overlay),
           chain(routes, handler),
           fmt::format("make that code resident, or keep it loaded with --overlay-pin={}",
                       overlay)});
    }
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
      if (hook == kNone || routes[hook] == kNone) continue;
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
      if (callee.member == kNone || !must_be_called_directly(callee.name) ||
          !reported.insert(each.to).second) {
        continue;
      }
      diagnostics_.add(
          {Severity::error,
           fmt::format("{} is in overlay {}, but cannot be called through a veneer", callee.name,
                       name_of(callee.member)),
           {fmt::format("{} calls it", place_name(each))},
           fmt::format("keep {} resident, with EXCLUDE_FILE or an earlier pattern",
                       to_string(inputs_.files[inputs_.sections[callee.section].file]))});
    }
  }

  // One warning for each overlay from which a call leads to one of `names`.
  void escapes(std::initializer_list<std::string_view> names, std::string_view what,
               const std::string& help) {
    const Routes routes = graph_.routes_to(
        [&](const Function& each) { return std::ranges::find(names, each.name) != names.end(); });
    std::set<MemberId> reported;
    for (FunctionId id = 0; id < routes.size(); ++id) {
      const MemberId member = graph_.functions[id].member;
      if (member == kNone || routes[id] == kNone || !reported.insert(member).second) continue;
      diagnostics_.add({Severity::warning,
                        fmt::format("{} could leave overlay {}", what, name_of(member)),
                        chain(routes, id), help});
    }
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
    for (MemberId id = 0; id < members_.overlays.size(); ++id) {
      const Member& member = members_.overlays[id];
      if (member.is_named) continue;
      if (has_code[id] && !is_used[id]) {
        diagnostics_.warn(fmt::format("nothing calls overlay {}", member.name),
                          "if the compiler has inlined its functions, mark them noinline or use "
                          "PIGGY_IN_OVERLAY");
      }
      const auto rival = std::ranges::find_if(
          member.rivals, [&](MemberId each) { return !members_.overlays[each].is_buffer; });
      if (member.is_buffer && is_used[id] && rival != member.rivals.end()) {
        diagnostics_.note(fmt::format("the buffer {} shares RAM with overlay {}, and the manager "
                                      "cannot see it being written",
                                      member.name, name_of(*rival)),
                          "call piggy_overlay_load or piggy_overlay_pin on it before each use");
      }
    }
  }

  std::vector<EvictingCall> evictions_and_constants() {
    std::vector<EvictingCall> calls;
    for (MemberId id = 0; id < members_.overlays.size(); ++id) {
      const Member& member = members_.overlays[id];
      if (member.is_buffer) continue;
      const Routes routes = graph_.routes_to([&](const Function& each) {
        return std::ranges::binary_search(member.rivals, each.member);
      });
      add_evicting_calls(calls, id, routes);
      if (!member.pinned) constants(id, routes);
    }
    return calls;
  }

 private:
  const std::string& name_of(MemberId member) const { return members_.overlays[member].name; }
  std::string function_name(FunctionId id) const { return demangled(graph_.functions[id].name); }
  std::string place_name(const Reference& reference) const {
    return reference.from != kNone ? function_name(reference.from)
                                   : describe(inputs_, reference.place.section);
  }
  bool leaves_or_enters(const Reference& reference) const {
    return members_.of(reference.place.section) != members_.of(reference.target.section);
  }
  static std::string_view verb(const Routes& routes, FunctionId start) {
    return routes[start] == start ? "is in" : "reaches";
  }
  const std::string& overlay_at_end(const Routes& routes, FunctionId start) const {
    return name_of(graph_.functions[Graph::chain(routes, start).back()].member);
  }

  std::vector<std::string> chain(const Routes& routes, FunctionId start) const {
    std::vector<std::string> lines;
    for (const FunctionId id : Graph::chain(routes, start)) {
      const Function& function = graph_.functions[id];
      lines.push_back(
          fmt::format("{}{} ({}{})", id == start ? "" : "calls ", function_name(id),
                      to_string(inputs_.files[inputs_.sections[function.section].file]),
                      function.member == kNone ? "" : ", in overlay " + name_of(function.member)));
    }
    return lines;
  }

  void add_evicting_calls(std::vector<EvictingCall>& calls, MemberId member,
                          const Routes& to_rivals) const {
    for (FunctionId id = 0; id < graph_.functions.size(); ++id) {
      const Function& caller = graph_.functions[id];
      if (caller.member != member) continue;
      for (const FunctionId callee : std::set(caller.callees.begin(), caller.callees.end())) {
        if (graph_.functions[callee].member == member || to_rivals[callee] == kNone) continue;
        calls.push_back({function_name(id), function_name(callee), name_of(member),
                         overlay_at_end(to_rivals, callee)});
      }
    }
  }

  // A string that has no symbol of its own, as a literal has none.
  bool is_string_literal(Location location) const {
    const InputSection& section = inputs_.sections[location.section];
    if (section.is_code() || location.offset >= section.content.size()) return false;
    if ((section.flags & elf::kSectionStrings) != 0) return true;
    const ObjectFile& file = inputs_.files[section.file];
    for (uint32_t index = 1; index < file.symbols.size(); ++index) {
      const SymbolEntry& symbol = file.symbols[index];
      if (file.section_of(index) == location.section &&
          location.offset - symbol.value < symbol.size) {
        return false;
      }
    }
    const std::string_view text = section.content.text().substr(location.offset);
    const auto* end = std::ranges::find_if(
        text, [](uint8_t each) { return each < ' ' && each != '\n' && each != '\t'; });
    return end - text.begin() >= 2 && end != text.end() && *end == 0;
  }

  // The linker sees who takes an address, but not what becomes of it. These are the three cases in
  // which it is likely to be used while the overlay is gone.
  std::vector<std::string> danger_of(const Reference& reference, const Routes& to_rivals) const {
    const std::string taking = fmt::format("{} refers to {}", place_name(reference),
                                           describe(inputs_, reference.target.section));
    if (leaves_or_enters(reference)) return {taking + " from outside the overlay"};
    if (reference.from != kNone && to_rivals[reference.from] != kNone) {
      std::vector<std::string> lines = chain(to_rivals, reference.from);
      lines.front() = taking + ", and may pass it on as it";
      return lines;
    }
    const bool calls =
        reference.from != kNone && (!graph_.functions[reference.from].callees.empty() ||
                                    graph_.functions[reference.from].calls_pointers);
    if (!calls && is_string_literal(reference.target)) {
      return {taking + ", a string that it may return or store"};
    }
    return {};
  }

  void constants(MemberId member, const Routes& to_rivals) {
    for (const Reference& each : graph_.references) {
      if (each.kind != Kind::address || members_.of(each.target.section) != member) continue;
      // An address within a function is a label of a switch.
      if (each.to != kNone && (graph_.functions[each.to].is_typed || !leaves_or_enters(each)))
        continue;
      // A program that names an overlay is taken to load it before it reads from it.
      if (leaves_or_enters(each) && members_.overlays[member].is_named) continue;
      if (inputs_.sections[each.target.section].is_writable()) continue;
      std::vector<std::string> lines = danger_of(each, to_rivals);
      if (lines.empty()) continue;
      diagnostics_.add(
          {Severity::warning,
           fmt::format("the address of a constant in overlay {} can outlive it", name_of(member)),
           std::move(lines), "keep the constant resident, or pin the overlay while it is in use"});
      return;
    }
  }

  const Graph& graph_;
  const Members& members_;
  const Inputs& inputs_;
  const SymbolTable& symbols_;
  Diagnostics& diagnostics_;
};

}  // namespace

void check_placement(const Members& members, const Runtime& runtime, const Layout& layout,
                     const Inputs& inputs, bool automatic, Diagnostics& diagnostics) {
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    const InputSection& section = inputs.sections[id];
    if (!runtime.owns(section) || (section.fate != Fate::discarded && members.of(id) == kNone)) {
      continue;
    }
    throw Error(fmt::format("the script {} the overlay manager's {}",
                            members.of(id) == kNone
                                ? "discards"
                                : "lets overlay " + members.overlays[members.of(id)].name + " take",
                            section.name),
                fmt::format("let a resident section take *({}) first", section.name));
  }

  for (const Member& member : members.overlays) {
    const OutputSection& stored = member.in(layout);
    if (member.is_buffer || !(automatic || member.is_named)) continue;
    for (const Member& other : members.overlays) {
      const OutputSection& running = other.in(layout);
      if (stored.load_address - running.address >= running.size &&
          running.address - stored.load_address >= stored.stored_size) {
        continue;
      }
      diagnostics.add({.message = fmt::format("overlay {} is stored at {:#010x}, where {} runs, so "
                                              "a load would destroy its image",
                                              member.name, stored.load_address,
                                              &other == &member ? "it" : other.name),
                       .help = "give the OVERLAY a load address with AT(...) or AT>REGION"});
      break;
    }
  }
}

std::vector<EvictingCall> check_program(const Graph& graph, const Members& members,
                                        const Handlers& handlers, FunctionId entry,
                                        const Inputs& inputs, const SymbolTable& symbols,
                                        Diagnostics& diagnostics) {
  Checker check(graph, members, inputs, symbols, diagnostics);
  check.writable_data();
  check.handlers(handlers.functions);
  check.hooks(entry);
  check.special_callees();
  check.escapes(
      {"__cxa_throw", "__cxa_rethrow", "__cxa_begin_catch", "__cxa_end_cleanup", "_Unwind_Resume"},
      "an exception",
      "exceptions cannot unwind through a window; keep code that throws or catches "
      "resident, or compile it with -fno-exceptions");
  check.escapes({"longjmp", "_longjmp", "siglongjmp"}, "a longjmp",
                "the manager must know of it: use PIGGY_OVERLAY_SETJMP and PIGGY_OVERLAY_LONGJMP");
  check.unused_overlays();
  return check.evictions_and_constants();
}

}  // namespace piggy::link::overlay
