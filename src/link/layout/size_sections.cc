// A section without an address does not go at dot. It goes at the next free address of its memory
// region, and one that names no region is in a default region that spans everything. An assignment
// outside sections moves the default region's next address to dot, which is why `. = 0x8000` works.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "link/layout/estimate.h"

namespace piggy::link {
namespace {

using script::Expression;
using script::Operation;
using namespace trait;

uint8_t region_attributes(Traits traits) {
  using Region = script::MemoryRegion;
  const bool is_data =
      (traits & kData) || (traits & (kAllocated | kReadOnly | kCode)) == kAllocated;
  return (traits & kReadOnly ? Region::kReadOnly : 0) | (is_data ? Region::kData : 0) |
         (traits & kCode ? Region::kCode : 0) | (traits & kAllocated ? Region::kAllocated : 0) |
         (traits & kLoaded ? Region::kLoaded : 0);
}

bool occupies_memory(Traits traits) {
  return (traits & kAllocated) && !is_thread_local_zeros(traits);
}

// A move of dot keeps an empty section in the output, but for the forms that scripts use to say
// "only if it is not empty": `. = 0`, `. += 0` and `. = ALIGN(. != 0 ? 4 : 1)`.
bool is_idle_move(const Expression& move) {
  const auto is_constant = [](const Expression& e) {
    return e.operation == Operation::number || e.operation == Operation::symbol;
  };
  if (move.operation == Operation::add) {
    return move.operands[0].operation == Operation::dot && is_constant(move.operands[1]);
  }
  if (move.operation != Operation::align_dot) return is_constant(move);
  const Expression& choice = move.operands[0];
  return choice.operation == Operation::conditional &&
         choice.operands[0].operation == Operation::not_equal &&
         choice.operands[0].operands[0].operation == Operation::dot;
}

class Sizer {
 public:
  Sizer(const Placement& placement, const Inputs& inputs, const Options& options,
        bool is_first_pass, Estimate& estimate)
      : placement_(placement),
        inputs_(inputs),
        options_(options),
        is_first_pass_(is_first_pass),
        estimate_(estimate) {}

  void run() {
    estimate_.start_pass();
    for (RegionEstimate& region : estimate_.regions) {
      region.next = region.origin;
      region.last_section = kNone;
    }
    for (const PlacedStatement& statement : placement_.statements) {
      if (const auto* index = std::get_if<uint32_t>(&statement)) {
        size_section(*index);
        continue;
      }
      if (const auto* assignment = std::get_if<const script::Assignment*>(&statement)) {
        assign_outside(**assignment);
      }
      estimate_.region(kNone).next = dot_;
    }
  }

 private:
  void assign_outside(const script::Assignment& assignment) {
    if (assignment.moves_dot()) {
      dot_ = estimate_.evaluate_address(assignment.value, dot_).value_or(dot_);
    } else if (estimate_.is_needed(assignment)) {
      assign(assignment, script::kAbsolute, dot_);
    }
  }

  // evaluate_assignments reports the faults of these, with the final value of dot.
  void assign(const script::Assignment& assignment, uint32_t section, uint64_t dot) {
    const size_t known = estimate_.problems.size();
    estimate_.assign(assignment, section, dot);
    estimate_.problems.resize(known);
  }

  // 0 if there is none.
  uint64_t alignment_from(const std::optional<Expression>& expression) {
    if (!expression) return 0;
    const uint64_t value = estimate_.evaluate_address(*expression).value_or(1);
    if (value <= uint64_t{1} << 31) return std::bit_ceil(value);
    estimate_.complain(expression->location, fmt::format("{:#x} is too large an alignment", value));
    return 0;
  }

  void size_section(uint32_t index) {
    const PlacedSection& placed = placement_.sections[index];
    SectionEstimate& section = estimate_.sections[index];
    if (placed.forced_address) {
      dot_ = *placed.forced_address;
    } else if (placed.overlay && !placed.is_first_member()) {
      dot_ = overlay_start_;
    } else if (const Expression* address = placed.written_address()) {
      dot_ = estimate_.evaluate_address(*address, dot_).value_or(dot_);
    }
    if (!placed.exists) return;

    const uint64_t written_alignment =
        placed.statement ? std::max<uint64_t>(alignment_from(placed.statement->alignment), 1) : 1;
    section.alignment = std::max(section.alignment, written_alignment);
    if (!placed.has_address()) choose_region(section);
    const uint64_t start = placed.has_address() ? dot_ : estimate_.region(section.region).next;
    // An address that the script gives is not rounded for the sake of the inputs.
    const uint64_t alignment = placed.has_address() ? written_alignment : section.alignment;
    section.address = align_up(start, alignment);
    if (section.address != start && !section.left_out &&
        (options_.warn_section_align || placed.has_address())) {
      estimate_.report(Severity::warning, placed.location(),
                       fmt::format("alignment moves {} from {:#x} to {:#x}", placed.name, start,
                                   section.address));
    }

    size_contents(index);
    if (section.traits & kThreadLocal) align_thread_local_block(section);
    if (is_first_pass_) {
      section.left_out = section.size == 0 && !(section.traits & kKept) && !options_.relocatable &&
                         !(options_.emit_relocations && has_live_input_);
    }
    if (!section.ignored) dot_ = section.address;
    set_load_address(index, section.address - start, alignment, written_alignment);
    if (placed.is_first_member()) {
      overlay_start_ = section.address;
      overlay_size_ = 0;
      overlay_traits_ = 0;
    }
    if (!section.ignored) move_past(placed, section);
    if (is_first_pass_) {
      section.ignored = section.left_out && !section.assigns_symbols && !placed.is_last_member();
    }
  }

