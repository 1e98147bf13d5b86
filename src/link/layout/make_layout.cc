// Turns a settled estimate into the Layout that the rest of the link reads.
#include <fmt/core.h>

#include <algorithm>

#include "link/arm/abi/sections.h"
#include "link/layout/estimate.h"

namespace piggy::link {
namespace {

using elf::SectionType;
using namespace trait;

constexpr uint64_t kAddressSpace = uint64_t{1} << 32;

SectionType final_type(const PlacedSection& placed, Traits traits) {
  if ((traits & kAllocated) && !(traits & (kLoaded | kContent))) return SectionType::nobits;
  if (placed.name.starts_with(arm::kIndexName)) return arm::kIndexType;
  const bool is_open = placed.type == SectionType::null || placed.type == SectionType::rel ||
                       (placed.type == SectionType::nobits && (traits & kContent));
  return is_open ? SectionType::progbits : placed.type;
}

// For a section that only the script fills.
uint32_t flags_by_name(std::string_view name) {
  if (name == ".text") return elf::kSectionExecute;
  const bool is_data = name == ".data" || name == ".bss" || name == ".noinit" ||
                       name == ".init_array" || name == ".fini_array" || name == ".preinit_array";
  return is_data ? elf::kSectionWrite : 0;
}

void set_flags(OutputSection& output, Traits traits, SharedFlags shared, const Inputs& inputs) {
  if (traits & kAllocated) output.flags |= elf::kSectionAlloc;
  if (!(traits & kReadOnly)) output.flags |= elf::kSectionWrite;
  if (traits & kCode) output.flags |= elf::kSectionExecute;
  if (traits & kThreadLocal) output.flags |= elf::kSectionTls;
  if (output.type >= SectionType::init_array && output.type <= SectionType::preinit_array) {
    output.entry_size = 4;
  }
  if (output.inputs.empty()) return;

  const InputSection& first = inputs.sections[output.inputs.front()];
  output.flags |= first.flags & (shared.flags | elf::kSectionLinkOrder);
  const bool is_table = output.type == SectionType::dynsym || output.type == SectionType::hash ||
                        output.type == SectionType::dynamic;
  if ((output.flags & elf::kSectionMerge) || is_table) output.entry_size = first.entry_size;
  // The tables of -pie.
  if (output.has_content() && output.size % sizeof(RelocationRecord) == 0 &&
      std::ranges::all_of(output.inputs, [&](SectionId id) {
        return inputs.sections[id].type == SectionType::rel;
      })) {
    output.type = SectionType::rel;
    output.entry_size = sizeof(RelocationRecord);
  }
}

std::vector<Window> find_windows(const std::vector<OutputSection>& sections) {
  std::vector<OutputId> ids;
  for (OutputId id = 0; id < sections.size(); ++id) {
    if (sections[id].takes_memory()) ids.push_back(id);
  }
  std::stable_sort(ids.begin(), ids.end(), [&](OutputId a, OutputId b) {
    return sections[a].address < sections[b].address;
  });
  std::vector<Window> windows;
  for (size_t first = 0, next = 0; first < ids.size(); first = next) {
    const uint32_t start = sections[ids[first]].address;
    uint64_t end = uint64_t{start} + 1;
    for (; next < ids.size() && sections[ids[next]].address < end; ++next) {
      end = std::max(end, uint64_t{sections[ids[next]].address} + sections[ids[next]].size);
    }
    if (next - first < 2) continue;
    windows.push_back(
        {start, static_cast<uint32_t>(end - start), {ids.begin() + first, ids.begin() + next}});
  }
  return windows;
}

class LayoutMaker {
 public:
  LayoutMaker(const Placement& placement, const Inputs& inputs, Estimate& estimate)
      : placement_(placement),
        inputs_(inputs),
        estimate_(estimate),
        outputs_(placement.sections.size(), kNone),
        before_(placement.sections.size(), kNone),
        after_(placement.statements.size() + 1, kNone) {}

  Layout run(const ScriptSymbols& script_symbols, const SymbolTable& symbols) {
    layout_.inputs.resize(inputs_.sections.size());
    for (size_t i = 0; i < placement_.statements.size(); ++i) add_statement(i);
    find_neighbours();
    for (SectionId id = 0; id < layout_.inputs.size(); ++id) {
      const InputEstimate input = estimate_.inputs[id];
      if (input.section != kNone) layout_.inputs[id] = position_of({input.offset, input.section});
    }
    add_symbols(script_symbols, symbols);
    for (size_t i = 0; i < placement_.script->regions.size(); ++i) {
      const RegionEstimate& region = estimate_.regions[i];
      layout_.regions.push_back({&placement_.script->regions[i], region.origin, region.length,
                                 region.next - std::min(region.origin, region.next)});
    }
    layout_.windows = find_windows(layout_.sections);
    return std::move(layout_);
  }

 private:
  void record(decltype(Record::what) what, uint64_t address, uint64_t size = 0,
              uint64_t value = 0) {
    layout_.records.push_back(
        {what, static_cast<uint32_t>(address), static_cast<uint32_t>(size), value});
  }

