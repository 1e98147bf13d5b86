#include "link/overlay/analysis/handlers.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "link/arm/abi/scan.h"

namespace piggy::link::overlay {
namespace {

using ReferencesByOffset = std::map<uint32_t, const Reference*>;

bool has_name_of_table(std::string_view section) {
  constexpr std::string_view kNames[] = {
      "exception_vectors", "interrupt_vector", "interrupt_vectors", "intvec", "intvecs",
      "irq_vector_table",  "isr_vector",       "isr_vectors",       "vector", "vector_table",
      "vectors",           "vectortable"};
  const std::string name = lower_case(section.substr(section.starts_with('.') ? 1 : 0));
  return std::ranges::find(kNames, name.substr(0, name.find('.'))) != std::end(kNames);
}

SectionId first_in_image(const Inputs& inputs, const Layout& layout) {
  const OutputSection* first = nullptr;
  for (const OutputSection& each : layout.sections) {
    if (each.is_loaded() && (!first || each.load_address < first->load_address)) first = &each;
  }
  if (first == nullptr) return kNone;
  const auto found = std::ranges::find_if(
      first->inputs, [&](SectionId id) { return inputs.sections[id].size > 0; });
  return found == first->inputs.end() ? kNone : *found;
}

// Addresses of functions, with zeros for the vectors that are not used. `later_part` is for a
// section that only continues a table, and so does not begin with the stack and reset.
std::vector<FunctionId> cortex_m_table(const InputSection& section,
                                       const ReferencesByOffset& references, bool is_named,
                                       bool later_part) {
  if (!is_named && !references.contains(4)) return {};
  std::vector<FunctionId> vectors;
  for (uint32_t at = is_named ? 0 : 4; section.content.holds(at, 4); at += 4) {
    const auto found = references.find(at);
    if (found != references.end() && found->second->kind == Reference::Kind::function_pointer) {
      vectors.push_back(found->second->to);
    } else if (!is_named && section.content.read<Le32>(at) != 0) {
      break;
    }
  }
  if (!later_part && !vectors.empty()) std::erase(vectors, FunctionId{vectors.front()});
  return vectors;
}

// That of an A or R core.
void read_classic_table(Handlers& handlers, const Graph& graph, SectionId id,
                        const InputSection& section, const ReferencesByOffset& references) {
  std::vector<FunctionId> vectors;
  for (const auto& [place, destination] : arm::read_vector_table(section.content)) {
    if (const auto found = references.find(place); found != references.end()) {
      vectors.push_back(found->second->to);
      handlers.direct_vectors.push_back({id, place});
    } else {
      vectors.push_back(destination ? graph.at({id, *destination}) : kNone);
    }
  }
  if (vectors.empty()) return;
  std::erase(vectors, FunctionId{vectors.front()});
  std::erase(vectors, kNone);
  handlers.functions.insert(handlers.functions.end(), vectors.begin(), vectors.end());
}

void add_named(Handlers& handlers, const std::string& name, const Graph& graph,
               const SymbolTable& symbols, Diagnostics& diagnostics) {
  const size_t before = handlers.functions.size();
  if (const FunctionId id = graph.named(name, symbols); id != kNone) {
    handlers.functions.push_back(id);
    return;
  }
  for (FunctionId id = 0; id < graph.functions.size(); ++id) {
    const std::string plain = demangled(graph.functions[id].name);
    if (graph.functions[id].name == name || plain == name || plain.starts_with(name + "(")) {
      handlers.functions.push_back(id);
    }
  }
  if (handlers.functions.size() == before) {
    diagnostics.add(
        {.message = fmt::format("--overlay-handler {}: there is no such function", name),
         .help = "check the spelling, and that --gc-sections has not removed it"});
  }
}

}  // namespace

Handlers find_handlers(const Graph& graph, const Inputs& inputs, const SymbolTable& symbols,
                       const Layout& layout, bool is_cortex_m, const Options& options,
                       Diagnostics& diagnostics) {
  const SectionId first = first_in_image(inputs, layout);
  Handlers handlers;
  std::set<OutputId> begun;
  for (OutputId output = 0; output < layout.sections.size(); ++output) {
    for (const SectionId id : layout.sections[output].inputs) {
      const InputSection& section = inputs.sections[id];
      const bool is_named = has_name_of_table(section.name) ||
                            (has_name_of_table(layout.sections[output].name) && !section.is_code());
      if (!is_named && id != first) continue;
      ReferencesByOffset references;
      const auto section_of = [](const Reference& each) { return each.place.section; };
      for (auto each = std::ranges::lower_bound(graph.references, id, {}, section_of);
           each != graph.references.end() && each->place.section == id; ++each) {
        references[each->place.offset] = &*each;
      }
      if (!is_cortex_m) {
        read_classic_table(handlers, graph, id, section, references);
      } else if (!references.empty()) {
        const bool later_part = !begun.insert(output).second;
        const auto vectors = cortex_m_table(section, references, is_named, later_part);
        handlers.functions.insert(handlers.functions.end(), vectors.begin(), vectors.end());
      }
    }
  }
  for (const std::string& name : options.handlers) {
    add_named(handlers, name, graph, symbols, diagnostics);
  }
  std::ranges::sort(handlers.functions);
  handlers.functions.erase(std::unique(handlers.functions.begin(), handlers.functions.end()),
                           handlers.functions.end());
  return handlers;
}

FunctionId find_start(const Graph& graph, const Inputs& inputs, const Layout& layout,
                      FunctionId entry) {
  const Location reset{first_in_image(inputs, layout), 4};
  const auto vector = std::ranges::lower_bound(graph.references, reset, {}, &Reference::place);
  if (vector != graph.references.end() && vector->place == reset &&
      vector->kind == Reference::Kind::function_pointer && graph.functions[vector->to].thumb) {
    return vector->to;
  }
  return entry != kNone ? entry : graph.at({reset.section, 0});
}

}  // namespace piggy::link::overlay
