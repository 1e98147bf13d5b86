#include "link/layout/segments.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "link/arm/abi/sections.h"

namespace piggy::link {
namespace {

using elf::SegmentType;

bool is_thread_local(const OutputSection& section) { return section.flags & elf::kSectionTls; }
bool is_writable(const OutputSection& section) { return section.flags & elf::kSectionWrite; }
bool is_zeros(const OutputSection& section) {
  return !section.has_content() && !is_thread_local(section);
}

void sort_by_load_address(std::vector<OutputId>& ids, const Layout& layout) {
  const auto key = [&](OutputId id) {
    const OutputSection& section = layout.sections[id];
    return std::tuple(section.load_address, section.address, is_zeros(section) && section.size > 0,
                      section.stored_size, id);
  };
  std::sort(ids.begin(), ids.end(), [&](OutputId a, OutputId b) { return key(a) < key(b); });
}

bool starts_segment(const OutputSection& last, const OutputSection& next, bool segment_is_writable,
                    const Options& options) {
  const uint64_t page = options.max_page_size;
  const uint64_t end = uint64_t{last.load_address} + (last.takes_memory() ? last.size : 0);
  if (last.load_address - last.address != next.load_address - next.address ||
      next.load_address < end || last.region != next.region) {
    return true;
  }
  if (last.is_packed() || next.is_packed()) return true;
  // Otherwise the zeros would be stored, and a flash tool would write them.
  if (is_zeros(last) && last.size > 0 && !is_zeros(next)) return true;
  if (options.paged && (end - 1) / page == next.load_address / page) return false;
  if (align_up(end, page) + page <= next.load_address) return true;
  return options.paged && !segment_is_writable && is_writable(next);
}

void add_load_segments(const Layout& layout, const Options& options,
                       std::vector<SegmentPlan>& plans) {
  std::vector<OutputId> ids;
  for (OutputId id = 0; id < layout.sections.size(); ++id) {
    if (layout.sections[id].is_allocated()) ids.push_back(id);
  }
  sort_by_load_address(ids, layout);
  const OutputSection* last = nullptr;
  bool writable = false;
  for (const OutputId id : ids) {
    const OutputSection& section = layout.sections[id];
    if (!last || starts_segment(*last, section, writable, options)) {
      plans.push_back({{SegmentType::load}});
      writable = false;
    }
    plans.back().segment.sections.push_back(id);
    writable |= is_writable(section);
    last = &section;
  }
  // .tbss takes no memory, so alone at the end it needs no segment.
  if (last && plans.back().segment.sections.size() == 1 && is_thread_local(*last) &&
      !last->has_content()) {
    plans.pop_back();
  }
}

// These two come before the loadable ones.
void add_interpreter_segments(const Layout& layout, std::vector<SegmentPlan>& plans) {
  const auto found = std::ranges::find(layout.sections, ".interp", &OutputSection::name);
  if (found == layout.sections.end() || !found->is_loaded()) return;
  const OutputId id = found - layout.sections.begin();
  plans.push_back({{.type = SegmentType::program_headers, .holds_program_headers = true}});
  plans.push_back({{.type = SegmentType::interpreter, .sections = {id}}});
}

void add_dynamic_segment(const Layout& layout, std::vector<SegmentPlan>& plans) {
  const auto found =
      std::ranges::find(layout.sections, elf::SectionType::dynamic, &OutputSection::type);
  if (found == layout.sections.end() || !found->is_loaded()) return;
  const OutputId id = found - layout.sections.begin();
  plans.push_back({{.type = SegmentType::dynamic, .sections = {id}}});
}

void add_note_segments(const Layout& layout, std::vector<SegmentPlan>& plans) {
  const OutputSection* last = nullptr;
  for (OutputId id = 0; id < layout.sections.size(); ++id) {
    const OutputSection& section = layout.sections[id];
    if (section.type != elf::SectionType::note || !section.is_allocated()) continue;
    const bool continues =
        last && last->alignment == section.alignment &&
        align_up(last->load_address + last->size, section.alignment) == section.load_address;
    if (!continues) plans.push_back({{SegmentType::note}});
    plans.back().segment.sections.push_back(id);
    last = &section;
  }
}

void add_tls_segment(const Layout& layout, const Placement& placement, Estimate& estimate,
                     std::vector<SegmentPlan>& plans) {
  std::vector<OutputId> ids;
  for (OutputId id = 0; id < layout.sections.size(); ++id) {
    const OutputSection& section = layout.sections[id];
    if (!is_thread_local(section)) continue;
    if (!ids.empty() && ids.back() + 1 != id) {
      estimate.complain(placement.sections[section.placed].location(),
                        fmt::format("thread-local sections must be adjacent, but {} lies between "
                                    "{} and {}",
                                    layout.sections[id - 1].name, layout.sections[ids.back()].name,
                                    section.name));
    }
    ids.push_back(id);
  }
  if (ids.empty()) return;
  plans.push_back({{.type = SegmentType::tls, .sections = ids}, {}, elf::kSegmentRead});
}

void add_stack_segment(const Inputs& inputs, const Options& options,
                       std::vector<SegmentPlan>& plans) {
  using Stack = ObjectFile::Stack;
  const auto any_says = [&](auto predicate) {
    return std::any_of(inputs.files.begin(), inputs.files.end() - 1,
                       [&](const ObjectFile& file) { return predicate(file.stack); });
  };
  if (!options.executable_stack && !options.stack_size &&
      !any_says([](Stack stack) { return stack != Stack::unknown; })) {
    return;
  }
  const bool executable = options.executable_stack.value_or(
      any_says([](Stack stack) { return stack != Stack::plain; }));
  plans.push_back(
      {{.type = SegmentType::gnu_stack,
        .memory_size = options.stack_size.value_or(0),
        .alignment = 16},
       {},
       elf::kSegmentRead | elf::kSegmentWrite | (executable ? elf::kSegmentExecute : 0)});
}

void add_unwind_segment(const Layout& layout, std::vector<SegmentPlan>& plans) {
  const auto index =
      std::find_if(layout.sections.begin(), layout.sections.end(),
                   [](const auto& section) { return section.name == arm::kIndexName; });
  if (index == layout.sections.end() || !index->is_loaded() ||
      std::any_of(plans.begin(), plans.end(),
                  [](const auto& plan) { return plan.segment.type == arm::kIndexSegment; })) {
    return;
  }
  const OutputId id = index - layout.sections.begin();
  plans.insert(plans.begin(), {{.type = arm::kIndexSegment, .sections = {id}}});
}

// A section that names no segment is in those of the section before it.
void deal_to_segments(const Layout& layout, const Placement& placement, Estimate& estimate,
                      std::vector<SegmentPlan>& plans) {
  std::vector<OutputId> outputs(placement.sections.size(), kNone);
  for (OutputId id = 0; id < layout.sections.size(); ++id) outputs[layout.sections[id].placed] = id;
  std::vector<uint32_t> order;
  const std::vector<script::Name>* names = nullptr;
  for (const PlacedStatement& statement : placement.statements) {
    const auto* index = std::get_if<uint32_t>(&statement);
    if (!index) continue;
    order.push_back(*index);
    if (!names) names = placement.sections[*index].segments;
  }
  if (!names) return;

  std::unordered_map<std::string_view, size_t> declared;
  for (size_t i = 0; i < plans.size(); ++i) {
    declared.try_emplace(placement.script->segments[i].name.text, i);
  }
  for (const uint32_t index : order) {
    const PlacedSection& placed = placement.sections[index];
    if (placed.segments) names = placed.segments;
    if (outputs[index] == kNone) continue;
    const bool is_allocated = layout.sections[outputs[index]].is_allocated();
    const bool is_no_load =
        placed.statement && placed.statement->type == script::SectionType::no_load;
    if (!placed.segments && (!is_allocated || is_no_load)) continue;
    for (const script::Name& name : *names) {
      const auto found = declared.find(name.text);
      if (found != declared.end()) {
        Segment& segment = plans[found->second].segment;
        if (is_allocated || segment.type != SegmentType::load) {
          segment.sections.push_back(outputs[index]);
        }
      } else if (name.text != "NONE") {
        estimate.complain(name.location, fmt::format("PHDRS has no segment {}", name.text));
      }
    }
  }
}

std::vector<SegmentPlan> declared_segments(const Layout& layout, const Placement& placement,
                                           Estimate& estimate) {
  const auto value_of = [&](const std::optional<script::Expression>& expression) {
    const auto value = expression ? estimate.evaluate_address(*expression) : std::nullopt;
    return value ? std::optional<uint32_t>(*value) : std::nullopt;
  };
  std::vector<SegmentPlan> plans;
  bool has_passed_headers = false;
  for (const script::Segment& declared : placement.script->segments) {
    const uint64_t type = estimate.evaluate_address(declared.type).value_or(0);
    if (static_cast<SegmentType>(type) == SegmentType::load) {
      const bool holds_headers = declared.holds_file_header || declared.holds_program_headers;
      if (holds_headers && has_passed_headers) {
        estimate.complain(
            declared.name.location,
            "FILEHDR and PHDRS belong on the first PT_LOAD, since the headers start the file");
      }
      has_passed_headers |= !holds_headers;
    }
    plans.push_back({{.type = static_cast<SegmentType>(type),
                      .holds_file_header = declared.holds_file_header,
                      .holds_program_headers = declared.holds_program_headers},
                     value_of(declared.load_address),
                     value_of(declared.flags)});
  }
  deal_to_segments(layout, placement, estimate, plans);
  for (SegmentPlan& plan : plans) sort_by_load_address(plan.segment.sections, layout);
  return plans;
}

}  // namespace

std::vector<SegmentPlan> plan_segments(const Layout& layout, const Placement& placement,
                                       const Inputs& inputs, const Options& options,
                                       bool loads_headers, Estimate& estimate) {
  if (options.relocatable) return {};
  std::vector<SegmentPlan> plans = declared_segments(layout, placement, estimate);
  if (!plans.empty()) {
    add_unwind_segment(layout, plans);
    return plans;
  }
  if (loads_headers) add_interpreter_segments(layout, plans);
  add_load_segments(layout, options, plans);
  add_dynamic_segment(layout, plans);
  add_note_segments(layout, plans);
  add_tls_segment(layout, placement, estimate, plans);
  add_stack_segment(inputs, options, plans);
  add_unwind_segment(layout, plans);

  const auto first = std::find_if(plans.begin(), plans.end(), [](const SegmentPlan& plan) {
    return plan.segment.type == SegmentType::load;
  });
  if (loads_headers && options.paged && first != plans.end()) {
    const OutputSection& section = layout.sections[first->segment.sections.front()];
    const bool has_room =
        std::min(section.address, section.load_address) >= size_of_headers(plans.size());
    first->segment.holds_file_header = first->segment.holds_program_headers = has_room;
  }
  return plans;
}

}  // namespace piggy::link
