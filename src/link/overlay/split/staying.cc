#include "link/overlay/split/staying.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "link/arm/abi/sections.h"
#include "link/input/referent.h"
#include "link/overlay/analysis/alike.h"
#include "link/overlay/analysis/handlers.h"
#include "link/overlay/calls/crossings.h"

namespace piggy::link::overlay {
namespace {

// What start-up code calls before .bss is zeroed, and with it the manager's state.
bool may_run_early(std::string_view function) {
  return function == "memset" || function == "memcpy" || function == "memmove" ||
         function.starts_with("__aeabi_mem") || function == "SystemInit" ||
         function == "_stack_init";
}

class Keeper {
 public:
  explicit Keeper(const Subject& subject)
      : subject_(subject), graph_(subject.graph), inputs_(subject.inputs()) {}

  Staying staying() && { return std::move(staying_); }

  void hooks() {
    for (const std::string_view name : kHooks) {
      if (subject_.runtime.has_default(name, subject_.symbols())) continue;
      const Reason reason{fmt::format("the hook {} reaches it", name), true};
      keep_reach(graph_.named(name, subject_.symbols()), reason, name != kFaultHook);
    }
  }

  // All that leads from the entry point to the code that zeroes .bss, and what that calls first.
  void start_up() {
    if (subject_.entry == kNone) return;
    const Reason reason{"it runs before .bss is zeroed", true};
    const FunctionId main = graph_.named("main", subject_.symbols());
    const std::set<const Function*> zeroers = users_of_bss();
    const Routes routes =
        graph_.routes_to([&](const Function& each) { return zeroers.contains(&each); });
    std::vector<FunctionId> chain{subject_.entry};
    if (routes[subject_.entry].exists()) chain = Graph::chain(routes, subject_.entry);
    if (std::ranges::count(chain, main) != 0) chain = {subject_.entry};
    for (const FunctionId id : chain) {
      keep(graph_.functions[id].section, reason);
      bool is_before = id != chain.back();
      for (const Call& call : graph_.calls_from(id)) {
        is_before &= call.to != routes[id].next;
        if (call.to == kNone || call.to == main) continue;
        if (is_before || may_run_early(graph_.functions[call.to].name)) keep_reach(call.to, reason);
      }
    }
  }

  void handlers() {
    Diagnostics said_later;
    const bool is_cortex_m = subject_.runtime.processor.cortex != arm::Cortex::v7ar;
    std::vector<FunctionId> all =
        find_handlers(graph_, inputs_, subject_.symbols(), subject_.layout(), is_cortex_m,
                      subject_.options.overlays, said_later)
            .functions;
    for (FunctionId id = 0; id < graph_.functions.size(); ++id) {
      if (graph_.functions[id].ends_an_exception) all.push_back(id);
    }
    for (const FunctionId id : all) {
      keep_reach(id, {fmt::format("the handler {} reaches it", name_of(id))}, true);
    }
  }

  void special_functions() {
    for (const Call& call : graph_.calls) {
      if (call.to == kNone) continue;
      const Function &from = graph_.functions[call.from], &to = graph_.functions[call.to];
      if (from.section == to.section) continue;
      if (must_be_direct(to.name) || is_for_jumps(to.name) ||
          (call.is_jump() && is_outlined(to.name))) {
        const Reason reason{fmt::format("{} cannot be called through a veneer", to.name)};
        must_be_direct(to.name) ? keep_reach(call.to, reason) : keep(to.section, reason);
      } else if (call.instruction.size == 2) {
        for (const SectionId id : {from.section, to.section})
          keep(id, {"it has a short branch to another section"});
      }
    }
    for (const Function& each : graph_.functions) {
      if (each.leaks_an_address) keep(each.section, {"it takes an address from the PC"});
    }
  }

  // A call through a pointer counts only in code that has tables to be unwound by.
  void exceptions() {
    const auto is_goal = [](const Function& each) { return is_for_exceptions(each.name); };
    const Routes direct = graph_.routes_to(is_goal);
    bool pointers_throw = false;
    for (FunctionId id = 0; id < direct.size(); ++id) {
      pointers_throw |= direct[id].exists() && graph_.functions[id].is_pointed_at;
    }
    const Routes by_pointer = graph_.routes_to(
        [&](const Function& each) { return pointers_throw && each.calls_pointers; });
    const std::set<SectionId> unwound =
        pointers_throw ? sections_with_tables() : std::set<SectionId>();
    for (FunctionId id = 0; id < direct.size(); ++id) {
      const SectionId section = graph_.functions[id].section;
      if (direct[id].exists() || (by_pointer[id].exists() && unwound.contains(section))) {
        keep(section, {"an exception may unwind through it"});
      }
    }
  }

