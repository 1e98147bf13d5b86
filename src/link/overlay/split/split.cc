#include "link/overlay/split/split.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "link/overlay/analysis/alike.h"
#include "link/overlay/analysis/handlers.h"
#include "link/overlay/analysis/load_addresses.h"
#include "link/overlay/packing/streams.h"
#include "link/overlay/split/arrange.h"
#include "link/overlay/split/frozen.h"
#include "link/overlay/split/traces.h"
#include "link/overlay/traffic/traffic.h"

namespace piggy::link::overlay {
namespace {

const OutputSection& section_to_split(const Unsplit& program) {
  const std::string& name = program.options.overlays.split->section;
  const Layout& layout = program.addresses.layout();
  const auto refusal = [&](std::string_view problem, std::string help) {
    return Error(fmt::format("--overlay-split: {}", problem), std::move(help));
  };
  const auto found = std::ranges::find(layout.sections, name, &OutputSection::name);
  if (found == layout.sections.end() || !found->is_loaded()) {
    std::vector<std::string> names;
    for (const OutputSection& each : layout.sections) {
      if (each.is_loaded() && (each.flags & elf::kSectionExecute) != 0) names.push_back(each.name);
    }
    throw refusal(fmt::format("no output section {} has anything in it", name),
                  names.empty() ? "" : fmt::format("code is in {}", alternatives(names)));
  }
  const PlacedSection& placed = program.placement.sections[found->placed];
  if (found->load_address == found->address || placed.statement == nullptr) {
    throw refusal(fmt::format("{} has no load address of its own", name),
                  fmt::format("write `{} : {{ ... }} >RAM AT>FLASH`", name));
  }
  if (placed.overlay != nullptr) {
    throw refusal(fmt::format("{} is in an OVERLAY already", name), "make it an ordinary section");
  }
  if (program.placement.script->has_segments) {
    throw refusal("the script has PHDRS, and each overlay needs a segment",
                  "let the linker make the segments");
  }
  return *found;
}

// Otherwise the manager loads what stays, on the first call.
bool is_set_up_at_start(const Subject& subject) {
  const bool unpacks_data = used_symbols(subject.runtime, subject.inputs(),
                                         subject.symbols())[subject.symbols().find(kUnpackData)];
  return unpacks_data || (subject.section.flags & elf::kSectionWrite) != 0 ||
         subject.holds_entry() ||
         is_copied_by_program(subject.section, subject.addresses, subject.placement);
}

// The manager, its veneers and its stubs need no RAM. They go where the program starts, and so does
// whatever must run before the manager has loaded the section.
std::vector<SectionId> sections_leaving(const Subject& subject, const Staying& staying,
                                        bool has_base) {
  if (subject.entry == kNone || subject.holds_entry()) return {};
  std::vector<SectionId> leaving;
  subject.placement.sections[subject.section.placed].for_each_list([&](const InputList& list) {
    for (const SectionId id : list.sections) {
      const auto reason = staying.find(id);
      if (subject.runtime.owns(subject.inputs().sections[id]) ||
          (has_base && reason != staying.end() && reason->second.is_before_loads)) {
        leaving.push_back(id);
      }
    }
  });
  std::ranges::sort(leaving);
  return leaving;
}

// With each piece an overlay, all in one window.
uint64_t least_room(const Pieces& pieces) {
  std::vector<uint32_t> overlay_of;
  uint32_t count = 0;
  for (const Piece& piece : pieces.all()) overlay_of.push_back(piece.must_stay ? kNone : count++);
  const Rooms rooms = pieces.measure(in_one_window(std::move(overlay_of), count));
  return uint64_t{rooms.staying} + (count != 0 ? std::ranges::max(rooms.overlays) : 0);
}

std::optional<Partition> partition_for(const Subject& subject, const Pieces& pieces,
                                       std::span<const Run> runs, uint32_t budget) {
  Partition whole{std::vector<uint32_t>(pieces.all().size(), kNone)};
  if (pieces.measure(whole).staying <= budget) return whole;
  // Without a named codec, a busy overlay is left unpacked.
  const Options& options = subject.options.overlays;
  const abi::OverlayCodec codec = options.overlay_codec.value_or(abi::OverlayCodec::none);
  return search(
      {pieces.all(), traces_of(runs, subject, pieces), budget,
       [&](const Partition& partition) { return pieces.measure(partition); },
       [&](uint32_t size) { return kInstructionsToMiss + instructions_to_load(codec, size); }},
      subject.options.threads);
}

// Such a section is loaded whole, for any one of its functions.
void note_coarse_sections(const Subject& subject, const Pieces& pieces, const Partition& partition,
                          Diagnostics& diagnostics) {
  constexpr uint32_t kLarge = 2048, kMany = 4;
  std::map<SectionId, uint32_t> counts;
  for (const Function& each : subject.graph.functions) {
    const uint32_t piece = pieces.of(each.section);
    if (piece != kNone && partition.overlay_of[piece] != kNone && each.is_typed)
      ++counts[each.section];
  }
  Alike alike;
  for (const auto& [id, count] : counts) {
    const InputSection& section = subject.inputs().sections[id];
    const ObjectFile& file = subject.inputs().files[section.file];
    if (section.size < kLarge || count < kMany || !file.archive.empty() || alike.repeats(file.name))
      continue;
    alike.say(
        {Severity::note,
         fmt::format("{} has {} functions in one section, which cannot be split", file.name, count),
         {},
         "compile with -ffunction-sections, and the program will load far less"});
  }
  alike.add_to(diagnostics);
}

}  // namespace

Split split_section(const Unsplit& program, uint32_t spare, Diagnostics& diagnostics) {
  const Addresses& addresses = program.addresses;
  const OutputSection& section = section_to_split(program);
  Diagnostics said_later;
  Members members = find_members(addresses.layout(), program.placement, addresses.inputs(),
                                 program.runtime.table, {}, said_later);
  // Unsplit, it may be so large that it runs into others.
  for (const SectionId id : section.inputs) members.by_section[id] = kNone;
  const Graph graph =
      read_graph(addresses.inputs(), addresses.symbols(), addresses.layout(), members);
  const FunctionId start = find_start(graph, addresses.inputs(), addresses.layout(),
                                      graph.named(program.entry, addresses.symbols()));
  const Subject subject{program.options, addresses, program.placement, program.runtime,
                        program.core,    graph,     section,           start};

  const std::vector<Run> runs = runs_of(program.profiles, graph, addresses.inputs(), nullptr);
  const Staying staying = find_staying(subject, runs, diagnostics);
  const bool has_base = !is_set_up_at_start(subject);
  const std::vector<SectionId> leaving = sections_leaving(subject, staying, has_base);
  const Pieces pieces(subject, staying, leaving);
  const uint32_t size = program.options.overlays.split->size;
  const std::optional<Partition> partition =
      partition_for(subject, pieces, runs, size - std::min(size, spare));
  if (!partition) throw too_large(subject, staying, least_room(pieces) + spare);

  note_coarse_sections(subject, pieces, *partition, diagnostics);

  Split split = arrange(subject, pieces, *partition, leaving);
  split.has_base = has_base && std::ranges::any_of(section.inputs, [&](SectionId id) {
                     return pieces.of(id) != kNone &&
                            partition->overlay_of[pieces.of(id)] == kNone &&
                            addresses.inputs().sections[id].size != 0;
                   });
  if (program.options.overlays.split_script)
    split.script = frozen_script(subject, split, staying, leaving);
  return split;
}

uint64_t ram_of(const Split& split, std::string_view section, const Placement& placement,
                const Layout& layout) {
  std::map<const script::Overlay*, uint32_t> windows;
  for (const script::Overlay& window : split.windows) windows[&window] = 0;
  uint64_t total = 0;
  for (const OutputSection& each : layout.sections) {
    if (each.name == section) total += align_up(each.size, windows.empty() ? 1 : 4);
    if (each.placed == kNone) continue;
    const auto window = windows.find(placement.sections[each.placed].overlay);
    if (window != windows.end()) window->second = std::max(window->second, each.size);
  }
  for (const auto& [window, size] : windows) total += size;
  return total;
}

}  // namespace piggy::link::overlay
