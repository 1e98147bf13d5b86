#include "link/overlay/analysis/graph.h"

#include <algorithm>
#include <map>
#include <optional>

#include "link/arm/abi/relocations.h"
#include "link/arm/abi/scan.h"
#include "link/arm/abi/sections.h"
#include "link/input/referent.h"
#include "link/overlay/analysis/code.h"

namespace piggy::link::overlay {
namespace {

using elf::SymbolType;

// The symbols of one section of code.
struct Marks {
  struct Label {
    std::string_view name;
    uint32_t size = 0;
    bool is_typed = false;
    bool thumb = false;
  };

  std::map<uint32_t, Label> labels;
  arm::States states;
};

bool is_part_of_program(const InputSection& section) {
  return section.is_live() && section.is_allocated() && section.type != arm::kIndexType &&
         section.name != ".eh_frame";
}

std::map<SectionId, Marks> read_marks(const Inputs& inputs) {
  std::map<SectionId, Marks> all;
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    if (is_part_of_program(inputs.sections[id]) && inputs.sections[id].is_code()) all[id];
  }
  for (const ObjectFile& file : inputs.files) {
    for (uint32_t index = 1; index < file.symbols.size(); ++index) {
      const auto marks = all.find(file.section_of(index));
      if (marks == all.end()) continue;
      const SymbolEntry& symbol = file.symbols[index];
      const std::string_view name = file.name_of(symbol);
      const bool is_typed = type_of(symbol) == SymbolType::function;
      if (name.size() >= 2 && arm::is_mapping_symbol(name)) {
        marks->second.states[symbol.value] = name[1];
      } else if (is_typed || (type_of(symbol) == SymbolType::none && !name.empty())) {
        Marks::Label& label = marks->second.labels[value_of(symbol)];
        if (!label.is_typed) label = {name, symbol.size, is_typed, is_thumb(symbol)};
      }
    }
  }
  return all;
}

void add_functions(Graph& graph, SectionId id, const Marks& marks, const Inputs& inputs,
                   const Members& members) {
  if (!marks.labels.contains(0)) {
    graph.functions.push_back({inputs.sections[id].name, id, 0, 0, members.of(id)});
    graph.functions.back().may_use_floats = true;
  }
  uint64_t end = 0;
  for (const auto& [start, label] : marks.labels) {
    if (!label.is_typed && start < end) continue;
    // Assembly code may run on into what follows, and without mapping symbols none can be read.
    if (start < end) graph.functions.back().may_use_floats = true;
    graph.functions.push_back(
        {label.name, id, start, label.size, members.of(id), label.is_typed, label.thumb});
    graph.functions.back().may_use_floats = label.size == 0 || marks.states.empty();
    end = std::max(end, uint64_t{start} + label.size);
  }
}

void add_aliases(Graph& graph, const Inputs& inputs, const SymbolTable& symbols,
                 const Layout& layout) {
  for (SymbolId id = 0; id < symbols.size(); ++id) {
    if (symbols[id].definition != Definition::script) continue;
    const Position position = layout.symbols[id];
    if (symbols[id].type != SymbolType::function || position.output == kNone) continue;
    const uint32_t address = arm::without_state(position.address);
    const std::vector<SectionId>& in_order = layout.sections[position.output].inputs;
    const auto holder = std::ranges::partition_point(in_order, [&](SectionId each) {
      return uint64_t{layout.inputs[each].address} + inputs.sections[each].size <= address;
    });
    if (holder == in_order.end() || address < layout.inputs[*holder].address) continue;
    graph.aliases[id] = {*holder, address - layout.inputs[*holder].address};
  }
}

// Nothing unless it is in an input section.
std::optional<Location> location_of(const Referent& referent, const Graph& graph) {
  if (referent.section != kNone) return Location{referent.section, referent.value};
  const auto alias = graph.aliases.find(referent.global);
  return alias != graph.aliases.end() ? std::optional(alias->second) : std::nullopt;
}

// Fills in all but where the reference is from.
Reference classify(const Graph& graph, const Referent& referent, Location location,
                   const arm::Use& use) {
  Reference reference{.target = {location.section, location.offset + use.past_symbol},
                      .past_symbol = use.past_symbol,
                      .thumb = referent.thumb};
  reference.to = graph.at(reference.target);
  if (reference.to == kNone) return reference;

  const bool is_function = referent.type == SymbolType::function;
  if (use.is_branch()) {
    reference.kind = Reference::Kind::call;
    reference.is_jump = use.kind == arm::Use::Kind::jump;
    if (!is_function) reference.thumb = use.from_thumb;
    return reference;
  }
  // clang refers to a static ARM function by its section.
  const Function& function = graph.functions[reference.to];
  const bool by_section = referent.type == SymbolType::section &&
                          use.kind == arm::Use::Kind::absolute_word && function.is_typed;
  const uint32_t start = arm::without_state(reference.target.offset);
  if ((is_function || by_section) && start == function.start) {
    reference.kind = Reference::Kind::function_pointer;
    reference.target.offset = start;
    reference.past_symbol = arm::without_state(reference.past_symbol);
    reference.thumb = function.thumb;
  }
  return reference;
}

void read_relocations(Graph& graph, SectionId id, const Inputs& inputs,
                      const SymbolTable& symbols) {
  const InputSection& section = inputs.sections[id];
  const Relocations relocations = inputs.relocations_of(section);
  for (uint32_t index = 0; index < relocations.size(); ++index) {
    const Relocation relocation = relocations[index];
    const arm::Use use =
        arm::use_of(relocation.type, relocation.addend, section.content.data() + relocation.offset);
    if (use.kind == arm::Use::Kind::none) continue;

    const Referent referent = referent_of(inputs, symbols, relocation.symbol);
    const std::optional<Location> target = location_of(referent, graph);
    Reference reference = target ? classify(graph, referent, *target, use) : Reference();
    reference.place = {id, relocation.offset};
    reference.index = index;
    reference.type = relocation.type;
    reference.addend = relocation.addend;
    reference.from = graph.at(reference.place);
    if (use.is_branch() && reference.from != kNone && referent.definition != Definition::none) {
      using Flow = arm::Instruction::Flow;
      const Flow flow = use.kind == arm::Use::Kind::call ? Flow::call : Flow::jump;
      graph.calls.push_back({reference.from,
                             reference.to,
                             {.place = relocation.offset, .flow = flow, .thumb = use.from_thumb},
                             index});
    }
    if (!target) continue;
    if (reference.kind == Reference::Kind::function_pointer) {
      graph.functions[reference.to].is_pointed_at = true;
    }
    graph.references.push_back(reference);
  }
}

// Code that may not be read as data has its literals elsewhere.
void find_landings_in_data(Graph& graph) {
  for (Reference& each : graph.references) {
    if (each.kind != Reference::Kind::address || each.from != kNone || each.to == kNone) continue;
    const Function& function = graph.functions[each.to];
    if (function.saves_its_place && !function.jumps_through_pointers) make_landing(graph, each);
  }
}

void connect_functions(Graph& graph) {
  for (const Call& call : graph.calls) {
    Function& from = graph.functions[call.from];
    if (call.to == kNone) {
      from.calls_pointers |= call.is_through_pointer();
      from.may_use_floats |= !call.is_through_pointer();  // it calls a ROM, say
    } else if (call.to != call.from) {
      from.callees.push_back(call.to);
      graph.functions[call.to].callers.push_back(call.from);
    }
  }
}

void follow_returns(Graph& graph) {
  std::vector<bool> returns;
  returns.reserve(graph.functions.size());
  for (const Function& each : graph.functions) returns.push_back(each.returns);
  Successors jumpers(returns.size());
  for (const Call& call : graph.calls) {
    if (call.is_jump() && call.to == kNone) returns[call.from] = true;
    if (call.is_jump() && call.to != kNone) jumpers[call.to].push_back(call.from);
  }
  spread(returns, jumpers);
  for (FunctionId id = 0; id < returns.size(); ++id) graph.functions[id].returns = returns[id];
  for (Call& call : graph.calls) {
    if (call.to == kNone) continue;
    const Function& callee = graph.functions[call.to];
    call.comes_back &= callee.returns && !(call.is_before_data && callee.saves_its_place);
  }
}

}  // namespace