  void data() {
    for (const SectionId id : subject_.section.inputs) {
      const InputSection& section = inputs_.sections[id];
      if (!section.is_code() || section.is_writable()) keep(id, {"it is data", true});
      if (section.name == ".init" || section.name == ".fini" ||
          section.file == inputs_.synthetic_file()) {
        keep(id, {"it is part of a function"});
      }
    }
    // But for the labels of a switch, in a table of its own.
    for (const Reference& each : graph_.references) {
      if (each.kind != Reference::Kind::address || each.to == kNone) continue;
      const bool is_code = graph_.functions[each.to].is_typed &&
                           arm::is_instruction_at(graph_.states.at(each.target.section),
                                                  arm::without_state(each.target.offset));
      const bool is_own = each.place.section == each.target.section;
      if (is_own ? !graph_.functions[each.to].is_typed : !is_code || each.from != kNone) {
        keep(each.target.section, {"an address in it is taken that is no function's", true});
      }
    }
  }

  // Which function a pointer leads to is unknown. All that are pointed at stay if they are few.
  // Otherwise those stay that follow such a call in a profile.
  void pointers(std::span<const Run> runs, Diagnostics& diagnostics) {
    if (unseen_.empty()) return;
    const Reason reason{"a handler or a hook may call it through a pointer"};
    Keeper wary = *this;
    for (FunctionId id = 0; id < graph_.functions.size(); ++id) {
      const Function& each = graph_.functions[id];
      if (each.returns_from_pointer_calls()) wary.keep_reach(id, reason);
    }
    const uint64_t limit = subject_.options.overlays.split->size;
    if (wary.size() <= std::max(size(), (size() + limit) / 2)) {
      staying_ = std::move(wary.staying_);
      return;
    }
    for (const Run& run : runs) {
      for (size_t step = 1; step < run.steps.size(); ++step) {
        const FunctionId id = run.steps[step];
        if (graph_.functions[id].is_pointed_at && unseen_.contains(run.steps[step - 1])) {
          keep_reach(id, reason, true);
        }
      }
    }
    Alike alike;
    for (const auto& [id, why] : unseen_) {
      if (alike.repeats(name_of(id))) continue;
      alike.say(
          {Severity::warning,
           fmt::format("{} calls through a pointer where no overlay can be loaded", name_of(id)),
           {why},
           "name the functions that it may call with --overlay-handler, so that they stay loaded"});
    }
    alike.add_to(diagnostics);
  }

 private:
  std::string name_of(FunctionId id) const { return demangled(graph_.functions[id].name); }

  uint64_t size() const {
    uint64_t sum = 0;
    for (const auto& [id, reason] : staying_) sum += inputs_.sections[id].size;
    return sum;
  }

  void keep(SectionId id, const Reason& reason) {
    if (subject_.holds(id)) staying_.try_emplace(id, reason);
  }

  // `is_strict`: not even a call through a pointer may lead to a load.
  void keep_reach(FunctionId start, const Reason& reason, bool is_strict = false) {
    if (start == kNone) return;
    for (std::vector<FunctionId> open{start}; !open.empty();) {
      const FunctionId id = open.back();
      open.pop_back();
      if (!reached_.emplace(id, is_strict).second) continue;
      const Function& function = graph_.functions[id];
      keep(function.section, reason);
      // What it calls through a register is likely to be what it has taken the address of.
      const std::vector<FunctionId> taken =
          function.calls_pointers ? addresses_taken_by(id) : std::vector<FunctionId>();
      if (is_strict && pointer_calls_in(id) > taken.size()) unseen_.try_emplace(id, reason.text);
      open.insert(open.end(), taken.begin(), taken.end());
      open.insert(open.end(), function.callees.begin(), function.callees.end());
    }
  }

  // The manager's are its own. A port's switch of tasks ends in a jump through a register.
  size_t pointer_calls_in(FunctionId id) const {
    const Function& function = graph_.functions[id];
    if (function.switches_stacks || subject_.runtime.owns(inputs_.sections[function.section]))
      return 0;
    return std::ranges::count_if(graph_.calls_from(id), &Call::is_through_pointer);
  }

