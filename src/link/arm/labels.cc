#include "link/arm/labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "link/arm/branch.h"
#include "link/batches.h"

namespace piggy::link::arm {
namespace {

// For each symbol, 'a' or 't' if it is a plain label on code in that state. The assembler marks
// where each state starts with the local symbols $a, $t and $d.
std::vector<char> states_of_labels(const Inputs& inputs, const SymbolTable& symbols) {
  std::vector<char> states(symbols.size());
  std::map<std::pair<SectionId, uint32_t>, char> marks;
  std::vector<bool> marked(inputs.files.size());
  for (SymbolId id = 0; id < symbols.size(); ++id) {
    const Symbol& symbol = symbols[id];
    if (symbol.definition != Definition::section || symbol.type != elf::SymbolType::none) continue;
    const InputSection& section = inputs.sections[symbol.section];
    if (!section.is_code() || symbol.value >= section.size || symbol.value % 2 != 0) continue;

    const ObjectFile& file = inputs.files[section.file];
    for (uint32_t index = 1; !marked[section.file] && index < file.first_global; ++index) {
      const std::string_view name = file.name_of(file.symbols[index]);
      if (name.size() >= 2 && name[0] == '$') {
        marks[{file.section_of(index), file.symbols[index].value}] = name[1];
      }
    }
    marked[section.file] = true;
    auto mark = marks.upper_bound({symbol.section, symbol.value});
    if (mark == marks.begin() || (--mark)->first.first != symbol.section) continue;
    if (mark->second == 'a' || mark->second == 't') states[id] = mark->second;
  }
  return states;
}

struct Misuse {
  SymbolId symbol;
  SectionId section;
  uint32_t offset;
  std::string_view effect;
};

std::string_view effect_of(const InputSection& section, const Relocation& relocation, char state,
                           const Core& core) {
  const RelocationType& type = relocation_type(relocation.type());
  const uint8_t* place = section.content.data() + relocation.offset;
  if (type.formula == Formula::branch) {
    if (Branch(type, place, 0, core).to_thumb() != (state == 't')) {
      return "calls it in the wrong state";
    }
    return core.has_arm_state ? "" : "calls it, which works, but a pointer to it would fault";
  }
  const bool is_pointer = type.field == Field::word && type.formula == Formula::absolute;
  return !core.has_arm_state && is_pointer && read_addend(type, place) == 0
             ? "holds its address without the Thumb bit, so a call through that faults"
             : "";
}

}  // namespace

void check_labels(const Inputs& inputs, const SymbolTable& symbols, const Core& core,
                  const Options& options, Diagnostics& diagnostics) {
  std::vector<char> states = states_of_labels(inputs, symbols);
  if (std::all_of(states.begin(), states.end(), [](char state) { return state == 0; })) return;

  const auto misuses = for_each_section<Misuse>(
      inputs, options.threads, [](const InputSection& each) { return each.is_allocated(); },
      [&](SectionId id, std::vector<Misuse>& found) {
        const InputSection& section = inputs.sections[id];
        const ObjectFile& file = inputs.files[section.file];
        for (const Relocation& relocation : section.relocations) {
          const SymbolId symbol = file.global_at(relocation.symbol());
          if (symbol == kNone || states[symbol] == 0 || symbols[symbol].section == id) continue;
          const std::string_view effect = effect_of(section, relocation, states[symbol], core);
          if (!effect.empty()) found.push_back({symbol, id, relocation.offset, effect});
        }
      });
  size_t reports = 0;
  for (const Misuse& misuse : misuses) {
    const char state = std::exchange(states[misuse.symbol], 0);
    if (state == 0 || ++reports > kMostReports) continue;
    const Symbol& symbol = symbols[misuse.symbol];
    diagnostics.add(
        {Severity::warning,
         fmt::format("{} is {} code, but is not marked as a function", symbol.name,
                     state == 't' ? "Thumb" : "ARM"),
         {fmt::format("{} {}", describe(inputs, misuse.section, misuse.offset), misuse.effect)},
         fmt::format("in the source of {}, add: .type {}, %function",
                     to_string(inputs.files[symbol.file]), symbol.name)});
  }
}

}  // namespace piggy::link::arm