  // The block is aligned as a whole. This takes effect in the next pass.
  void align_thread_local_block(SectionEstimate& section) {
    if (!first_thread_local_) first_thread_local_ = &section;
    first_thread_local_->alignment = std::max(first_thread_local_->alignment, section.alignment);
  }

  void choose_region(SectionEstimate& section) {
    const bool is_open = section.region == kOutsideRegions ||
                         (section.region == kNone && (section.traits & (kAllocated | kLoaded)));
    if (!is_open) return;
    const std::vector<script::MemoryRegion>& regions = placement_.script->regions;
    const uint8_t attributes = region_attributes(section.traits);
    const auto [choice, is_new] = region_for_.try_emplace(attributes, kNone);
    for (uint32_t index = 0; is_new && index < regions.size() && choice->second == kNone; ++index) {
      if ((regions[index].attributes & attributes) &&
          !(regions[index].negated_attributes & attributes)) {
        choice->second = index;
      }
    }
    section.region = choice->second;
  }

  void size_contents(uint32_t index) {
    const PlacedSection& placed = placement_.sections[index];
    SectionEstimate& section = estimate_.sections[index];
    uint64_t input_alignment = 0;
    if (placed.statement) {
      input_alignment = alignment_from(placed.overlay ? placed.overlay->input_alignment
                                                      : placed.statement->input_alignment);
    }
    has_live_input_ = false;
    uint64_t dot = section.address;
    for (size_t i = 0; i < placed.commands.size(); ++i) {
      const PlacedCommand& command = placed.commands[i];
      section.commands[i].offset = dot - section.address;
      if (const auto* list = std::get_if<InputList>(&command)) {
        CommandEstimate& last = section.commands[i];
        const std::array<uint64_t, 4> start = {section.address, dot, input_alignment,
                                               section.ignored};
        if (std::exchange(last.start, start) != start)
          size_inputs(*list, index, input_alignment, dot, last);
        dot = last.end;
        has_live_input_ |= last.has_live_input;
      } else if (const auto* data = std::get_if<const script::Data*>(&command)) {
        dot += (*data)->size;
      } else if (const auto* assignment = std::get_if<const script::Assignment*>(&command)) {
        if ((*assignment)->moves_dot()) {
          dot = move_dot(**assignment, index, dot);
        } else if (estimate_.is_needed(**assignment)) {
          section.assigns_symbols = true;
          assign(**assignment, index, dot);
        }
      }
    }
    section.size = dot - section.address;
  }

  void size_inputs(const InputList& list, uint32_t index, uint64_t forced_alignment, uint64_t dot,
                   CommandEstimate& command) {
    SectionEstimate& section = estimate_.sections[index];
    inputs_.for_each(list.sections, [&](SectionId id, const InputSection& input) {
      if (!input.is_live()) return;
      command.has_live_input = true;
      if (!section.ignored) {
        const uint64_t alignment = forced_alignment ? forced_alignment : input.alignment;
        section.alignment = std::max(section.alignment, alignment);
        dot = align_up(dot, alignment);
      }
      estimate_.inputs[id] = {index, static_cast<uint32_t>(dot - section.address), input.size};
      section.shared.add(input);
      dot += input.size;
    });
    command.end = dot;
  }

  uint64_t move_dot(const script::Assignment& assignment, uint32_t index, uint64_t dot) {
    const PlacedSection& placed = placement_.sections[index];
    SectionEstimate& section = estimate_.sections[index];
    std::optional<script::Value> value = estimate_.evaluate(assignment.value, index, dot);
    if (is_first_pass_ && !(value && value->offset == 0 && is_idle_move(assignment.value))) {
      section.traits |= kKept;
    }
    if (!value || section.ignored) return dot;
    if (value->base == script::kNumber) value->base = index;
    const uint64_t target = estimate_.address_of(*value);
    if (target < dot) {
      estimate_.report(Severity::error, assignment.location,
                       fmt::format("the location counter cannot move back from {:#x} to {:#x}, "
                                   "which is {} bytes",
                                   dot, target, dot - target),
                       fmt::format("what comes before this in {} is too large", placed.name));
      return dot;
    }
    if (target > dot && placed.statement->type != script::SectionType::not_allocated) {
      section.traits |= kAllocated;
    }
    return target;
  }

