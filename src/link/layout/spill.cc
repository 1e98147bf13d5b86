#include "link/layout/spill.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "link/layout/place/sort.h"

namespace piggy::link {
namespace {

class Spiller {
 public:
  Spiller(const Addresses& addresses, const Placement& placement, const Matches& matches,
          std::span<const uint64_t> margins)
      : inputs_(addresses.inputs()),
        layout_(addresses.layout()),
        placement_(placement),
        matches_(matches),
        margins_(margins) {
    for (uint32_t index = 0; index < placement.sections.size(); ++index) {
      placement.sections[index].for_each_list(
          [&](const InputList& list) { owners_[list.description] = index; });
    }
  }

  std::vector<SectionId> choose() const {
    for (const OutputSection& output : layout_.sections) {
      if (output.region == kNone || !output.takes_memory()) continue;
      const auto first = std::ranges::find_if(output.inputs, [&](SectionId id) {
        return uint64_t{layout_.inputs[id].address} + inputs_.sections[id].size >
               limit_of(output.region);
      });
      std::vector<SectionId> leaving;
      std::copy_if(first, output.inputs.end(), std::back_inserter(leaving),
                   [&](SectionId id) { return next_home(id) != nullptr; });
      if (!leaving.empty()) return leaving;
    }
    for (uint32_t region = 0; region < layout_.regions.size(); ++region) {
      if (std::vector<SectionId> leaving = last_of(region); !leaving.empty()) return leaving;
    }
    return {};
  }

  Changes move(const std::vector<SectionId>& leaving, SortSections by_default) const {
    std::map<uint32_t, PlacedSection> changed;
    const auto section_at = [&](uint32_t index) -> PlacedSection& {
      const auto found = changed.find(index);
      return found != changed.end() ? found->second : changed[index] = placement_.sections[index];
    };
    std::map<const script::InputSections*, std::vector<SectionId>> arriving;
    for (const SectionId id : leaving) {
      arriving[next_home(id)].push_back(id);
      section_at(home_of(id));
    }
    const std::unordered_set<SectionId> gone(leaving.begin(), leaving.end());
    for (auto& [index, section] : changed) {
      section.for_each_list([&](InputList& list) {
        std::erase_if(list.sections, [&](SectionId id) { return gone.contains(id); });
      });
    }
    for (const auto& each : arriving) {
      section_at(owners_.at(each.first)).for_each_list([&](InputList& list) {
        if (list.description != each.first) return;
        list.sections.insert(list.sections.end(), each.second.begin(), each.second.end());
        std::ranges::sort(list.sections, {},
                          [&](SectionId id) { return std::pair(inputs_.sections[id].file, id); });
        sort_inputs(list, matches_, inputs_, by_default);
      });
    }
    return {.reordered = {changed.begin(), changed.end()}};
  }

 private:
  uint64_t limit_of(uint32_t index) const {
    const Region& region = layout_.regions[index];
    const uint64_t length = std::min<uint64_t>(region.length, UINT32_MAX);
    return region.origin + length - std::min(length, index < margins_.size() ? margins_[index] : 0);
  }

  uint32_t home_of(SectionId id) const {
    return layout_.sections[layout_.inputs[id].output].placed;
  }

  const script::InputSections* next_home(SectionId id) const {
    const auto spares = matches_.spares.find(id);
    if (spares == matches_.spares.end() || inputs_.sections[id].size == 0) return nullptr;
    for (const script::InputSections* description : spares->second) {
      const auto owner = owners_.find(description);
      if (owner != owners_.end() && owner->second > home_of(id)) return description;
    }
    return nullptr;
  }

  // As many as would make the region fit, if they took no padding with them.
  std::vector<SectionId> last_of(uint32_t region) const {
    uint64_t end = layout_.regions[region].origin + layout_.regions[region].used;
    std::vector<SectionId> leaving;
    for (auto output = layout_.sections.rbegin(); output != layout_.sections.rend(); ++output) {
      if (output->region != region || !output->takes_memory()) continue;
      for (auto id = output->inputs.rbegin(); id != output->inputs.rend() && end > limit_of(region);
           ++id) {
        if (next_home(*id) == nullptr) continue;
        leaving.push_back(*id);
        end -= std::min<uint64_t>(end, inputs_.sections[*id].size);
      }
    }
    return leaving;
  }

  const Inputs& inputs_;
  const Layout& layout_;
  const Placement& placement_;
  const Matches& matches_;
  std::span<const uint64_t> margins_;
  std::unordered_map<const script::InputSections*, uint32_t> owners_;  // in Placement::sections
};

// By a symbol that code refers to, or by a word of a table in the script.
bool is_known_to_code(const OutputSection& output, const Addresses& addresses) {
  const auto is_inside = [&](uint64_t address) {
    return address >= output.address && address - output.address < output.size;
  };
  const SymbolTable& symbols = addresses.symbols();
  for (SymbolId id = 0; id < symbols.size(); ++id) {
    if (symbols[id].definition == Definition::script && symbols[id].referenced &&
        is_inside(addresses.of_global(id).address))
      return true;
  }
  return std::ranges::any_of(addresses.layout().records, [&](const Record& record) {
    return std::holds_alternative<const script::Data*>(record.what) && is_inside(record.value);
  });
}

}  // namespace

Changes spill(const Addresses& addresses, const Placement& placement, const Matches& matches,
              const Options& options, std::span<const uint64_t> margins) {
  const Spiller spiller(addresses, placement, matches, margins);
  return spiller.move(spiller.choose(), options.sort_sections);
}

void report_spills(const Addresses& addresses, const Placement& placement, const Matches& matches,
                   const Options& options, Diagnostics& diagnostics) {
  const Inputs& inputs = addresses.inputs();
  for (const OutputSection& output : addresses.layout().sections) {
    const PlacedSection& placed = placement.sections[output.placed];
    std::vector<std::string> lines;
    bool has_zeroed_variables = false;
    for (const SectionId id : output.inputs) {
      if (!matches.spares.contains(id) || matches.sections[id].output == placed.statement) continue;
      const std::string_view name = inputs.sections[id].name;
      has_zeroed_variables |= name.starts_with(".bss") || name == "COMMON";
      if (lines.size() < kMostReports) lines.push_back(describe(inputs, id));
    }
    if (has_zeroed_variables && !is_known_to_code(output, addresses)) {
      diagnostics.add({Severity::warning,
                       fmt::format("variables have spilled into {}, and no code knows where that "
                                   "is, so they may not start as zeros",
                                   output.name),
                       std::move(lines),
                       "mark its start and end with symbols, and clear it in the start-up code"});
    } else if (options.warn_of_spills && !lines.empty()) {
      diagnostics.add({Severity::warning, fmt::format("sections have spilled into {}", output.name),
                       std::move(lines)});
    }
  }
}

}  // namespace piggy::link
