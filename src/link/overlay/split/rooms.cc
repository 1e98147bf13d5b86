#include "link/overlay/split/rooms.h"

#include <algorithm>

#include "link/arm/abi/managed_code.h"
#include "link/arm/abi/relocations.h"
#include "link/overlay/calls/routing.h"

namespace piggy::link::overlay {

// A script cannot tell apart two sections of one name in one file, so they are one piece.
Pieces::Pieces(const Subject& subject, const Staying& staying,
               const std::vector<SectionId>& leaving)
    : subject_(subject),
      loaders_(loaders_of(subject.graph, subject.symbols())),
      piece_of_(subject.inputs().sections.size(), kNone) {
  const Inputs& inputs = subject.inputs();
  std::map<std::pair<std::string, std::string_view>, uint32_t> by_name;
  uint64_t taken = 0;
  for (const SectionId id : subject.section.inputs) {
    const InputSection& section = inputs.sections[id];
    const uint32_t size = align_up(section.size, std::min(section.alignment, 4U)) +
                          (section.alignment > 4 ? section.alignment - 4 : 0);
    taken += align_up(section.size, section.alignment);
    if (std::ranges::binary_search(leaving, id)) continue;
    const auto [known, is_new] =
        by_name.try_emplace({to_string(inputs.files[section.file]), section.name}, pieces_.size());
    if (is_new) pieces_.emplace_back();
    Piece& piece = pieces_[piece_of_[id] = known->second];
    piece.size += size + size % 4;
    piece.must_stay |= staying.contains(id) || section.size == 0 || subject.runtime.owns(section);
  }
  scripts_own_ = subject.section.size - std::min<uint64_t>(taken, subject.section.size);

  const bool manager_moves = std::ranges::binary_search(leaving, subject.runtime.veneers);
  const SectionId beside_manager = manager_moves ? subject.entry_section() : subject.runtime.table;
  for (const Call& call : subject.graph.calls) {
    if (of(subject.graph.functions[call.from].section) != kNone) {
      add_exit(call, subject.addresses.of_section(beside_manager));
    }
  }
}

void Pieces::add_exit(const Call& call, uint32_t manager) {
  const Graph& graph = subject_.graph;
  const Function& from = graph.functions[call.from];
  const InputSection& section = subject_.inputs().sections[from.section];
  const arm::Instruction& branch = call.instruction;
  const auto veneer = [&](uint32_t destination, bool to_thumb) -> uint8_t {
    const uint32_t own = subject_.addresses.of_section(from.section);
    const uint32_t reach =
        branch.thumb && branch.is_conditional && call.is_jump() ? 1 << 19 : 15 << 20;
    const bool changes_state =
        to_thumb != branch.thumb && (call.is_jump() || branch.is_conditional);
    if (std::min(own - destination, destination - own) < reach && !changes_state) return 0;
    const arm::VeneerShape shape{branch.thumb, to_thumb, subject_.options.arm.pic_veneers,
                                 (section.flags & elf::kSectionPureCode) != 0};
    return arm::assemble_veneer(shape, subject_.core, 0, 0).bytes.size();
  };

  Exit exit{&call, call.to, veneer(manager, true)};
  if (call.relocation != kNone) {
    const Target target =
        subject_.addresses.of(subject_.inputs().relocations_of(section)[call.relocation].symbol);
    const bool has_left =
        target.section != kNone && subject_.holds(target.section) && of(target.section) == kNone;
    exit.straight = veneer(has_left ? manager : target.address,
                           call.to != kNone ? graph.functions[call.to].thumb : target.thumb);
    if (call.to == kNone) exit.callee = ~target.address;
  }
  exits_.push_back(exit);
}

Rooms Pieces::measure(const Partition& partition) const {
  const std::vector<uint32_t>& overlay_of = partition.overlay_of;
  const std::vector<uint32_t> window_of = partition.window_numbers();
  const uint32_t count = window_of.size();
  const Graph& graph = subject_.graph;
  Rooms rooms{scripts_own_, std::vector<uint32_t>(count)};
  const auto room_of = [&](uint32_t overlay) -> uint32_t& {
    return overlay == kNone ? rooms.staying : rooms.overlays[overlay];
  };
  for (uint32_t id = 0; id < pieces_.size(); ++id) room_of(overlay_of[id]) += pieces_[id].size;

  // The script's own overlays all count as one more.
  std::vector<Home> homes;
  homes.reserve(graph.functions.size());
  for (const Function& each : graph.functions) {
    const uint32_t overlay = of(each.section) != kNone ? overlay_of[of(each.section)] : kNone;
    homes.push_back(overlay != kNone ? Home{overlay, window_of[overlay]}
                    : each.member != kNone
                        ? Home{count, static_cast<uint32_t>(partition.windows.size())}
                        : Home());
  }
  const Crossings crossings(graph, std::move(homes), loaders_, subject_.runtime.has_threads());
  std::vector<std::tuple<uint32_t, uint32_t, bool, uint8_t>> shared;
  for (const Exit& exit : exits_) {
    const Call& call = *exit.call;
    const uint32_t home = crossings.home_of(call.from);
    const uint32_t callees = call.to != kNone ? crossings.home_of(call.to) : kNone;
    if (crossings.needs_stub(call)) {
      const bool has_island = call.instruction.flow == arm::Instruction::Flow::pointer_call;
      room_of(home) += exit.by_manager + (has_island ? arm::kIslandSize : 0);
    } else if (const uint8_t size =
                   callees != kNone && callees != home ? exit.by_manager : exit.straight;
               size != 0 && call.relocation != kNone) {
      shared.emplace_back(home, exit.callee, call.instruction.thumb, size);
    }
  }
  std::ranges::sort(shared);
  shared.erase(std::unique(shared.begin(), shared.end()), shared.end());
  for (const auto& [home, callee, thumb, size] : shared) room_of(home) += size;
  return rooms;
}

}  // namespace piggy::link::overlay
