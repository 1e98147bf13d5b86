#include "link/overlay/packing/thumb_code.h"

#include <bit>

namespace piggy::link::overlay {
namespace {

// What the bits of an instruction say.
struct Encoding {
  enum class Flow : uint8_t {
    on,
    branch,
    conditional_branch,
    link,
    by_register,
    link_by_register,
    loop_end,
    ret,
    stop,
    unknown
  };

  Flow flow = Flow::on;
  arm::Field field = arm::Field::none;  // of a branch
  std::optional<int32_t> literal = {};  // a word that it loads, from the aligned PC
};

bool is_wide(uint16_t first) { return first >= 0xe800; }

Encoding narrow_encoding(uint16_t bits) {
  using enum Encoding::Flow;
  if ((bits & 0xf800) == 0x4800) return {.literal = (bits & 0xff) * 4};
  if ((bits & 0xf800) == 0xe000) return {branch, arm::Field::thumb_branch11};
  if ((bits & 0xff00) == 0xde00) return {stop};  // UDF
  if (bits >= 0xd000 && bits < 0xde00) return {conditional_branch, arm::Field::thumb_branch8};
  if ((bits & 0xf500) == 0xb100) return {conditional_branch, arm::Field::thumb_branch6};
  if (bits == 0x4770 || (bits & 0xff00) == 0xbd00) return {ret};
  if ((bits & 0xff00) == 0x4700) return {(bits & 0x80) != 0 ? link_by_register : by_register};
  return {(bits & 0xfd87) == 0x4487 ? unknown : on};  // ADD and MOV to the PC
}

Encoding wide_encoding(uint16_t first, uint16_t second) {
  using enum Encoding::Flow;
  if ((first & 0xf800) == 0xf000 && (second & 0x8000) != 0) {
    switch (second & 0x5000) {
      case 0x5000: return {link, arm::Field::thumb_branch24};
      case 0x1000: return {branch, arm::Field::thumb_branch24};
      // ARMv8.1-M's loops are where BLX would be.
      case 0x4000:
        return {(second & 1) == 0 ? unknown : (first & 0xffcf) == 0xf00f ? loop_end : on};
      default:
        if ((first & 0x0380) == 0x0380) return {};  // MSR, barriers and hints
        return {conditional_branch, arm::Field::thumb_branch20};
    }
  }
  const bool is_load = (first & 0xff70) == 0xf850;
  const bool is_load_multiple = (first & 0xffd0) == 0xe890 || (first & 0xffd0) == 0xe910;
  if ((is_load && second >> 12 == 15) || (is_load_multiple && (second & 0x8000) != 0)) {
    return {(first & 15) == 13 ? ret : unknown};
  }
  if (is_load && (first & 15) == 15) {
    return {.literal = (first & 0x80) != 0 ? second & 0xfff : -(second & 0xfff)};
  }
  const bool is_table_branch = (first & 0xfff0) == 0xe8d0 && (second & 0xffe0) == 0xf000;
  return {is_table_branch ? unknown : on};
}

uint32_t destination_of(ByteView code, uint32_t place, arm::Field field) {
  const uint32_t pc = place + arm::pc_bias(true);
  const uint16_t bits = code.read<Le16>(place);
  // As an addend, its largest distances would be negative.
  if (field == arm::Field::thumb_branch6) return pc + ((bits >> 3 & 0x40) | (bits >> 2 & 0x3e));
  const uint8_t size = is_wide(bits) ? 4 : 2;
  return pc + arm::read_addend({.field = field, .size = size}, code.data() + place);
}

// How many instructions it makes conditional, if it is an IT.
int length_of_block(uint16_t bits) {
  return (bits & 0xff00) == 0xbf00 && (bits & 15) != 0 ? 4 - std::countr_zero(bits) : 0;
}

}  // namespace

ThumbCode::ThumbCode(const Inputs& inputs, SectionId id) : content_(inputs.sections[id].content) {
  const InputSection& section = inputs.sections[id];
  const ObjectFile& file = inputs.files[section.file];
  for (uint32_t index = 1; index < file.symbols.size(); ++index) {
    if (file.section_of(index) != id) continue;
    const SymbolEntry& symbol = file.symbols[index];
    const std::string_view name = file.name_of(symbol);
    if (name.size() >= 2 && arm::is_mapping_symbol(name)) {
      states_[symbol.value] = name[1];
    } else if (type_of(symbol) != elf::SymbolType::section) {
      has_labels_ = true;
      if (is_thumb(symbol)) functions_.insert(value_of(symbol));
    }
  }
  const Relocations relocations = inputs.relocations_of(section);
  for (uint32_t index = 0; index < relocations.size(); ++index) {
    const Relocation each = relocations[index];
    if (arm::relocation_type(each.type).field != arm::Field::none)
      relocations_[each.offset] = index;
  }
}

bool ThumbCode::is_thumb_at(uint32_t place) const {
  const auto after = states_.upper_bound(place);
  if (after == states_.begin() || std::prev(after)->second != 't') return false;
  return content_.holds(place, 2) &&
         (!is_wide(content_.read<Le16>(place)) || content_.holds(place, 4));
}

uint32_t ThumbCode::relocation_at(uint32_t place) const {
  const auto found = relocations_.find(place);
  return found != relocations_.end() ? found->second : kNone;
}

// The relocation of the word, if an LDR of the same register comes just before the BX or BLX.
uint32_t ThumbCode::callee_loaded_before(uint32_t place) const {
  if (place < 2) return kNone;
  const uint16_t load = content_.read<Le16>(place - 2), call = content_.read<Le16>(place);
  const std::optional<int32_t> literal = narrow_encoding(load).literal;
  if (!literal || (load >> 8 & 7) != (call >> 3 & 15)) return kNone;
  return relocation_at(((place + 2) & ~3U) + *literal);
}

Instruction ThumbCode::decode(uint32_t place, uint32_t start, bool is_conditional) const {
  using Flow = Encoding::Flow;
  using Kind = Instruction::Kind;
  if (!is_thumb_at(place)) return {Kind::unknown};
  const uint16_t first = content_.read<Le16>(place);
  const uint32_t after = place + (is_wide(first) ? 4 : 2);
  const auto [flow, field, literal] = is_wide(first)
                                          ? wide_encoding(first, content_.read<Le16>(place + 2))
                                          : narrow_encoding(first);

  Instruction instruction{
      .relocation = relocation_at(literal ? ((place + 4) & ~3U) + *literal : place),
      .ends_loop = flow == Flow::loop_end};
  if (flow == Flow::ret) instruction.kind = Kind::ret;
  if (flow == Flow::unknown) instruction.kind = Kind::unknown;
  const bool links = flow == Flow::link || flow == Flow::link_by_register;
  if (flow == Flow::by_register || flow == Flow::link_by_register) {
    instruction.relocation = callee_loaded_before(place);
    instruction.kind = instruction.relocation != kNone ? Kind::call : Kind::unknown;
    instruction.is_jump = !links;
  }
  if (field != arm::Field::none) {
    const uint32_t to = destination_of(content_, place, field);
    const bool is_relocated = instruction.relocation != kNone;
    if (flow == Flow::link || is_relocated || (to != start && functions_.contains(to))) {
      instruction.kind = field == arm::Field::thumb_branch24 ? Kind::call : Kind::unknown;
      instruction.is_jump = !links;
      if (!is_relocated) instruction.callee = to;
    } else {
      instruction.next.push_back(to);
      instruction.ends_loop = to <= place;
    }
  }
  // Data or another function follows a call that does not return.
  const bool goes_on =
      links ? is_thumb_at(after) && !functions_.contains(after)
            : flow == Flow::on || flow == Flow::loop_end || flow == Flow::conditional_branch;
  if (goes_on || is_conditional) instruction.next.push_back(after);
  return instruction;
}

Instructions ThumbCode::read_from(uint32_t start) const {
  Instructions all;
  // Each with what is left there of an IT block, which no branch may enter.
  std::vector<std::pair<uint32_t, int>> waiting{{start, 0}};
  while (!waiting.empty()) {
    const auto [place, conditional] = waiting.back();
    waiting.pop_back();
    if (all.contains(place)) continue;
    const Instruction& instruction = all[place] = decode(place, start, conditional > 0);
    for (const uint32_t next : instruction.next) {
      waiting.emplace_back(
          next, conditional > 0 ? conditional - 1 : length_of_block(content_.read<Le16>(place)));
    }
  }
  return all;
}

uint32_t callee_of(ByteView code, uint32_t place) {
  return destination_of(code, place, arm::Field::thumb_branch24);
}

}  // namespace piggy::link::overlay
