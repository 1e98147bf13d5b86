#include "link/overlay/places.h"

#include <fmt/core.h>

#include <algorithm>

#include "link/overlay/analysis/load_addresses.h"
#include "link/overlay/analysis/rivals.h"

namespace piggy::link::overlay {
namespace {

Range run_range(const OutputSection& section) { return {section.address, section.size}; }

// What start-up code copies or zeroes. A section without inputs may only be keeping room free.
RangeIndex written_at_start(const Layout& layout, const Inputs& inputs) {
  std::vector<RangeIndex::Entry> entries;
  for (OutputId id = 0; id < layout.sections.size(); ++id) {
    const OutputSection& section = layout.sections[id];
    const auto is_variable = [&](SectionId input) {
      return inputs.sections[input].is_writable() && inputs.sections[input].size != 0;
    };
    const bool is_written = section.has_content()
                                ? section.load_address != section.address
                                : std::ranges::any_of(section.inputs, is_variable);
    if (section.takes_memory() && is_written) entries.push_back({run_range(section), id});
  }
  return RangeIndex(std::move(entries));
}

// A second view of the flash has no variables.
bool runs_beside_variables(const OutputSection& code, const Layout& layout) {
  return std::ranges::any_of(layout.sections, [&](const OutputSection& each) {
    return each.takes_memory() && (each.flags & elf::kSectionWrite) != 0 &&
           each.region == code.region;
  });
}

// The first that refers to `symbol` and runs where it is stored, or kNone.
SectionId user_in_place(SymbolId symbol, const Addresses& addresses) {
  const Inputs& inputs = addresses.inputs();
  for (const OutputSection& section : addresses.layout().sections) {
    if (!section.takes_memory() || section.is_stored_elsewhere()) continue;
    for (const SectionId id : section.inputs) {
      for (const Relocation each : inputs.relocations_of(inputs.sections[id])) {
        if (referent_of(inputs, addresses.symbols(), each.symbol).global == symbol) return id;
      }
    }
  }
  return kNone;
}

}  // namespace

void check_manager_is_resident(const Members& members, const Runtime& runtime,
                               const Inputs& inputs) {
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    const InputSection& section = inputs.sections[id];
    if (!runtime.owns(section) || (section.fate != Fate::discarded && members.of(id) == kNone)) {
      continue;
    }
    throw Error(fmt::format("the script {} the overlay manager's {}",
                            members.of(id) == kNone
                                ? "discards"
                                : "lets overlay " + members.overlays[members.of(id)].name + " take",
                            section.name),
                fmt::format("let a resident section take *({}) first", section.name));
  }
}

void check_unpacker_is_there(const Addresses& addresses, const Placement& placement,
                             Diagnostics& diagnostics) {
  const Layout& layout = addresses.layout();
  const SymbolId unpacker = addresses.symbols().find(kUnpackData);
  const SectionId home = addresses.symbols()[unpacker].section;
  if (home == kNone || !addresses.inputs().sections[home].is_live()) return;
  const OutputSection& code = layout.sections[layout.inputs[home].output];
  if (!code.is_stored_elsewhere() || !runs_beside_variables(code, layout)) return;
  const SectionId caller = user_in_place(unpacker, addresses);
  if (caller == kNone || is_copied_by_program(code, addresses, placement)) return;
  diagnostics.add(
      {Severity::warning,
       fmt::format("{} is in {}, which nothing is seen to copy to {:#010x} before it is called",
                   kUnpackData, code.name, code.address),
       {fmt::format("{} calls it", describe(addresses.inputs(), caller))},
       "let a section that runs from flash take *(.text) first"});
}

void check_images_survive(const Members& members, const Layout& layout, const Inputs& inputs,
                          bool automatic, Diagnostics& diagnostics) {
  const MemberSections sections(layout);
  std::vector<RangeIndex::Entry> entries;
  entries.reserve(members.overlays.size());
  for (const Member& member : members.overlays) {
    entries.push_back({run_range(sections[member]), sections.id_of(member)});
  }
  const RangeIndex windows(std::move(entries));
  const RangeIndex variables = written_at_start(layout, inputs);

  for (const Member& member : members.overlays) {
    if (member.is_buffer || !(automatic || member.is_named)) continue;
    const OutputSection& section = sections[member];
    const Range image{section.load_address, section.stored_size};
    const auto report = [&](Severity severity, std::string_view runner, std::string_view harm) {
      diagnostics.add(
          {severity,
           fmt::format("overlay {} is stored at {:#010x}, where {} runs, so {} its image",
                       member.name, image.start, runner, harm),
           {},
           "give the OVERLAY a load address with AT(...) or AT>REGION"});
    };
    if (const OutputId id = windows.overlapping(image); id != kNone) {
      report(Severity::error, image.overlaps(run_range(section)) ? "it" : layout.sections[id].name,
             "a load would destroy");
    } else if (const OutputId other = variables.overlapping(image); other != kNone) {
      // A read hook may give load addresses a meaning of its own.
      report(Severity::warning, layout.sections[other].name, "writing to that destroys");
    }
  }
}

void check_windows_stay_apart(const Members& members, const Layout& layout,
                              Diagnostics& diagnostics) {
  const MemberSections sections(layout);
  const std::vector<uint32_t> windows = windows_by_section(layout);
  std::vector<const Member*> first(layout.windows.size());
  for (const Member& member : members.overlays) {
    const uint32_t window = windows[sections.id_of(member)];
    if (window == kNone) continue;
    if (first[window] == nullptr) {
      first[window] = &member;
    } else if (member.window == kNone || member.window != first[window]->window) {
      return diagnostics.add(
          {.message =
               fmt::format("the windows of {} and {} overlap only by the veneers that they need",
                           first[window]->name, member.name),
           .help = "leave more room between them, or give them one address"});
    }
  }
}

}  // namespace piggy::link::overlay
