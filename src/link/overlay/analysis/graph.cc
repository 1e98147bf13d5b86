#include "link/overlay/analysis/graph.h"

#include <algorithm>
#include <map>
#include <optional>

#include "link/arm/abi/instructions.h"
#include "link/arm/abi/relocations.h"
#include "link/arm/abi/scan.h"

namespace piggy::link::overlay {
namespace {

using arm::Field;
using arm::Formula;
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
  std::map<uint32_t, char> states;  // from mapping symbols: 'a', 't' or 'd'
};

bool is_part_of_program(const InputSection& section) {
  return section.is_live() && section.is_allocated() &&
         section.type != elf::SectionType::arm_exidx && section.name != ".eh_frame";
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
      if (name.size() >= 2 && name[0] == '$') {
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
    graph.functions.push_back({inputs.sections[id].name, id, 0, members.of(id)});
    graph.functions.back().may_use_floats = true;
  }
  uint64_t end = 0;
  for (const auto& [start, label] : marks.labels) {
    if (!label.is_typed && start < end) continue;
    // Assembly code may run on into what follows, and without mapping symbols none can be read.
    if (start < end) graph.functions.back().may_use_floats = true;
    graph.functions.push_back({label.name, id, start, members.of(id), label.is_typed, label.thumb});
    graph.functions.back().may_use_floats = label.size == 0 || marks.states.empty();
    end = std::max(end, uint64_t{start} + label.size);
  }
}

void add_call(Graph& graph, FunctionId from, FunctionId to) {
  if (from == kNone || to == kNone || from == to) return;
  graph.functions[from].callees.push_back(to);
  graph.functions[to].callers.push_back(from);
}

uint32_t pc_bias(Field field) { return arm::is_thumb(field) ? 4 : 8; }

void add_relative_pointer(Graph& graph, Location literal, uint32_t address) {
  const Location target{literal.section, address & ~1U};
  const FunctionId to = graph.at(target);
  Function& function = graph.functions[to];
  if (!function.is_typed || (function.start | (function.thumb ? 1 : 0)) != address) return;
  function.is_pointed_at = true;
  graph.references.push_back({.kind = Reference::Kind::function_pointer,
                              .place = literal,
                              .relocation = kNone,
                              .target = target,
                              .past_symbol = address - literal.offset,
                              .thumb = function.thumb,
                              .from = graph.at(literal),
                              .to = to});
}

// The branches and pointers that the assembler has already resolved.
void read_code(Graph& graph, SectionId id, const Marks& marks, const InputSection& section) {
  std::vector<bool> is_relocated(section.content.size() + 1);
  for (const Relocation& each : section.relocations) is_relocated[each.offset] = true;

  RelativeAddresses relative;
  for (auto state = marks.states.begin(); state != marks.states.end(); ++state) {
    if (state->second == 'd') continue;
    const auto next = std::next(state);
    const size_t end = std::min<size_t>(next == marks.states.end() ? UINT32_MAX : next->first,
                                        section.content.size());
    const bool thumb = state->second == 't';
    for (size_t at = state->first; at + (thumb ? 2 : 4) <= end;) {
      const uint8_t* place = section.content.data() + at;
      const Instruction found = thumb ? decode_thumb(place, end - at) : decode_arm(place);
      const Location here{id, static_cast<uint32_t>(at)};
      if (const auto sum = relative.step(place, at, found.size, thumb);
          sum && section.content.holds(sum->literal, 4) && !is_relocated[sum->literal]) {
        add_relative_pointer(graph, {id, sum->literal},
                             sum->pc + arm::load32(section.content.data() + sum->literal));
      }
      if (found.through_register) graph.functions[graph.at(here)].calls_pointers = true;
      if (found.may_use_floats) graph.functions[graph.at(here)].may_use_floats = true;
      if (found.branch != Field::none && !is_relocated[at]) {
        const arm::RelocationType type{.field = found.branch,
                                       .size = static_cast<uint8_t>(found.size)};
        uint32_t target = at + pc_bias(found.branch) + arm::read_addend(type, place);
        const bool is_blx = found.branch == Field::thumb_branch24 && (place[3] & 0x10) == 0;
        if (is_blx) target &= ~3U;
        if (target < section.content.size())
          add_call(graph, graph.at(here), graph.at({id, target}));
      }
      at += found.size;
    }
  }
}

struct Target {
  Location location;
  SymbolType type;
  bool thumb;
};

void add_aliases(Graph& graph, const Inputs& inputs, const SymbolTable& symbols,
                 const Layout& layout) {
  for (SymbolId id = 0; id < symbols.size(); ++id) {
    if (symbols[id].definition != Definition::script) continue;
    const Position position = layout.symbols[id];
    if (symbols[id].type != SymbolType::function || position.output == kNone) continue;
    const uint32_t address = position.address & ~1U;
    const std::vector<SectionId>& in_order = layout.sections[position.output].inputs;
    const auto holder = std::ranges::partition_point(in_order, [&](SectionId each) {
      return uint64_t{layout.inputs[each].address} + inputs.sections[each].size <= address;
    });
    if (holder == in_order.end() || address < layout.inputs[*holder].address) continue;
    graph.aliases[id] = {*holder, address - layout.inputs[*holder].address};
  }
}

std::optional<Target> target_of(const ObjectFile& file, uint32_t index, const Graph& graph,
                                const SymbolTable& symbols) {
  if (index < file.first_global) {
    const SymbolEntry& entry = file.symbols[index];
    if (file.section_of(index) == kNone) return {};
    return Target{{file.section_of(index), value_of(entry)}, type_of(entry), is_thumb(entry)};
  }
  const SymbolId id = file.globals[index - file.first_global];
  const Symbol& symbol = symbols[id];
  if (const auto alias = graph.aliases.find(id); alias != graph.aliases.end()) {
    return Target{alias->second, symbol.type, symbol.thumb};
  }
  if (symbol.definition != Definition::section) return {};
  return Target{{symbol.section, symbol.value}, symbol.type, symbol.thumb};
}

// Fills in all but where the reference is from.
Reference classify(const Graph& graph, const Target& target, const arm::RelocationType& type,
                   int32_t addend) {
  Reference reference{.target = target.location, .thumb = target.thumb};
  const bool is_function = target.type == SymbolType::function;
  const bool is_absolute = type.formula == Formula::absolute || type.formula == Formula::target1 ||
                           type.formula == Formula::plain_absolute;
  // The addend of a relative address holds the distance to some PC, and says nothing of the target.
  if (type.formula == Formula::branch) {
    reference.past_symbol = addend + pc_bias(type.field);
  } else if (is_absolute) {
    reference.past_symbol = addend;
  }
  reference.target.offset += reference.past_symbol;
  reference.to = graph.at(reference.target);
  if (reference.to == kNone) return reference;

  if (type.formula == Formula::branch) {
    reference.kind = Reference::Kind::call;
    if (!is_function) reference.thumb = arm::is_thumb(type.field);
    return reference;
  }
  // clang refers to a static ARM function by its section.
  const Function& function = graph.functions[reference.to];
  const bool by_section = target.type == SymbolType::section && is_absolute &&
                          type.field == Field::word && function.is_typed;
  const uint32_t start = reference.target.offset & ~1U;
  if ((is_function || by_section) && start == function.start) {
    reference.kind = Reference::Kind::function_pointer;
    reference.target.offset = start;
    reference.past_symbol &= ~1U;
    reference.thumb = function.thumb;
  }
  return reference;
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
  for (const auto& [id, marks] : all_marks) read_code(graph, id, marks, inputs.sections[id]);

  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    const InputSection& section = inputs.sections[id];
    if (!is_part_of_program(section)) continue;
    for (uint32_t index = 0; index < section.relocations.size(); ++index) {
      const Relocation& relocation = section.relocations[index];
      const arm::RelocationType& type = arm::relocation_type(relocation.type());
      const auto target =
          target_of(inputs.files[section.file], relocation.symbol(), graph, symbols);
      if (type.field == Field::none) continue;

      const uint8_t* place = section.content.data() + relocation.offset;
      Reference reference =
          target ? classify(graph, *target, type, arm::read_addend(type, place)) : Reference();
      reference.place = {id, relocation.offset};
      reference.relocation = index;
      reference.from = graph.at(reference.place);
      if (type.formula == Formula::branch && reference.from != kNone && reference.to == kNone) {
        graph.functions[reference.from].may_use_floats = true;  // it calls a ROM, say
      }
      if (!target) continue;
      reference.is_jump = reference.kind == Reference::Kind::call && !sets_lr(type.field, place);
      if (reference.kind == Reference::Kind::call) add_call(graph, reference.from, reference.to);
      if (reference.kind == Reference::Kind::function_pointer) {
        graph.functions[reference.to].is_pointed_at = true;
      }
      graph.references.push_back(reference);
    }
  }
  std::ranges::stable_sort(graph.references, {}, &Reference::place);
  return graph;
}

}  // namespace piggy::link::overlay
