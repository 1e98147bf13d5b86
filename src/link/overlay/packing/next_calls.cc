#include "link/overlay/packing/next_calls.h"

#include <fmt/core.h>

#include <algorithm>

#include "link/input/referent.h"
#include "link/overlay/packing/thumb_code.h"

namespace piggy::link::overlay {
namespace {

using Places = std::set<uint32_t>;

bool is_memory_function(std::string_view name) {
  return name == "memcpy" || name == "memmove" || name == "memset" ||
         name.starts_with("__aeabi_mem");
}

// A compiler may put any part of the function after such a call.
bool never_returns(std::string_view name) {
  constexpr std::string_view kNames[] = {"_start", "_mainCRTStartup", "exit", "_exit", "abort"};
  return std::ranges::find(kNames, name) != std::end(kNames);
}

// All that control can reach from `starts`, going no further than `stops`.
Places reached_from(const Places& starts, const Places& stops, const Instructions& code) {
  Places reached = starts;
  for (std::vector<uint32_t> waiting(starts.begin(), starts.end()); !waiting.empty();) {
    const uint32_t place = waiting.back();
    waiting.pop_back();
    if (stops.contains(place)) continue;
    for (const uint32_t next : code.at(place).next) {
      if (reached.insert(next).second) waiting.push_back(next);
    }
  }
  return reached;
}

// The function that makes a copy.
class CopyingFunction {
 public:
  CopyingFunction(const OwnCopy& copy, const StartUp& program, const Members& members,
                  const SymbolTable& symbols)
      : copy_(copy),
        inputs_(program.inputs),
        layout_(program.layout),
        members_(members),
        symbols_(symbols),
        relocations_(inputs_.relocations_of(inputs_.sections[copy.code])) {
    read_code();
    for (auto& [place, instruction] : code_) {
      if (instruction.kind != Instruction::Kind::call) continue;
      if (!can_be_hooked(place)) {
        instruction.kind = Instruction::Kind::unknown;
        continue;
      }
      const Referent callee = callee_at(place);
      if (never_returns(name_of(callee))) instruction.next.clear();
      // The link turns a call of a missing weak function into nothing.
      if (callee.definition == Definition::none) continue;
      calls_.insert(place);
      if (is_bare_loop(callee)) bare_loops_.insert(place);
    }
  }

  // A call of memcpy may be the copy itself, and then serves best. But it may also be one of many
  // that a loop makes, or be skipped, and then the call after it must serve.
  std::vector<NextCall> next_calls() const {
    Places stops = calls_;
    if (objection_to(stops)) {
      std::erase_if(stops, [&](uint32_t place) {
        return bare_loops_.contains(place) && !code_.at(place).is_jump;
      });
    }
    if (std::optional<std::string> why = objection_to(stops)) throw refuse(std::move(*why));
    std::vector<NextCall> calls;
    for (const uint32_t place : reached_from(sources_, stops, code_)) {
      if (stops.contains(place)) calls.push_back(hook_for(code_.at(place), place));
    }
    return calls;
  }

 private:
  NextCall hook_for(const Instruction& call, uint32_t place) const {
    if (call.relocation == kNone)
      return {place, call.is_jump ? arm::kThumbJump24 : arm::kThumbCall};
    return {relocations_[call.relocation].offset, relocations_[call.relocation].type};
  }

  // A call through a register is led elsewhere by its word, which nothing else may load, and no
  // branch may skip the load.
  bool can_be_hooked(uint32_t place) const {
    const uint32_t index = code_.at(place).relocation;
    if (index == kNone || arm::is_branch(relocations_[index].type)) return true;
    const auto skips_load = [&](const auto& each) {
      return each.first != place - 2 && std::ranges::count(each.second.next, place) != 0;
    };
    return arm::is_address_word(relocations_[index].type) &&
           users_.at(index) == Places{place - 2, place} && std::ranges::none_of(code_, skips_load);
  }

  Places users_of(const std::vector<uint32_t>& relocations, const Instructions& code) const {
    Places places;
    for (const auto& [place, instruction] : code) {
      if (std::ranges::count(relocations, instruction.relocation) != 0) places.insert(place);
    }
    return places;
  }

  void read_code() {
    const ThumbCode section(inputs_, copy_.code);
    for (const uint32_t start : section.functions()) {
      Instructions code = section.read_from(start);
      for (const auto& [place, instruction] : code) users_[instruction.relocation].insert(place);
      Places sources = users_of(copy_.sources, code);
      // Assembly code may run on from one function into the next.
      if (std::ranges::includes(sources_, sources)) continue;
      if (!sources_.empty()) {
        throw refuse(fmt::format("both {} and {} use its load address", at(*sources_.begin()),
                                 at(*sources.begin())));
      }
      start_ = start;
      sources_ = std::move(sources);
      code_ = std::move(code);
    }
    for (const uint32_t index : copy_.sources) {
      const arm::Formula formula = arm::relocation_type(relocations_[index].type).formula;
      const bool is_absolute =
          formula == arm::Formula::absolute || formula == arm::Formula::plain_absolute;
      if (is_absolute && !users_of({index}, code_).empty()) continue;
      throw refuse(fmt::format("{} holds its load address, and no instruction simply loads that",
                               at(relocations_[index].offset)));
    }
  }

