// ARM's relocations, as "ELF for the Arm Architecture" defines them.
//
// Each is a formula and a field. The field holds the addend before the link and the result after.
// In the formulas S is the symbol, A the addend, P the place, and T is 1 for a Thumb function.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace piggy::link::arm {

enum class Formula : uint8_t {
  unsupported,
  none,
  absolute,          // (S + A) | T
  relative,          // ((S + A) | T) - P
  plain_absolute,    // S + A
  plain_relative,    // S + A - P
  aligned_relative,  // ((S + A) | T) - (P & ~3)
  branch,
  static_base,  // ((S + A) | T) - the start of writable data
  target1,      // the platform chooses these two
  target2,
  v4bx,
  tls_offset,         // S + A - the start of the TLS block
  tls_local_exec,     // S + A - the thread pointer
  got_origin,         // from here on they need a GOT: its origin + A
  to_got_origin,      // its origin + A - P
  from_got_origin,    // ((S + A) | T) - its origin
  entry_absolute,     // the symbol's entry + A
  entry_offset,       // that - the origin
  entry_relative,     // that - P
  tls_initial_exec,   // the same, for an entry that holds the offset from the thread pointer
  tls_dynamic,        // for a pair that holds the module and the offset in it
  tls_local_dynamic,  // for a pair that holds the module and zero
};

enum class Field : uint8_t {
  none,
  word,
  word31,
  half,
  byte,
  arm_branch,
  arm_move,     // MOVW and MOVT
  arm_add,      // ADD or SUB with a rotated byte
  arm_load,     // LDR and STR
  arm_load8,    // LDRD, LDRH and the signed loads
  arm_load_cp,  // LDC and VLDR
  thumb_branch24,
  thumb_branch20,
  thumb_branch11,
  thumb_branch8,
  thumb_branch6,  // CBZ
  thumb_move,
  thumb_byte,   // MOVS and ADDS
  thumb_add,    // ADDW and SUBW
  thumb_load5,  // LDR from a register
  thumb_load8,  // LDR and ADR from the PC
  thumb_load12,
};

struct RelocationType {
  std::string_view name = {};
  Formula formula = Formula::unsupported;
  Field field = Field::none;
  // Where a value is spread over several instructions, which piece this one takes.
  uint8_t part = 0;
  bool checked = true;  // whether what is left over after this piece is an error
  uint8_t size = 0;     // of the place, in bytes

  bool uses_got() const { return formula >= Formula::got_origin; }
};

constexpr uint8_t kRel32 = 3;
constexpr uint8_t kThumbCall = 10;
constexpr uint8_t kRelative = 23;  // only in the table of a program that moves itself
constexpr uint8_t kArmCall = 28;
constexpr uint8_t kArmJump = 29;
constexpr uint8_t kThumbJump24 = 30;
constexpr uint8_t kPrel31 = 42;

extern const std::array<RelocationType, 256> kRelocationTypes;
inline const RelocationType& relocation_type(uint8_t number) { return kRelocationTypes[number]; }

inline bool is_branch(uint8_t number) { return relocation_type(number).formula == Formula::branch; }
// Whether the place is a word that will hold an address.
inline bool is_address_word(uint8_t number) {
  const RelocationType& type = relocation_type(number);
  return type.formula == Formula::absolute && type.field == Field::word;
}

// What the relocations of a file ask of the link, beyond addresses.
struct Needs {
  bool got = false;
  bool target2 = false;  // which may stand for an entry of the GOT
  bool static_base = false;
  bool more_than_piggy_has = false;  // perhaps: the code that does may be left out

  void add(const RelocationType& type) {
    got |= type.uses_got();
    target2 |= type.formula == Formula::target2;
    static_base |= type.formula == Formula::static_base;
    more_than_piggy_has |= type.formula == Formula::unsupported;
  }
};

int32_t read_addend(const RelocationType& type, const uint8_t* place);
// The same within a section, or 0 outside it. Being pure, it costs nothing where nobody asks.
[[gnu::pure]] int32_t read_addend(uint8_t number, const uint8_t* content, size_t size,
                                  uint32_t offset);

// Returns false if the field cannot hold the value.
bool write_field(const RelocationType& type, uint8_t* place, uint32_t value);

// Stores an addend, for a later link to read. Returns false if the field cannot hold it.
bool write_addend(RelocationType type, uint8_t* place, int32_t addend);

// The values that a branch's field holds are from minus this to just below it.
int32_t reach_of(Field branch);

inline bool is_thumb(Field field) { return field >= Field::thumb_branch24; }

// The PC reads as the address of the instruction plus this.
constexpr int32_t pc_bias(bool thumb) { return thumb ? 4 : 8; }

}  // namespace piggy::link::arm
