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
  Relocation relocation;
  OutputId to;
};

// Visits the references from one output section to others.
template <class Visit>
void for_each_reference(const Addresses& addresses, OutputId from, Visit visit) {
  for (const SectionId id : addresses.layout().sections[from].inputs) {
    for (const Relocation relocation : addresses.relocations_of(id)) {
      const OutputId to = addresses.of(relocation.symbol, relocation.addend).output;
      if (to != kNone && to != from) visit(Reference{id, relocation, to});
    }
  }
}

std::string target_name(const Reference& reference, const Addresses& addresses) {
  return demangled(addresses.name_of(reference.relocation.symbol));
}

std::string place_of(const Reference& reference, const Addresses& addresses) {
  return fmt::format("{} at offset {:#x}", describe(addresses.inputs(), reference.from),
                     reference.relocation.offset);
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

void check_cross_references(const Addresses& addresses, const script::Script& script,
                            Diagnostics& diagnostics) {
  const Layout& layout = addresses.layout();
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
      for_each_reference(addresses, from, [&](const Reference& reference) {
        const std::string& target = layout.sections[reference.to].name;
        if (rule.only_to_first ? target != rule.sections.front() : !names.contains(target)) return;
        const std::string symbol = target_name(reference, addresses);
        if (target == name || !reported.insert(symbol).second) return;
        diagnostics.add(
            {Severity::error,
             fmt::format("{} refers to {} in {}, which NOCROSSREFS forbids", name, symbol, target),
             {"the reference is in " + place_of(reference, addresses),
              "the rule is at " + to_string(rule.location)}});
      });
    }
  }
}

void check_calls_in_windows(const Addresses& addresses, Diagnostics& diagnostics) {
  const Layout& layout = addresses.layout();
  for (const Window& window : layout.windows) {
    for (const OutputId from : window.members) {
      const OutputSection& caller = layout.sections[from];
      std::set<OutputId> reported;
      for_each_reference(addresses, from, [&](const Reference& reference) {
        const OutputSection& callee = layout.sections[reference.to];
        if (!arm::is_branch(reference.relocation.type) || !callee.takes_memory() ||
            !overlap(caller.address, caller.size, callee.address, callee.size) ||
            !reported.insert(reference.to).second) {
          return;
        }
        diagnostics.add({Severity::warning,
                         fmt::format("{} calls {} in {}, but the two are never in memory together",
                                     caller.name, target_name(reference, addresses), callee.name),
                         {"the call is in " + place_of(reference, addresses)},
                         "move one of the functions, or link with --overlay-manager"});
      });
    }
  }
}

}  // namespace piggy::link