  void add_statement(size_t position) {
    const PlacedStatement& statement = placement_.statements[position];
    const uint64_t value = estimate_.statement_values[position];
    if (const auto* index = std::get_if<uint32_t>(&statement)) {
      add_section(*index);
    } else if (const auto* assignment = std::get_if<const script::Assignment*>(&statement)) {
      record(Record::Assigned{*assignment, estimate_.is_needed(**assignment)}, value, 0, value);
    } else {
      record(std::get<const script::Assertion*>(statement), 0);
    }
  }

  void add_section(uint32_t index) {
    const PlacedSection& placed = placement_.sections[index];
    const SectionEstimate& section = estimate_.sections[index];
    if (placed.name.empty() || (!placed.statement && placed.commands.empty())) return;
    if (placed.exists && placed.name == ".text" && !layout_.text_address) {
      layout_.text_address = section.address;
    }
    if (placed.exists && !section.left_out) outputs_[index] = layout_.sections.size();
    record(Record::Output{index, outputs_[index]}, section.address, section.size);

    OutputSection output{std::string(placed.name), final_type(placed, section.traits)};
    if (placed.statement && placed.statement->elf_type) {
      output.type = static_cast<SectionType>(
          estimate_.evaluate_address(*placed.statement->elf_type).value_or(1));
      if (output.type == SectionType::group || output.type == SectionType::symtab) {
        estimate_.complain(placed.location(), "no tool could read a section of this TYPE");
      }
    }
    output.address = section.address;
    output.load_address = section.load_address;
    output.size = section.size;
    output.stored_size = output.has_content() ? placed.stored_size.value_or(output.size) : 0;
    // The header may not promise more than the address keeps.
    const uint64_t bits = section.alignment | section.address;
    output.alignment = bits & -bits;
    if (section.region != kOutsideRegions) output.region = section.region;
    output.load_region = placed.load_region;
    output.placed = index;
    add_contents(placed, section, output);
    set_flags(output, section.traits, section.shared, inputs_);
    if (!placed.has_input) output.flags |= flags_by_name(placed.name);
    record(Record::OutputEnd{}, section.address + section.size);
    if (outputs_[index] == kNone) return;

    const uint64_t highest = std::max(output.address, output.load_address);
    if (section.size >= kAddressSpace ||
        (output.is_allocated() && highest + section.size > kAddressSpace)) {
      estimate_.complain(placed.location(),
                         fmt::format("{} has {:#x} bytes at {:#x}, past the end of the addresses",
                                     placed.name, section.size, highest));
    }
    layout_.sections.push_back(std::move(output));
  }

  Bytes pattern_of(const script::Fill& fill) {
    if (!fill.spelled_bytes.empty()) return fill.spelled_bytes;
    const Be32 word = static_cast<uint32_t>(estimate_.evaluate_address(fill.value).value_or(0));
    return bytes_of(word).copy();
  }

  Bytes first_fill(const PlacedSection& placed) {
    if (placed.statement && placed.statement->destination.fill) {
      return pattern_of(*placed.statement->destination.fill);
    }
    if (placed.overlay && placed.overlay->destination.fill) {
      return pattern_of(*placed.overlay->destination.fill);
    }
    return {};
  }

  // GNU ld has one record for the gap that dot leaves and the gap that aligns an orphan right after
  // it. Only the second then gets the fill.
  bool is_padded_orphan(const PlacedSection& placed, size_t command, uint32_t offset) const {
    const auto* list = command < placed.commands.size()
                           ? std::get_if<InputList>(&placed.commands[command])
                           : nullptr;
    return list && !list->description && !list->sections.empty() &&
           estimate_.inputs[list->sections.front()].offset > offset;
  }

  void add_contents(const PlacedSection& placed, const SectionEstimate& section,
                    OutputSection& output) {
    Bytes fill = first_fill(placed);
    const InputList* last_list = nullptr;
    uint32_t offset = 0;
    const auto pad_to = [&](uint32_t end, bool is_filled = true) {
      if (end <= offset) return;
      const bool is_written = is_filled && !fill.empty() && output.has_content();
      record(Record::Padding{is_written ? static_cast<uint32_t>(output.patches.size()) : kNone},
             section.address + offset, end - offset);
      if (is_written) output.patches.push_back({offset, end - offset, fill});
      offset = end;
    };

    for (size_t i = 0; i < placed.commands.size(); ++i) {
      const PlacedCommand& command = placed.commands[i];
      const uint64_t dot = section.address + offset;
      const uint64_t value = section.commands[i].value;
      if (const auto* list = std::get_if<InputList>(&command)) {
        if (list->description) record(list->description, dot);
        output.inputs.reserve(std::bit_ceil(output.inputs.size() + list->sections.size()));
        for (const SectionId& id : list->sections) {
          const InputEstimate& input = estimate_.inputs[id];
          if (input.section == kNone) continue;
          pad_to(input.offset);
          auto* run = layout_.records.empty()
                          ? nullptr
                          : std::get_if<Record::Run>(&layout_.records.back().what);
          if (run != nullptr && std::exchange(last_list, list) == list) {
            run->sections = {run->sections.data(), &id + 1};
          } else {
            record(Record::Run{{&id, 1}}, section.address + offset);
            last_list = list;
          }
          output.inputs.push_back(id);
          offset += input.size;
        }
      } else if (const auto* data = std::get_if<const script::Data*>(&command)) {
        const uint32_t size = (*data)->size;
        record(*data, dot, size, value);
        const Le64 bytes = value;
        if (output.has_content()) output.patches.push_back({offset, size, bytes_of(bytes).copy()});
        offset += size;
      } else if (const auto* new_fill = std::get_if<const script::Fill*>(&command)) {
        record(*new_fill, dot);
        fill = pattern_of(**new_fill);
      } else if (const auto* assignment = std::get_if<const script::Assignment*>(&command)) {
        const uint64_t end =
            i + 1 < placed.commands.size() ? section.commands[i + 1].offset : section.size;
        const uint64_t result = (*assignment)->moves_dot() ? section.address + end : value;
        record(Record::Assigned{*assignment, estimate_.is_needed(**assignment)}, result, 0, result);
        pad_to(end, !is_padded_orphan(placed, i + 1, end));
      } else {
        record(std::get<const script::Assertion*>(command), dot);
      }
    }
  }

