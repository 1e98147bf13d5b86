#include "link/arm/abi/scan.h"

#include <utility>

#include "link/arm/abi/instructions.h"

namespace piggy::link::overlay {

using arm::bits;
using arm::Field;

constexpr uint32_t kSp = 13, kLr = 14;

Instruction decode_thumb(const uint8_t* place, size_t room) {
  const uint32_t first = arm::load16(place);
  if (first < 0xe800 || room < 4) {
    if ((first & 0xf800) == 0xe000) return {2, Field::thumb_branch11};
    if ((first & 0xf000) == 0xd000 && first < 0xde00) return {2, Field::thumb_branch8};
    const bool moves_to_pc = (first & 0xff87) == 0x4687 && bits(first, 3, 4) != kLr;
    const bool calls_lr = first == 0x47f0;
    return {2, Field::none, calls_lr || ((first & 0xff00) == 0x4700 && bits(first, 3, 4) < kLr),
            moves_to_pc};
  }
  const uint32_t code = arm::load_thumb32(place);
  if ((code & 0xf8008000) != 0xf0008000) {
    const bool is_vector_or_coprocessor = (first & 0xec00) == 0xec00 || (first & 0xff10) == 0xf900;
    const bool loads_pc = (code & 0xff70f000) == 0xf850f000 && bits(first, 0, 4) != kSp;
    return {.may_use_floats = is_vector_or_coprocessor || loads_pc};
  }
  if ((code & 0x5000) != 0) return {4, Field::thumb_branch24};
  return {4, bits(code, 23, 3) != 7 ? Field::thumb_branch20 : Field::none};
}

Instruction decode_arm(const uint8_t* place) {
  const uint32_t code = arm::load32(place);
  if ((code & 0x0e000000) == 0x0a000000) return {4, Field::arm_branch};
  const bool is_coprocessor = bits(code, 26, 2) == 3 && bits(code, 24, 4) != 15;
  const bool is_vector = (code & 0xfe000000) == 0xf2000000 || (code & 0xff100000) == 0xf4000000;
  const bool loads_pc = (code & 0x0c50f000) == 0x0410f000 && bits(code, 16, 4) != kSp;
  const bool moves_to_pc = (code & 0x0ffffff0) == 0x01a0f000 && (code & 15) != kLr;
  const bool calls_lr = (code & 0x0fffffff) == 0x012fff3e;
  return {4, Field::none, calls_lr || ((code & 0x0fffffd0) == 0x012fff10 && (code & 15) < kLr),
          is_coprocessor || is_vector || loads_pc || moves_to_pc};
}

bool sets_lr(Field branch, const uint8_t* place) {
  if (branch == Field::arm_branch) return bits(place[3], 0, 1) != 0 || bits(place[3], 4, 4) == 15;
  return branch == Field::thumb_branch24 && bits(place[3], 6, 1) != 0;
}

std::optional<RelativeAddresses::Sum> RelativeAddresses::step(const uint8_t* place, uint32_t at,
                                                              uint32_t size, bool thumb) {
  const uint32_t pc = at + (thumb ? 4 : 8);
  if (size == 2) {
    const uint32_t code = arm::load16(place);
    if ((code & 0xf800) == 0x4800) literals_[bits(code, 8, 3)] = (pc & ~3U) + bits(code, 0, 8) * 4;
    if ((code & 0xff78) == 0x4478) return take(bits(code, 7, 1) << 3 | bits(code, 0, 3), pc);
    return {};
  }
  const uint32_t code = thumb ? arm::load_thumb32(place) : arm::load32(place) & 0x0fffffff;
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

}  // namespace piggy::link::overlay
