#include "link/overlay/packing/thumb_code.h"

#include <algorithm>

namespace piggy::link::overlay {

ThumbCode::ThumbCode(const Inputs& inputs, SectionId id) {
  arm::States states;
  const InputSection& section = inputs.sections[id];
  const ObjectFile& file = inputs.files[section.file];
  for (uint32_t index = 1; index < file.symbols.size(); ++index) {
    if (file.section_of(index) != id) continue;
    const SymbolEntry& symbol = file.symbols[index];
    const std::string_view name = file.name_of(symbol);
    if (name.size() >= 2 && arm::is_mapping_symbol(name)) {
      states[symbol.value] = name[1];
    } else if (type_of(symbol) != elf::SymbolType::section) {
      has_labels_ = true;
      if (is_thumb(symbol)) functions_.insert(value_of(symbol));
    }
  }
  code_ = arm::decode_code(section.content, states);
  const Relocations relocations = inputs.relocations_of(section);
  for (uint32_t index = 0; index < relocations.size(); ++index) {
    const Relocation each = relocations[index];
    if (arm::relocation_type(each.type).field != arm::Field::none)
      relocations_[each.offset] = index;
  }
}

const arm::Instruction* ThumbCode::thumb_at(uint32_t place) const {
  const auto found = std::ranges::lower_bound(code_, place, {}, &arm::Instruction::place);
  return found != code_.end() && found->place == place && found->thumb ? &*found : nullptr;
}

uint32_t ThumbCode::relocation_at(uint32_t place) const {
  const auto found = relocations_.find(place);
  return found != relocations_.end() ? found->second : kNone;
}

// The relocation of the word, if an LDR of the same register comes just before the BX or BLX.
uint32_t ThumbCode::callee_loaded_before(const arm::Instruction& call) const {
  const arm::Instruction* load = thumb_at(call.place - 2);
  const bool loads_it =
      load != nullptr && load->use == arm::Instruction::Address::literal && load->reg == call.reg;
  return loads_it ? relocation_at(load->address) : kNone;
}

Instruction ThumbCode::decode(uint32_t place, uint32_t start) const {
  using Flow = arm::Instruction::Flow;
  using Kind = Instruction::Kind;
  const arm::Instruction* own = thumb_at(place);
  if (own == nullptr) return {Kind::unknown};
  const Flow flow = own->flow;
  const bool loads = own->use == arm::Instruction::Address::literal;
  Instruction instruction{.relocation = relocation_at(loads ? own->address : place)};
  if (flow == Flow::ret) instruction.kind = Kind::ret;
  if (flow == Flow::table_jump || flow == Flow::exception_return) instruction.kind = Kind::unknown;
  if (flow == Flow::pointer_jump || flow == Flow::pointer_call) {
    instruction.relocation = own->size == 2 ? callee_loaded_before(*own) : kNone;
    instruction.kind = instruction.relocation != kNone ? Kind::call : Kind::unknown;
    instruction.is_jump = !own->is_call();
  }
  if (flow == Flow::jump || flow == Flow::call) {
    const uint32_t to = own->address;
    const bool is_relocated = instruction.relocation != kNone;
    if (flow == Flow::call || is_relocated || (to != start && functions_.contains(to))) {
      instruction.kind = own->reaches_far ? Kind::call : Kind::unknown;
      instruction.is_jump = !own->is_call();
      if (!is_relocated) instruction.callee = to;
    } else {
      instruction.next.push_back(to);
      instruction.ends_loop = to <= place;
    }
  }
  // Data or another function follows a call that does not return.
  const bool comes_back = thumb_at(own->end()) != nullptr && !functions_.contains(own->end());
  if (own->is_call() && !own->is_conditional ? comes_back : own->may_go_on())
    instruction.next.push_back(own->end());
  return instruction;
}

Instructions ThumbCode::read_from(uint32_t start) const {
  Instructions all;
  for (std::vector<uint32_t> waiting{start}; !waiting.empty();) {
    const uint32_t place = waiting.back();
    waiting.pop_back();
    if (all.contains(place)) continue;
    const Instruction& instruction = all[place] = decode(place, start);
    waiting.insert(waiting.end(), instruction.next.begin(), instruction.next.end());
  }
  return all;
}

uint32_t callee_of(ByteView code, uint32_t place) {
  return place + arm::pc_bias(true) +
         arm::read_addend(arm::kThumbCall, code.data(), code.size(), place);
}

}  // namespace piggy::link::overlay