  bool can_hold_symbols(uint32_t index) const {
    const Traits traits = estimate_.sections[index].traits;
    return outputs_[index] != kNone && (traits & kAllocated) && !(traits & kThreadLocal);
  }

  void find_neighbours() {
    const std::vector<PlacedStatement>& statements = placement_.statements;
    for (size_t i = statements.size(); i-- > 0;) {
      const auto* index = std::get_if<uint32_t>(&statements[i]);
      after_[i] = index && outputs_[*index] != kNone ? *index : after_[i + 1];
    }
    uint32_t last = kNone;
    for (size_t i = 0; i < statements.size(); ++i) {
      const auto* index = std::get_if<uint32_t>(&statements[i]);
      if (!index) continue;
      if (can_hold_symbols(*index)) last = *index;
      before_[*index] = last;
      if (outputs_[*index] == kNone) stand_ins_[*index] = stand_in(*index, last, after_[i]);
    }
  }

  // Which neighbour takes over the symbols of a section that is left out: the one more like it.
  OutputId stand_in(uint32_t index, uint32_t before, uint32_t after) const {
    if (after == kNone || !can_hold_symbols(after)) return output_of(before);
    if (before == kNone) return outputs_[after];
    const SectionEstimate& section = estimate_.sections[index];
    const Traits previous = estimate_.sections[before].traits;
    const Traits next = estimate_.sections[after].traits;
    if ((previous ^ next) & kLoaded) {
      return outputs_[(previous & kLoaded) || !(section.traits & kAllocated) ? before : after];
    }
    for (const Traits trait : {kReadOnly, kCode}) {
      if ((previous ^ next) & trait)
        return outputs_[(next ^ section.traits) & trait ? before : after];
    }
    return outputs_[section.address < estimate_.sections[after].address ? before : after];
  }

  OutputId output_of(uint32_t index) const { return index == kNone ? kNone : outputs_[index]; }

  Position position_of(script::Value value) const {
    const auto address = static_cast<uint32_t>(estimate_.address_of(value));
    if (!value.is_relative()) return {kNone, address};
    const OutputId output = outputs_[value.base];
    return {output != kNone ? output : stand_ins_.at(value.base), address};
  }

  // `_etext = .` between two sections belongs to the first, unless dot was moved since.
  OutputId section_for_dot(const SymbolEstimate& symbol) const {
    const uint32_t next = after_[symbol.statement];
    if (symbol.leans_forward && next != kNone) return output_of(before_[next]);
    return symbol.before == kNone ? kNone : output_of(before_[symbol.before]);
  }

  void add_symbols(const ScriptSymbols& script_symbols, const SymbolTable& symbols) {
    layout_.symbols.resize(symbols.size());
    for (const auto& [id, symbol] : estimate_.symbols) {
      layout_.symbols[id] = position_of(symbol.value);
      if (symbol.value.follows_dot) layout_.symbols[id].output = section_for_dot(symbol);
    }
    for (const BoundarySymbol& boundary : script_symbols.boundaries) {
      const std::optional<script::Value> value = estimate_.boundary_value(boundary);
      if (value) layout_.symbols[boundary.symbol] = position_of(*value);
    }
  }

  const Placement& placement_;
  const Inputs& inputs_;
  Estimate& estimate_;
  Layout layout_;

  // By index in Placement::sections.
  std::vector<OutputId> outputs_;
  std::vector<uint32_t> before_;  // the last section up to this one that can hold symbols
  std::unordered_map<uint32_t, OutputId> stand_ins_;
  // By statement: the next section that is in the output.
  std::vector<uint32_t> after_;
};

}  // namespace

Layout make_layout(const Placement& placement, const ScriptSymbols& script_symbols,
                   const Inputs& inputs, const SymbolTable& symbols, Estimate& estimate) {
  return LayoutMaker(placement, inputs, estimate).run(script_symbols, symbols);
}

}  // namespace piggy::link