  void set_load_address(uint32_t index, uint64_t padding, uint64_t alignment,
                        uint64_t written_alignment) {
    const PlacedSection& placed = placement_.sections[index];
    SectionEstimate& section = estimate_.sections[index];
    RegionEstimate& region = estimate_.region(section.region);
    const SectionEstimate* last =
        region.last_section == kNone ? nullptr : &estimate_.sections[region.last_section];

    uint64_t load_address = section.address;
    if (const Expression* written = placed.written_load_address()) {
      load_address = estimate_.evaluate_address(*written).value_or(0);
    } else if (placed.load_region != kNone) {
      const uint64_t next = estimate_.region(placed.load_region).next;
      const bool runs_in_place = placed.load_region == section.region;
      load_address = aligns_with_input(placed)
                         ? next + padding
                         : align_up(next, runs_in_place ? alignment : written_alignment);
    } else if (last && (section.traits & kAllocated)) {
      load_address = follow(region.last_section, index, alignment);
    }
    section.load_address = load_address;

    const bool counts =
        section.size > 0 || (last ? dot_ >= last->address : section.address != load_address);
    if (((occupies_memory(section.traits) && counts) || placed.is_first_member()) &&
        placed.load_region == kNone) {
      region.last_section = index;
    }
  }

  // Without AT, a section is loaded as far from where it runs as the one before it.
  uint64_t follow(uint32_t last_index, uint32_t index, uint64_t alignment) {
    const PlacedSection& placed = placement_.sections[index];
    const SectionEstimate& section = estimate_.sections[index];
    const SectionEstimate& last = estimate_.sections[last_index];
    if (section.size > 0 && dot_ + section.size <= last.address) {
      if (last.address != last.load_address) {
        estimate_.report(Severity::warning, placed.location(),
                         fmt::format("{} lies below the section before it, so it is loaded where "
                                     "it runs",
                                     placed.name),
                         "give it a load address with AT");
      }
      return section.address;
    }
    const uint64_t last_stored = placement_.sections[last_index].stored_size.value_or(last.size);
    const uint64_t last_end = last.load_address + last_stored;
    if (placed.overlay && !placed.is_first_member()) return last_end;
    return align_up(last_end + section.address - (last.address + last.size), alignment);
  }

  static bool aligns_with_input(const PlacedSection& placed) {
    return placed.statement && placed.statement->align_with_input;
  }

  // GNU ld then leaves the region's next address where the member before it ended.
  void warn_of_empty_last_member(const PlacedSection& placed, const SectionEstimate& section) {
    if (section.region >= kOutsideRegions || !(overlay_traits_ & kAllocated) ||
        estimate_.region(section.region).next == dot_) {
      return;
    }
    estimate_.report(Severity::warning, placed.location(),
                     fmt::format("{} is empty and the last of its OVERLAY, so GNU ld would put the "
                                 "next section inside the window",
                                 placed.name),
                     "make a member that has contents the last one");
  }

  void move_past(const PlacedSection& placed, const SectionEstimate& section) {
    const uint64_t size = is_thread_local_zeros(section.traits) ? 0 : section.size;
    dot_ += size;
    Traits traits = section.traits;
    if (placed.overlay) {
      overlay_size_ = std::max(overlay_size_, section.size);
      overlay_traits_ |= section.traits;
    }
    if (placed.is_last_member()) {
      dot_ = overlay_start_ + overlay_size_;
      if (!(traits & (kAllocated | kLoaded))) warn_of_empty_last_member(placed, section);
      traits = overlay_traits_;
    }
    if (section.region == kOutsideRegions || !(traits & (kAllocated | kLoaded))) return;
    estimate_.region(section.region).next = dot_;
    if (placed.load_region != kNone && placed.load_region != section.region &&
        ((section.traits & kLoaded) || aligns_with_input(placed))) {
      estimate_.region(placed.load_region).next =
          section.load_address + placed.stored_size.value_or(size);
    }
  }

  const Placement& placement_;
  const Inputs& inputs_;
  const Options& options_;
  const bool is_first_pass_;
  Estimate& estimate_;

  std::unordered_map<uint8_t, uint32_t> region_for_;  // by attributes
  uint64_t dot_ = 0;
  bool has_live_input_ = false;
  SectionEstimate* first_thread_local_ = nullptr;
  uint64_t overlay_start_ = 0;
  uint64_t overlay_size_ = 0;
  Traits overlay_traits_ = 0;
};

}  // namespace

void size_sections(const Placement& placement, const Inputs& inputs, const Options& options,
                   bool is_first_pass, Estimate& estimate) {
  script::DataSegment& data_segment = estimate.data_segment();
  data_segment = {};
  Sizer(placement, inputs, options, is_first_pass, estimate).run();
  if (is_first_pass || !data_segment.would_save_page()) return;
  data_segment.starts_on_page = true;
  Sizer(placement, inputs, options, false, estimate).run();
}

}  // namespace piggy::link
