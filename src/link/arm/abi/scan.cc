#include "link/arm/abi/scan.h"

#include <algorithm>
#include <array>
#include <utility>

#include "link/arm/abi/instructions.h"
#include "link/arm/abi/relocations.h"

namespace piggy::link::arm {
namespace {

struct Instruction {
  uint32_t size = 4;
  Field branch = Field::none;
  bool through_register = false;  // BX or BLX, and no return
  bool may_use_floats = false;
};

class RelativeAddresses {
 public:
  struct Sum {
    uint32_t literal;  // where the distance is
    uint32_t pc;
  };

  std::optional<Sum> step(const uint8_t* place, uint32_t at, uint32_t size, bool thumb);

 private:
  std::optional<Sum> take(uint32_t reg, uint32_t pc);

  std::array<std::optional<uint32_t>, 16> literals_;  // by register
};

constexpr uint32_t kSp = 13, kLr = 14;

// `room` is how many bytes of code are left.
Instruction decode_thumb(const uint8_t* place, size_t room) {
  const uint32_t first = load16(place);
  if (first < 0xe800 || room < 4) {
    if ((first & 0xf800) == 0xe000) return {2, Field::thumb_branch11};
    if ((first & 0xf000) == 0xd000 && first < 0xde00) return {2, Field::thumb_branch8};
    const bool moves_to_pc = (first & 0xff87) == 0x4687 && bits(first, 3, 4) != kLr;
    const bool calls_lr = first == 0x47f0;
    return {2, Field::none, calls_lr || ((first & 0xff00) == 0x4700 && bits(first, 3, 4) < kLr),
            moves_to_pc};
  }
  const uint32_t code = load_thumb32(place);
  if ((code & 0xf8008000) != 0xf0008000) {
    const bool is_vector_or_coprocessor = (first & 0xec00) == 0xec00 || (first & 0xff10) == 0xf900;
    const bool loads_pc = (code & 0xff70f000) == 0xf850f000 && bits(first, 0, 4) != kSp;
    return {.may_use_floats = is_vector_or_coprocessor || loads_pc};
  }
  if ((code & 0x5000) != 0) return {4, Field::thumb_branch24};
  return {4, bits(code, 23, 3) != 7 ? Field::thumb_branch20 : Field::none};
}

Instruction decode_arm(const uint8_t* place) {
  const uint32_t code = load32(place);
  if ((code & 0x0e000000) == 0x0a000000) return {4, Field::arm_branch};
  const bool is_coprocessor = bits(code, 26, 2) == 3 && bits(code, 24, 4) != 15;
  const bool is_vector = (code & 0xfe000000) == 0xf2000000 || (code & 0xff100000) == 0xf4000000;
  const bool loads_pc = (code & 0x0c50f000) == 0x0410f000 && bits(code, 16, 4) != kSp;
  const bool moves_to_pc = (code & 0x0ffffff0) == 0x01a0f000 && (code & 15) != kLr;
  const bool calls_lr = (code & 0x0fffffff) == 0x012fff3e;
  return {4, Field::none, calls_lr || ((code & 0x0fffffd0) == 0x012fff10 && (code & 15) < kLr),
          is_coprocessor || is_vector || loads_pc || moves_to_pc};
}

// Whether a branch is a BL or a BLX.
bool sets_lr(Field branch, const uint8_t* place) {
  if (branch == Field::arm_branch) return bits(place[3], 0, 1) != 0 || bits(place[3], 4, 4) == 15;
  return branch == Field::thumb_branch24 && bits(place[3], 6, 1) != 0;
}

std::optional<RelativeAddresses::Sum> RelativeAddresses::step(const uint8_t* place, uint32_t at,
                                                              uint32_t size, bool thumb) {
  const uint32_t pc = at + (thumb ? 4 : 8);
  if (size == 2) {
    const uint32_t code = load16(place);
    if ((code & 0xf800) == 0x4800) literals_[bits(code, 8, 3)] = (pc & ~3U) + bits(code, 0, 8) * 4;
    if ((code & 0xff78) == 0x4478) return take(bits(code, 7, 1) << 3 | bits(code, 0, 3), pc);
    return {};
  }
  const uint32_t code = thumb ? load_thumb32(place) : load32(place) & 0x0fffffff;
  if ((code & 0xff7f0000) == (thumb ? 0xf85f0000 : 0x051f0000)) {
    const uint32_t distance = bits(code, 0, 12);
    literals_[bits(code, 12, 4)] = (pc & ~3U) + (bits(code, 23, 1) != 0 ? distance : -distance);
  }
  return !thumb && (code & 0xffff0ff0) == 0x008f0000 ? take(bits(code, 0, 4), pc) : std::nullopt;
}

std::optional<RelativeAddresses::Sum> RelativeAddresses::take(uint32_t reg, uint32_t pc) {
  const std::optional<uint32_t> literal = std::exchange(literals_[reg], std::nullopt);
  return literal ? std::optional(Sum{*literal, pc}) : std::nullopt;
}

uint32_t destination_of(const Instruction& branch, const uint8_t* place, uint32_t at) {
  const RelocationType type{.field = branch.branch, .size = static_cast<uint8_t>(branch.size)};
  const uint32_t destination = at + pc_bias(is_thumb(type.field)) + read_addend(type, place);
  const bool is_blx = type.field == Field::thumb_branch24 && (place[3] & 0x10) == 0;
  return is_blx ? destination & ~3U : destination;
}

}  // namespace

Scan scan_code(ByteView code, const States& states, const std::vector<bool>& is_relocated) {
  Scan scan;
  RelativeAddresses relative;
  for (auto state = states.begin(); state != states.end(); ++state) {
    if (state->second == 'd') continue;
    const auto next = std::next(state);
    const size_t end =
        std::min<size_t>(next == states.end() ? UINT32_MAX : next->first, code.size());
    const bool thumb = state->second == 't';
    for (uint32_t at = state->first; size_t{at} + (thumb ? 2 : 4) <= end;) {
      const uint8_t* place = code.data() + at;
      const Instruction found = thumb ? decode_thumb(place, end - at) : decode_arm(place);
      if (const auto sum = relative.step(place, at, found.size, thumb);
          sum && code.holds(sum->literal, 4) && !is_relocated[sum->literal]) {
        const uint32_t distance = load32(code.data() + sum->literal);
        scan.pointers.push_back({sum->literal, static_cast<int32_t>(distance), sum->pc + distance});
      }
      if (found.through_register) scan.calls_through_registers.push_back(at);
      if (found.may_use_floats) scan.may_use_floats.push_back(at);
      if (found.branch != Field::none && !is_relocated[at]) {
        const uint32_t destination = destination_of(found, place, at);
        if (destination < code.size()) scan.jumps.push_back({at, destination});
      }
      at += found.size;
    }
  }
  return scan;
}

Use use_of(uint8_t number, int32_t addend, const uint8_t* place) {
  const RelocationType& type = relocation_type(number);
  if (type.field == Field::none) return {};
  const bool thumb = is_thumb(type.field);
  const auto offset = static_cast<uint32_t>(addend);
  switch (type.formula) {
    case Formula::branch:
      return {sets_lr(type.field, place) ? Use::Kind::call : Use::Kind::jump,
              offset + pc_bias(thumb), thumb};
    case Formula::absolute:
    case Formula::plain_absolute:
    case Formula::target1:
      return {type.field == Field::word ? Use::Kind::absolute_word : Use::Kind::other, offset};
    // The addend of a relative address holds the distance to some PC, and says nothing of the
    // target.
    default: return {Use::Kind::other};
  }
}

std::vector<Vector> read_vector_table(ByteView code) {
  constexpr uint32_t kSlots = 8;
  if (!code.holds(0, kSlots * 4)) return {};
  std::vector<Vector> vectors;
  for (uint32_t at = 0; at < kSlots * 4; at += 4) {
    const uint32_t instruction = load32(code.data() + at);
    if (instruction >> 24 == 0xea) {
      const uint32_t destination = at + 8 + sign_extend(instruction << 2, 26);
      vectors.push_back(
          {at, destination >= kSlots * 4 ? std::optional(destination) : std::nullopt});
    } else if (instruction >> 12 == 0xe59ff) {
      vectors.push_back({at + 8 + bits(instruction, 0, 12), std::nullopt});
    } else if (at == 0) {
      return {};
    }
  }
  if (vectors.size() < kSlots / 2) return {};
  return vectors;
}

}  // namespace piggy::link::arm