FunctionId Graph::at(Location location) const {
  const auto after = std::ranges::upper_bound(functions, location, {}, [](const Function& each) {
    return Location{each.section, each.start};
  });
  if (after == functions.begin() || after[-1].section != location.section) return kNone;
  return after - 1 - functions.begin();
}

FunctionId Graph::named(std::string_view name, const SymbolTable& symbols) const {
  const SymbolId id = symbols.find(name);
  if (const auto alias = aliases.find(id); alias != aliases.end()) return at(alias->second);
  if (id == kNone || symbols[id].definition != Definition::section) return kNone;
  return at({symbols[id].section, symbols[id].value});
}

std::span<const Call> Graph::calls_from(FunctionId function) const {
  return {std::ranges::lower_bound(calls, function, {}, &Call::from),
          std::ranges::upper_bound(calls, function, {}, &Call::from)};
}

Successors Graph::callees() const {
  Successors all;
  all.reserve(functions.size());
  for (const Function& each : functions) all.push_back(each.callees);
  return all;
}

Routes Graph::routes_to(const std::function<bool(const Function&)>& is_goal) const {
  Routes routes(functions.size());
  std::vector<FunctionId> queue;
  for (FunctionId id = 0; id < functions.size(); ++id) {
    if (!is_goal(functions[id])) continue;
    routes[id] = {id, id};
    queue.push_back(id);
  }
  for (size_t next = 0; next < queue.size(); ++next) {
    for (const FunctionId caller : functions[queue[next]].callers) {
      if (routes[caller].exists()) continue;
      routes[caller] = {queue[next], routes[queue[next]].goal};
      queue.push_back(caller);
    }
  }
  return routes;
}

std::vector<FunctionId> Graph::chain(const Routes& routes, FunctionId start) {
  std::vector<FunctionId> chain{start};
  while (chain.back() != routes[start].goal) chain.push_back(routes[chain.back()].next);
  return chain;
}

Graph read_graph(const Inputs& inputs, const SymbolTable& symbols, const Layout& layout,
                 const Members& members) {
  Graph graph;
  add_aliases(graph, inputs, symbols, layout);
  const std::map<SectionId, Marks> all_marks = read_marks(inputs);
  for (const auto& [id, marks] : all_marks) add_functions(graph, id, marks, inputs, members);
  for (const auto& [id, marks] : all_marks) graph.states[id] = marks.states;

  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    const InputSection& section = inputs.sections[id];
    if (!is_part_of_program(section)) continue;
    const size_t first_reference = graph.references.size(), first_call = graph.calls.size();
    read_relocations(graph, id, inputs, symbols);
    if (section.is_code()) read_code(graph, id, inputs, first_reference, first_call);
  }
  std::ranges::stable_sort(graph.references, {}, &Reference::place);
  std::ranges::stable_sort(graph.calls, {}, [&](const Call& each) { return graph.place_of(each); });
  find_landings_in_data(graph);
  connect_functions(graph);
  follow_returns(graph);
  return graph;
}

}  // namespace piggy::link::overlay
