#include "link/overlay/packing/start_up.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "link/overlay/packing/next_calls.h"
#include "link/overlay/packing/thumb_code.h"

namespace piggy::link::overlay {
namespace {

// Those of target/overlay/unpack/thunks.S. Each ends in a word for its callee, and has another with
// a bit for each section.
constexpr std::string_view kThunks[] = {
    "__piggy_start_up_0", "__piggy_start_up_1", "__piggy_start_up_2", "__piggy_start_up_3",
    "__piggy_start_up_4", "__piggy_start_up_5", "__piggy_start_up_6", "__piggy_start_up_7"};
constexpr size_t kMostCopiedSections = 32;
constexpr uint8_t kAbsoluteWord = 2;

struct HookedCall {
  uint8_t type = 0;
  std::set<MemberId> members = {};
};
using HookedCalls = std::map<std::pair<SectionId, uint32_t>, HookedCall>;

void check_manager_can_run(const OwnCopy& copy, const StartUp& program, const Members& members,
                           const Runtime& runtime) {
  const auto displacement = [&](SectionId id) {
    const OutputSection& section = program.layout.sections[program.layout.inputs[id].output];
    return section.address - section.load_address;
  };
  const auto refuse = [&](std::string_view what) {
    return refusal_to_unpack(members.data[copy.members[0]].name,
                             fmt::format("{} {}", describe(program.inputs, copy.code), what));
  };
  if (runtime.processor.cortex == arm::Cortex::v7ar) {
    throw refuse("copies it, and piggy follows only the start-up code of a Cortex-M");
  }
  if (members.of(copy.code) != kNone) throw refuse("copies it, and is in an overlay");
  if (displacement(runtime.table) != 0 && displacement(runtime.table) != displacement(copy.code)) {
    throw refuse("copies it, perhaps before the manager's own .text is where it runs");
  }
}

// Returns the bit of each that stays.
std::map<MemberId, uint32_t> keep_copied(std::vector<Member>& data, const HookedCalls& calls) {
  std::map<MemberId, uint32_t> bits;
  for (const auto& [place, call] : calls) {
    for (const MemberId id : call.members) bits[id];
  }
  if (calls.size() > std::size(kThunks) || bits.size() > kMostCopiedSections) {
    throw refusal_to_unpack(
        data[bits.rbegin()->first].name,
        fmt::format("{} calls follow the copies of {} sections, and the limits are {} and {}",
                    calls.size(), bits.size(), std::size(kThunks), kMostCopiedSections));
  }
  std::vector<Member> kept;
  for (auto& [id, bit] : bits) {
    bit = 1U << kept.size();
    kept.push_back(std::move(data[id]));
  }
  data = std::move(kept);
  return bits;
}

// The call keeps its own relocation, which a later pass may yet lead to a veneer. One that is added
// after it has the last word on the instruction.
Redirection lead_through_thunk(const HookedCalls::value_type& call, size_t thunk, uint32_t sections,
                               Runtime& runtime, SymbolTable& symbols) {
  runtime.parts.push_back(kThunks[thunk]);
  Symbol& rows = symbols[define(symbols, runtime, fmt::format("__piggy_start_up_rows_{}", thunk),
                                kNone, sections, 0, elf::SymbolType::none)];
  rows.definition = Definition::absolute;
  const auto [section, offset] = call.first;
  Relocation to_thunk{offset, call.second.type, SymbolRef::global(symbols.find(kThunks[thunk]))};
  to_thunk.addend = -past_symbol(to_thunk);
  return {section, kNone, to_thunk};
}

// Where a call would lead without its thunk, whose relocation has the index `added`. The addend is
// from the symbol to the callee.
std::pair<SymbolRef, int32_t> callee_before(size_t added, SectionId id,
                                            const Addresses& addresses) {
  const Relocations all = addresses.relocations_of(id);
  const uint32_t offset = all[added].offset;
  for (const Relocation each : all.slice(0, added)) {
    if (each.offset != offset || each.type != all[added].type) continue;
    return {each.symbol, past_symbol(each)};
  }
  // The assembler has resolved it. Any symbol of the section will do, such as a mapping symbol.
  const InputSection& section = addresses.inputs().sections[id];
  const ObjectFile& file = addresses.inputs().files[section.file];
  SymbolRef symbol{section.file, 1};
  const auto home = [&] { return referent_of(addresses.inputs(), addresses.symbols(), symbol); };
  while (symbol.index + 1 < file.symbols.size() && home().section != id) ++symbol.index;
  return {symbol, callee_of(section.content, offset) - home().value};
}

}  // namespace

std::vector<Redirection> plan_start_up(const StartUp& program, Members& members, Runtime& runtime,
                                       SymbolTable& symbols, Diagnostics& diagnostics) {
  if (program.is_used[symbols.find(kUnpackData)]) return {};
  if (!program.options.compress_data) members.data.clear();
  if (members.data.empty()) return {};

  std::vector<Redirection> redirections;
  HookedCalls calls;
  for (const OwnCopy& copy : find_own_copies(program, members, symbols)) {
    check_manager_can_run(copy, program, members, runtime);
    for (const NextCall& next : find_next_calls(copy, program, members, symbols)) {
      HookedCall& call = calls[{copy.code, next.offset}];
      call.type = next.type;
      call.members.insert(copy.members.begin(), copy.members.end());
    }
    if (copy.destination == kNone) continue;
    for (const uint32_t index : copy.sources) {
      Relocation source = program.inputs.relocations_of(program.inputs.sections[copy.code])[index];
      source.symbol = SymbolRef::global(copy.destination);
      redirections.push_back({copy.code, index, source});
    }
  }
  if (calls.empty()) {
    diagnostics.add({.message = fmt::format("--compress-data is given, but nothing calls "
                                            "piggy_unpack_data, and no code is seen to copy {}",
                                            members.data[0].name),
                     .help = "call it in the start-up code, in place of any copy"});
  }

  const std::map<MemberId, uint32_t> bits = keep_copied(members.data, calls);
  size_t thunk = 0;
  for (const auto& call : calls) {
    uint32_t sections = 0;
    for (const MemberId id : call.second.members) sections |= bits.at(id);
    redirections.push_back(lead_through_thunk(call, thunk++, sections, runtime, symbols));
  }
  return redirections;
}

StartUpThunks::StartUpThunks(const Members& members, const Layout& layout) {
  const MemberSections sections(layout);
  for (const Member& member : members.data) {
    for (const size_t entry : entries_for(sections[member], layout)) {
      sources_.push_back(std::get<const script::Data*>(layout.records[entry].what));
    }
  }
}

bool StartUpThunks::are_planned(const Runtime& runtime) {
  return std::ranges::count(runtime.parts, kThunks[0]) != 0;
}

std::vector<Edits::Rewrite> StartUpThunks::with_callees(const Addresses& addresses) {
  const Inputs& inputs = addresses.inputs();
  std::vector<Edits::Rewrite> thunks;
  for (SectionId id = 0; id < inputs.sections.size(); ++id) {
    const Relocations all = addresses.relocations_of(id);
    const size_t own = inputs.relocations_of(inputs.sections[id]).size();
    for (size_t added = own; added < all.size(); ++added) {
      const Symbol& name = addresses.symbols()[all[added].symbol.index];
      if (std::ranges::count(kThunks, name.name) == 0) continue;
      const InputSection& section = inputs.sections[name.section];
      Edits::Rewrite thunk{name.section, section.content.copy()};
      for (const Relocation each : inputs.relocations_of(section))
        thunk.relocations.push_back(each);
      const auto [callee, addend] = callee_before(added, id, addresses);
      thunk.relocations.push_back({section.size - 4, kAbsoluteWord, callee, addend | 1});
      thunks.push_back(std::move(thunk));
    }
  }
  return thunks;
}

void StartUpThunks::disarm_tables(Layout& layout) const {
  OutputId current = kNone;
  for (size_t index = 0; index < layout.records.size(); ++index) {
    const Record& record = layout.records[index];
    if (const auto* begun = std::get_if<Record::Output>(&record.what)) current = begun->output;
    const auto* word = std::get_if<const script::Data*>(&record.what);
    if (word == nullptr || current == kNone || std::ranges::count(sources_, *word) == 0) continue;
    OutputSection& table = layout.sections[current];
    const Le32 destination = layout.records[index + 1].value;
    table.patches.push_back({record.address - table.address, 4, bytes_of(destination).copy()});
  }
}

}  // namespace piggy::link::overlay
