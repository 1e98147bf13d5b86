#include "link/arm/abi/relocations.h"

#include <algorithm>
#include <bit>

#include "link/arm/abi/instructions.h"

namespace piggy::link::arm {
namespace {

constexpr uint8_t size_of(Field field) {
  switch (field) {
    case Field::none: return 0;
    case Field::byte: return 1;
    case Field::half:
    case Field::thumb_branch11:
    case Field::thumb_branch8:
    case Field::thumb_branch6:
    case Field::thumb_byte:
    case Field::thumb_load5:
    case Field::thumb_load8: return 2;
    default: return 4;
  }
}

constexpr std::array<RelocationType, 256> all_types() {
  using enum Formula;
  std::array<RelocationType, 256> types{};
  const auto add = [&](int number, std::string_view name, Formula formula,
                       Field field = Field::word, uint8_t part = 0) {
    types[number] = {name, formula, field, part, !name.ends_with("_NC"), size_of(field)};
  };
  add(0, "R_ARM_NONE", none, Field::none);
  add(1, "R_ARM_PC24", branch, Field::arm_branch);
  add(2, "R_ARM_ABS32", absolute);
  add(kRel32, "R_ARM_REL32", relative);
  add(4, "R_ARM_LDR_PC_G0", plain_relative, Field::arm_load);
  add(5, "R_ARM_ABS16", plain_absolute, Field::half);
  add(6, "R_ARM_ABS12", plain_absolute, Field::arm_load);
  add(7, "R_ARM_THM_ABS5", plain_absolute, Field::thumb_load5);
  add(8, "R_ARM_ABS8", plain_absolute, Field::byte);
  add(9, "R_ARM_SBREL32", static_base);
  add(10, "R_ARM_THM_CALL", branch, Field::thumb_branch24);
  add(11, "R_ARM_THM_PC8", aligned_relative, Field::thumb_load8);
  add(24, "R_ARM_GOTOFF32", from_got_origin);
  add(25, "R_ARM_BASE_PREL", to_got_origin);
  add(26, "R_ARM_GOT_BREL", entry_offset);
  add(27, "R_ARM_PLT32", branch, Field::arm_branch);
  add(28, "R_ARM_CALL", branch, Field::arm_branch);
  add(29, "R_ARM_JUMP24", branch, Field::arm_branch);
  add(30, "R_ARM_THM_JUMP24", branch, Field::thumb_branch24);
  add(31, "R_ARM_BASE_ABS", got_origin);
  add(38, "R_ARM_TARGET1", target1);
  add(40, "R_ARM_V4BX", v4bx);
  add(41, "R_ARM_TARGET2", target2);
  add(kPrel31, "R_ARM_PREL31", relative, Field::word31);
  add(43, "R_ARM_MOVW_ABS_NC", absolute, Field::arm_move);
  add(44, "R_ARM_MOVT_ABS", absolute, Field::arm_move, 1);
  add(45, "R_ARM_MOVW_PREL_NC", relative, Field::arm_move);
  add(46, "R_ARM_MOVT_PREL", relative, Field::arm_move, 1);
  add(47, "R_ARM_THM_MOVW_ABS_NC", absolute, Field::thumb_move);
  add(48, "R_ARM_THM_MOVT_ABS", absolute, Field::thumb_move, 1);
  add(49, "R_ARM_THM_MOVW_PREL_NC", relative, Field::thumb_move);
  add(50, "R_ARM_THM_MOVT_PREL", relative, Field::thumb_move, 1);
  add(51, "R_ARM_THM_JUMP19", branch, Field::thumb_branch20);
  add(52, "R_ARM_THM_JUMP6", plain_relative, Field::thumb_branch6);
  add(53, "R_ARM_THM_ALU_PREL_11_0", aligned_relative, Field::thumb_add);
  add(54, "R_ARM_THM_PC12", aligned_relative, Field::thumb_load12);
  add(55, "R_ARM_ABS32_NOI", plain_absolute);
  add(56, "R_ARM_REL32_NOI", plain_relative);
  add(57, "R_ARM_ALU_PC_G0_NC", relative, Field::arm_add);
  add(58, "R_ARM_ALU_PC_G0", relative, Field::arm_add);
  add(59, "R_ARM_ALU_PC_G1_NC", relative, Field::arm_add, 1);
  add(60, "R_ARM_ALU_PC_G1", relative, Field::arm_add, 1);
  add(61, "R_ARM_ALU_PC_G2", relative, Field::arm_add, 2);
  add(62, "R_ARM_LDR_PC_G1", plain_relative, Field::arm_load, 1);
  add(63, "R_ARM_LDR_PC_G2", plain_relative, Field::arm_load, 2);
  add(64, "R_ARM_LDRS_PC_G0", plain_relative, Field::arm_load8);
  add(65, "R_ARM_LDRS_PC_G1", plain_relative, Field::arm_load8, 1);
  add(66, "R_ARM_LDRS_PC_G2", plain_relative, Field::arm_load8, 2);
  add(67, "R_ARM_LDC_PC_G0", plain_relative, Field::arm_load_cp);
  add(68, "R_ARM_LDC_PC_G1", plain_relative, Field::arm_load_cp, 1);
  add(69, "R_ARM_LDC_PC_G2", plain_relative, Field::arm_load_cp, 2);
  add(84, "R_ARM_MOVW_BREL_NC", static_base, Field::arm_move);
  add(85, "R_ARM_MOVT_BREL", static_base, Field::arm_move, 1);
  add(86, "R_ARM_MOVW_BREL", static_base, Field::arm_move);
  add(87, "R_ARM_THM_MOVW_BREL_NC", static_base, Field::thumb_move);
  add(88, "R_ARM_THM_MOVT_BREL", static_base, Field::thumb_move, 1);
  add(89, "R_ARM_THM_MOVW_BREL", static_base, Field::thumb_move);
  add(95, "R_ARM_GOT_ABS", entry_absolute);
  add(96, "R_ARM_GOT_PREL", entry_relative);
  add(100, "R_ARM_GNU_VTENTRY", none, Field::none);
  add(101, "R_ARM_GNU_VTINHERIT", none, Field::none);
  add(102, "R_ARM_THM_JUMP11", branch, Field::thumb_branch11);
  add(103, "R_ARM_THM_JUMP8", branch, Field::thumb_branch8);
  add(104, "R_ARM_TLS_GD32", tls_dynamic);
  add(105, "R_ARM_TLS_LDM32", tls_local_dynamic);
  add(106, "R_ARM_TLS_LDO32", tls_offset);
  add(107, "R_ARM_TLS_IE32", tls_initial_exec);
  add(108, "R_ARM_TLS_LE32", tls_local_exec);
  add(132, "R_ARM_THM_ALU_ABS_G0_NC", absolute, Field::thumb_byte);
  add(133, "R_ARM_THM_ALU_ABS_G1_NC", absolute, Field::thumb_byte, 1);
  add(134, "R_ARM_THM_ALU_ABS_G2_NC", absolute, Field::thumb_byte, 2);
  add(135, "R_ARM_THM_ALU_ABS_G3", absolute, Field::thumb_byte, 3);
  return types;
}

// In a load, this bit says to add the offset; in Thumb's ADDW, these say to subtract it.
constexpr uint32_t kUp = 1 << 23;
constexpr uint32_t kThumbSubtract = 0x00a00000;
constexpr uint32_t kArmAdd = 1 << 23;
constexpr uint32_t kArmSubtract = 1 << 22;

int32_t with_sign(bool positive, uint32_t magnitude) {
  return static_cast<int32_t>(positive ? magnitude : 0 - magnitude);
}

// Bits 22 and 23 of the offset are stored as their agreement with its sign, which makes the
// encoding of a short branch the same as the pair of instructions that BL was in ARMv4T.
int32_t thumb_branch24_offset(uint32_t code) {
  const uint32_t sign = bits(code, 26, 1);
  return sign_extend(sign << 24 | (bits(code, 13, 1) ^ sign ^ 1) << 23 |
                         (bits(code, 11, 1) ^ sign ^ 1) << 22 | bits(code, 16, 10) << 12 |
                         bits(code, 0, 11) << 1,
                     25);
}

uint32_t thumb_branch24_bits(uint32_t offset) {
  const uint32_t sign = bits(offset, 24, 1);
  return sign << 26 | bits(offset, 12, 10) << 16 | (bits(offset, 23, 1) ^ sign ^ 1) << 13 |
         (bits(offset, 22, 1) ^ sign ^ 1) << 11 | bits(offset, 1, 11);
}

uint32_t thumb_immediate12(uint32_t code) {
  return bits(code, 26, 1) << 11 | bits(code, 12, 3) << 8 | bits(code, 0, 8);
}

// A sequence of ADDs takes a value eight bits at a time, from the top and at even positions.
int top_group_shift(uint32_t value) { return std::max(0, 24 - (std::countl_zero(value) & ~1)); }

uint32_t without_groups(uint32_t value, int groups) {
  for (; groups > 0; --groups) value &= ~(0xffU << top_group_shift(value));
  return value;
}

uint32_t load_place(const RelocationType& type, const uint8_t* place) {
  if (type.size == 4) return is_thumb(type.field) ? load_thumb32(place) : load32(place);
  if (type.size == 2) return load16(place);
  return type.size == 1 ? *place : 0;
}

// What a field makes of a value.
struct Encoding {
  uint32_t mask = 0;
  uint32_t bits = 0;
  bool fits = true;
};

Encoding encode(const RelocationType& type, uint32_t value) {
  const auto signed_value = static_cast<int32_t>(value);
  const auto within = [&](int32_t low, int32_t end) {
    return signed_value >= low && signed_value < end;
  };
  const auto reaches = [&] { return within(-reach_of(type.field), reach_of(type.field)); };
  const uint32_t up = signed_value >= 0 ? kUp : 0;
  const auto rest = [&] { return without_groups(up != 0 ? value : 0 - value, type.part); };
  const auto half = [&] { return bits(value, 16 * type.part, 16); };
  const bool half_fits = !type.checked || type.part == 1 || value <= 0xffff;

  switch (type.field) {
    case Field::none: break;
    case Field::word: return {~0U, value};
    case Field::word31: return {~0U >> 1, value, within(-(1 << 30), 1 << 30)};
    case Field::half: return {0xffff, value, within(-0x8000, 0x10000)};
    case Field::byte: return {0xff, value, within(-0x80, 0x100)};
    case Field::arm_branch: return {0xffffff, value >> 2, reaches()};
    case Field::arm_move: return {0xf0fff, (half() & 0xf000) << 4 | (half() & 0xfff), half_fits};
    case Field::arm_add: {
      const int shift = top_group_shift(rest());
      return {kArmAdd | kArmSubtract | 0xfff,
              (up != 0 ? kArmAdd : kArmSubtract) | (32 - shift) % 32 << 7 | rest() >> shift,
              !type.checked || without_groups(rest(), 1) == 0};
    }
    case Field::arm_load:
    case Field::thumb_load12: return {kUp | 0xfff, up | rest(), rest() <= 0xfff};
    case Field::arm_load8:
      return {kUp | 0xf0f, up | (rest() & 0xf0) << 4 | (rest() & 0xf), rest() <= 0xff};
    case Field::arm_load_cp: return {kUp | 0xff, up | rest() >> 2, (rest() & ~0x3fcU) == 0};
    case Field::thumb_branch24: return {0x07ff2fff, thumb_branch24_bits(value), reaches()};
    case Field::thumb_branch20:
      return {0x043f2fff,
              bits(value, 20, 1) << 26 | bits(value, 12, 6) << 16 | bits(value, 18, 1) << 13 |
                  bits(value, 19, 1) << 11 | bits(value, 1, 11),
              reaches()};
    case Field::thumb_branch11: return {0x7ff, value >> 1, reaches()};
    case Field::thumb_branch8: return {0xff, value >> 1, reaches()};
    case Field::thumb_branch6:
      return {0x2f8, bits(value, 6, 1) << 9 | bits(value, 1, 5) << 3, within(0, 0x80)};
    case Field::thumb_move: return {0x040f70ff, thumb_immediate16(half()), half_fits};
    case Field::thumb_byte: return {0xff, value >> 8 * type.part};
    case Field::thumb_add:
      return {kThumbSubtract | 0x040070ff,
              (up != 0 ? 0 : kThumbSubtract) | thumb_immediate16(rest() & 0xfff), rest() <= 0xfff};
    case Field::thumb_load5: return {0x7c0, value << 4, (value & ~0x7cU) == 0};
    case Field::thumb_load8: return {0xff, value >> 2, (value & ~0x3fdU) == 0};
  }
  return {};
}

}  // namespace

constinit const std::array<RelocationType, 256> kRelocationTypes = all_types();

int32_t reach_of(Field branch) {
  switch (branch) {
    case Field::arm_branch: return 1 << 25;
    case Field::thumb_branch24: return 1 << 24;
    case Field::thumb_branch20: return 1 << 20;
    case Field::thumb_branch11: return 1 << 11;
    default: return 1 << 8;
  }
}

int32_t read_addend(const RelocationType& type, const uint8_t* place) {
  const uint32_t code = load_place(type, place);
  const bool up = (code & kUp) != 0;
  switch (type.field) {
    case Field::none: break;
    case Field::word: return static_cast<int32_t>(code);
    case Field::word31: return sign_extend(code, 31);
    case Field::half: return sign_extend(code, 16);
    case Field::byte: return sign_extend(code, 8);
    case Field::arm_branch: {
      const bool is_blx = code >> 28 == 0xf;
      return sign_extend(code << 2 | (is_blx ? bits(code, 24, 1) << 1 : 0), 26);
    }
    case Field::arm_move: return sign_extend(bits(code, 16, 4) << 12 | bits(code, 0, 12), 16);
    case Field::arm_add:
      return with_sign((code & kArmSubtract) == 0, std::rotr(code & 0xff, 2 * bits(code, 8, 4)));
    case Field::arm_load:
    case Field::thumb_load12: return with_sign(up, bits(code, 0, 12));
    case Field::arm_load8: return with_sign(up, bits(code, 8, 4) << 4 | bits(code, 0, 4));
    case Field::arm_load_cp: return with_sign(up, bits(code, 0, 8) << 2);
    case Field::thumb_branch24: return thumb_branch24_offset(code);
    case Field::thumb_branch20:
      return sign_extend(bits(code, 26, 1) << 20 | bits(code, 11, 1) << 19 |
                             bits(code, 13, 1) << 18 | bits(code, 16, 6) << 12 |
                             bits(code, 0, 11) << 1,
                         21);
    case Field::thumb_branch11: return sign_extend(code << 1, 12);
    case Field::thumb_branch8: return sign_extend(code << 1, 9);
    // These two fields have no sign, so their largest value stands for -4, the bias of the PC.
    case Field::thumb_branch6:
      return (((bits(code, 9, 1) << 6 | bits(code, 3, 5) << 1) + 4) & 0x7f) - 4;
    case Field::thumb_load8: return (((bits(code, 0, 8) << 2) + 4) & 0x3ff) - 4;
    case Field::thumb_move:
      return sign_extend(bits(code, 16, 4) << 12 | thumb_immediate12(code), 16);
    case Field::thumb_byte: return bits(code, 0, 8);
    case Field::thumb_add: return with_sign((code & kThumbSubtract) == 0, thumb_immediate12(code));
    case Field::thumb_load5: return bits(code, 6, 5) << 2;
  }
  return 0;
}

int32_t read_addend(uint8_t number, const uint8_t* content, size_t size, uint32_t offset) {
  const RelocationType& type = relocation_type(number);
  if (uint64_t{offset} + type.size > size) return 0;
  if (type.field == Field::word) return static_cast<int32_t>(load32(content + offset));
  return read_addend(type, content + offset);
}

bool write_addend(RelocationType type, uint8_t* place, int32_t addend) {
  // Each piece of a value holds the whole addend.
  type.part = 0;
  write_field(type, place, addend);
  const bool is_blx = type.field == Field::arm_branch && bits(place[3], 4, 4) == 0xf;
  if (is_blx) place[3] = (place[3] & ~1) | bits(addend, 1, 1);
  return read_addend(type, place) == addend;
}

bool write_field(const RelocationType& type, uint8_t* place, uint32_t value) {
  if (type.field == Field::word) {
    store32(place, value);
    return true;
  }
  const Encoding encoding = encode(type, value);
  const uint32_t code =
      (load_place(type, place) & ~encoding.mask) | (encoding.bits & encoding.mask);
  if (type.size == 4) (is_thumb(type.field) ? store_thumb32 : store32)(place, code);
  if (type.size == 2) store16(place, code);
  if (type.size == 1) *place = code;
  return encoding.fits;
}

}  // namespace piggy::link::arm