  std::vector<FunctionId> addresses_taken_by(FunctionId id) const {
    const Location start{graph_.functions[id].section, graph_.functions[id].start};
    std::vector<FunctionId> taken;
    for (auto each = std::ranges::lower_bound(graph_.references, start, {}, &Reference::place);
         each != graph_.references.end() && each->from == id; ++each) {
      if (each->kind == Reference::Kind::function_pointer) taken.push_back(each->to);
    }
    return taken;
  }

  // Those that refer to where the manager's .bss starts, as the code that zeroes it does.
  std::set<const Function*> users_of_bss() const {
    const Layout& layout = subject_.layout();
    const OutputId bss = layout.inputs[subject_.runtime.state].output;
    if (bss == kNone) return {};
    std::set<const Function*> users;
    for (const auto& [id, states] : graph_.states) {
      for (const Relocation each : inputs_.relocations_of(inputs_.sections[id])) {
        const Referent referent = referent_of(inputs_, subject_.symbols(), each.symbol);
        if (referent.definition == Definition::script &&
            layout.symbols[referent.global].address == layout.sections[bss].address) {
          users.insert(&graph_.functions[graph_.at({id, each.offset})]);
        }
      }
    }
    return users;
  }

  std::set<SectionId> sections_with_tables() const {
    constexpr uint32_t kCannotUnwind = 1;
    std::set<SectionId> sections;
    for (const InputSection& table : inputs_.sections) {
      if (table.type != arm::kIndexType) continue;
      for (size_t at = 4; table.content.holds(at, 4); at += 8) {
        if (table.content.read<Le32>(at) != kCannotUnwind) sections.insert(table.linked_to);
      }
    }
    return sections;
  }

  const Subject& subject_;
  const Graph& graph_;
  const Inputs& inputs_;
  Staying staying_;
  std::set<std::pair<FunctionId, bool>> reached_;
  std::map<FunctionId, std::string> unseen_;  // those whose calls through pointers may not load
};

}  // namespace

Staying find_staying(const Subject& subject, std::span<const Run> runs, Diagnostics& diagnostics) {
  Keeper keeper(subject);
  keeper.hooks();
  keeper.start_up();
  keeper.handlers();
  keeper.special_functions();
  keeper.exceptions();
  keeper.data();
  keeper.pointers(runs, diagnostics);
  return std::move(keeper).staying();
}

Error too_large(const Subject& subject, const Staying& staying, uint64_t least) {
  constexpr size_t kMostLines = 10;
  const Inputs& inputs = subject.inputs();
  std::vector<SectionId> ids = subject.section.inputs;
  std::erase_if(ids, [&](SectionId id) { return subject.runtime.owns(inputs.sections[id]); });
  std::ranges::stable_sort(ids, std::greater(),
                           [&](SectionId id) { return inputs.sections[id].size; });
  const auto line = [&](SectionId id, std::string_view why) {
    return fmt::format("{:>9}  {}: {}", with_commas(inputs.sections[id].size), describe(inputs, id),
                       why);
  };

  std::vector<std::string> lines;
  uint64_t total = 0, rest = 0, count = 0;
  for (const SectionId id : ids) {
    const auto found = staying.find(id);
    if (found == staying.end() || inputs.sections[id].size == 0) continue;
    total += inputs.sections[id].size;
    if (++count <= kMostLines) {
      lines.push_back(line(id, found->second.text));
    } else {
      rest += inputs.sections[id].size;
    }
  }
  if (rest != 0)
    lines.push_back(
        fmt::format("{:>9}  in {} more sections", with_commas(rest), count - kMostLines));
  const auto largest =
      std::ranges::find_if(ids, [&](SectionId id) { return !staying.contains(id); });
  if (largest != ids.end())
    lines.push_back(line(*largest, "the largest of the rest, which needs a window"));
  return Error(
      fmt::format("{} cannot be split into {} bytes: {} must stay loaded, and with veneers and one "
                  "window it takes about {}",
                  subject.section.name, with_commas(subject.options.overlays.split->size),
                  with_commas(total), with_commas(least)),
      "give it more RAM, put some of that in another section, or compile with -ffunction-sections",
      std::move(lines));
}

}  // namespace piggy::link::overlay
