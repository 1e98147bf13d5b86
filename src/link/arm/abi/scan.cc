#include "link/arm/abi/scan.h"

#include "link/arm/abi/instructions.h"
#include "link/arm/abi/relocations.h"

namespace piggy::link::arm {
namespace {

// Whether a branch is a BL or a BLX.
bool sets_lr(Field branch, const uint8_t* place) {
  if (branch == Field::arm_branch) return bits(place[3], 0, 1) != 0 || bits(place[3], 4, 4) == 15;
  return branch == Field::thumb_branch24 && bits(place[3], 6, 1) != 0;
}

}  // namespace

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
