// References between output sections that cannot be in memory together.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "link/arm/abi/relocations.h"
#include "link/layout/check/checks.h"

namespace piggy::link {
namespace {

struct Reference {
  SectionId from;
  const Relocation& relocation;
  OutputId to;
};

OutputId output_of_symbol(const Layout& layout, const ObjectFile& file, uint32_t index,
                          const SymbolTable& symbols) {
  SectionId section = kNone;
  if (index < file.first_global) {
    section = file.section_of(index);
  } else {
    const SymbolId id = file.globals[index - file.first_global];
    if (symbols[id].definition == Definition::script) return layout.symbols[id].output;
    if (symbols[id].definition == Definition::section) section = symbols[id].section;
  }
  return section == kNone ? kNone : layout.inputs[section].output;
}

// Visits the references from one output section to others.
template <class Visit>
void for_each_reference(const Layout& layout, OutputId from, const Inputs& inputs,
                        const SymbolTable& symbols, Visit visit) {
  for (const SectionId id : layout.sections[from].inputs) {
    const ObjectFile& file = inputs.files[inputs.sections[id].file];
    for (const Relocation& relocation : inputs.sections[id].relocations) {
      if (relocation.symbol() >= file.symbols.size()) continue;
      const OutputId to = output_of_symbol(layout, file, relocation.symbol(), symbols);
      if (to != kNone && to != from) visit(Reference{id, relocation, to});
    }
  }
}

std::string target_name(const Reference& reference, const Inputs& inputs) {
  const ObjectFile& file = inputs.files[inputs.sections[reference.from].file];
  const uint32_t index = reference.relocation.symbol();
  const std::string_view name = file.name_of(file.symbols[index]);
  const SectionId section = file.section_of(index);
  return name.empty() && section != kNone ? std::string(inputs.sections[section].name)
                                          : demangled(name);
}

std::string place_of(const Reference& reference, const Inputs& inputs) {
  return fmt::format("{} at offset {:#x}", describe(inputs, reference.from),
                     reference.relocation.offset.value());
}

std::vector<script::NoCrossReferences> all_rules(const script::Script& script) {
  std::vector<script::NoCrossReferences> rules = script.no_cross_references;
  for (const script::Statement& statement : script.statements) {
    const auto* overlay = std::get_if<script::Overlay>(&statement);
    if (!overlay || !overlay->no_cross_references) continue;
    rules.push_back({overlay->location});
    for (const script::OutputSection& member : overlay->members) {
      rules.back().sections.push_back(member.name);
    }
  }
  return rules;
}

}  // namespace

void check_cross_references(const Layout& layout, const script::Script& script,
                            const Inputs& inputs, const SymbolTable& symbols,
                            Diagnostics& diagnostics) {
  std::unordered_map<std::string_view, std::vector<OutputId>> named;
  for (OutputId id = 0; id < layout.sections.size(); ++id)
    named[layout.sections[id].name].push_back(id);
  for (const script::NoCrossReferences& rule : all_rules(script)) {
    const std::set<std::string_view> names(rule.sections.begin(), rule.sections.end());
    std::set<OutputId> outputs;
    for (const std::string_view name : names) {
      if (const auto found = named.find(name); found != named.end()) {
        outputs.insert(found->second.begin(), found->second.end());
      }
    }
    for (const OutputId from : outputs) {
      const std::string& name = layout.sections[from].name;
      std::set<std::string> reported;
      for_each_reference(layout, from, inputs, symbols, [&](const Reference& reference) {
        const std::string& target = layout.sections[reference.to].name;
        if (rule.only_to_first ? target != rule.sections.front() : !names.contains(target)) return;
        const std::string symbol = target_name(reference, inputs);
        if (target == name || !reported.insert(symbol).second) return;
        diagnostics.add(
            {Severity::error,
             fmt::format("{} refers to {} in {}, which NOCROSSREFS forbids", name, symbol, target),
             {"the reference is in " + place_of(reference, inputs),
              "the rule is at " + to_string(rule.location)}});
      });
    }
  }
}

void check_calls_in_windows(const Layout& layout, const Inputs& inputs, const SymbolTable& symbols,
                            Diagnostics& diagnostics) {
  for (const Window& window : layout.windows) {
    for (const OutputId from : window.members) {
      const OutputSection& caller = layout.sections[from];
      std::set<OutputId> reported;
      for_each_reference(layout, from, inputs, symbols, [&](const Reference& reference) {
        const OutputSection& callee = layout.sections[reference.to];
        const bool is_call =
            arm::relocation_type(reference.relocation.type()).formula == arm::Formula::branch;
        if (!is_call || !callee.takes_memory() ||
            !overlap(caller.address, caller.size, callee.address, callee.size) ||
            !reported.insert(reference.to).second) {
          return;
        }
        diagnostics.add({Severity::warning,
                         fmt::format("{} calls {} in {}, but the two are never in memory together",
                                     caller.name, target_name(reference, inputs), callee.name),
                         {"the call is in " + place_of(reference, inputs)},
                         "move one of the functions, or link with --overlay-manager"});
      });
    }
  }
}

}  // namespace piggy::link