  Referent callee_at(uint32_t place) const {
    const Instruction& call = code_.at(place);
    if (call.relocation == kNone) {
      return {.definition = Definition::section, .section = copy_.code, .value = call.callee};
    }
    const Relocation relocation = relocations_[call.relocation];
    Referent callee = referent_of(inputs_, symbols_, relocation.symbol);
    callee.value += past_symbol(relocation);
    return callee;
  }

  std::string_view name_of(const Referent& referent) const {
    return referent.global != kNone ? symbols_[referent.global].name : "";
  }

  bool is_filled_by_copy(SectionId id) const {
    if (id == kNone || layout_.inputs[id].output == kNone) return false;
    const uint32_t placed = layout_.sections[layout_.inputs[id].output].placed;
    return std::ranges::any_of(
        copy_.members, [&](MemberId member) { return members_.data[member].placed == placed; });
  }

  // It can copy or clear what it is given, and needs no data of its own.
  bool is_bare_loop(const Referent& callee) const {
    if (callee.section == kNone || is_filled_by_copy(callee.section) ||
        members_.of(callee.section) != kNone) {
      return false;
    }
    if (is_memory_function(name_of(callee))) return true;
    bool has_loop = false;
    for (const auto& [place, each] : ThumbCode(inputs_, callee.section).read_from(callee.value)) {
      if (each.relocation != kNone) return false;
      if (each.kind != Instruction::Kind::plain && each.kind != Instruction::Kind::ret)
        return false;
      has_loop |= each.ends_loop;
    }
    return has_loop;
  }

  // Why the first of `stops` after the copy would be the wrong time to unpack.
  std::optional<std::string> objection_to(const Places& stops) const {
    Places calls;
    bool copies = false;
    for (const uint32_t place : reached_from(sources_, stops, code_)) {
      const Instruction& instruction = code_.at(place);
      if (instruction.kind == Instruction::Kind::ret) {
        return fmt::format("{} returns after the copy, and calls nothing first", at(place));
      }
      if (instruction.kind == Instruction::Kind::unknown) {
        return fmt::format("{} leaves the copy by a branch that piggy cannot follow", at(place));
      }
      if (stops.contains(place)) calls.insert(place);
      copies |= instruction.ends_loop || bare_loops_.contains(place);
    }
    if (calls.empty() || !copies) {
      return fmt::format("{} takes its load address, but no copy and then a call follow",
                         at(*sources_.begin()));
    }
    if (const std::optional<uint32_t> place = call_without_copy(calls)) {
      return fmt::format("{} is the next call, but may also run without the copy", at(*place));
    }
    for (const uint32_t place : reached_from({start_}, calls, code_)) {
      const uint32_t index = code_.at(place).relocation;
      if (index == kNone || calls.contains(place)) continue;
      if (is_filled_by_copy(referent_of(inputs_, symbols_, relocations_[index].symbol).section)) {
        return fmt::format("{} may use the data before the next call", at(place));
      }
    }
    return std::nullopt;
  }

  // Unpacking there would undo the program's changes. A compiler may skip an empty copy before it
  // takes the source, but not before it takes the destination.
  std::optional<uint32_t> call_without_copy(const Places& calls) const {
    Places copy = users_of(copy_.destinations, code_);
    copy.insert(sources_.begin(), sources_.end());
    Places afterwards;
    for (const uint32_t call : calls) {
      afterwards.insert(code_.at(call).next.begin(), code_.at(call).next.end());
    }
    for (const Places& reached :
         {reached_from({start_}, copy, code_), reached_from(afterwards, sources_, code_)}) {
      for (const uint32_t call : calls) {
        if (reached.contains(call)) return call;
      }
    }
    return std::nullopt;
  }

  std::string at(uint32_t place) const { return describe(inputs_, copy_.code, place); }
  Error refuse(std::string why) const {
    return refusal_to_unpack(members_.data[copy_.members[0]].name, std::move(why));
  }

  const OwnCopy& copy_;
  const Inputs& inputs_;
  const Layout& layout_;
  const Members& members_;
  const SymbolTable& symbols_;
  Relocations relocations_;
  uint32_t start_ = 0;
  Instructions code_;
  std::map<uint32_t, Places> users_;  // of each relocation, in the whole section
  Places sources_;  // the instructions that take the load address, or that of the table
  Places calls_;
  Places bare_loops_;  // the calls of such
};

}  // namespace

std::vector<NextCall> find_next_calls(const OwnCopy& copy, const StartUp& program,
                                      const Members& members, const SymbolTable& symbols) {
  return CopyingFunction(copy, program, members, symbols).next_calls();
}

}  // namespace piggy::link::overlay
