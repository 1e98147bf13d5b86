#include "link/arm/errata/multiple_loads.h"

#include <algorithm>
#include <bit>

#include "link/arm/abi/assembler.h"
#include "link/arm/abi/instructions.h"
#include "link/arm/errata/detours.h"

namespace piggy::link::arm {
namespace {

constexpr uint32_t kLoadUpwards = 0xe8900000;    // LDMIA
constexpr uint32_t kLoadDownwards = 0xe9100000;  // LDMDB
constexpr uint32_t kWritesBack = 1 << 21;
constexpr uint32_t kGoesUp = 1 << 23;
constexpr uint32_t kGoesDown = 1 << 24;
constexpr uint32_t kListsPc = 1 << 15;
constexpr uint32_t kAddWide = 0xf2000000;
constexpr uint32_t kSubtractWide = 0xf2a00000;

uint32_t base_of(uint32_t code) { return bits(code, 16, 4); }

bool loads_core_registers(uint32_t code) {
  const uint32_t kind = code & 0xffd02000;
  return kind == kLoadUpwards || kind == kLoadDownwards;
}

// The other settings of these three bits are VLDR and VMOV.
bool loads_float_registers(uint32_t code) {
  const uint32_t mode = code & (kGoesDown | kGoesUp | kWritesBack);
  return (code & 0xfe100e00) == 0xec100a00 &&
         ((mode & ~kWritesBack) == kGoesUp || mode == (kGoesDown | kWritesBack));
}

void add_wide(Assembler& out, uint32_t operation, uint32_t to, uint32_t from, uint32_t bytes) {
  out.thumb32(operation | from << 16 | to << 8 | bytes);
}

// The lower registers go first, so the PC is loaded last.
void split_core_load(Assembler& out, uint32_t code) {
  const uint32_t list = code & 0xffff;
  const uint32_t count = std::popcount(list);
  uint32_t high = list;
  for (uint32_t taken = 0; taken < count / 2; ++taken) high &= high - 1;
  const uint32_t base = base_of(code);
  const bool goes_up = (code & kGoesUp) != 0;
  const bool writes_back = (code & kWritesBack) != 0;
  // Unless the base itself can walk, one of the registers that the second burst overwrites does.
  const uint32_t pointer = goes_up && writes_back ? base : std::countr_zero(high);
  if (!(goes_up && writes_back)) {
    add_wide(out, goes_up ? kAddWide : kSubtractWide, pointer, base, goes_up ? 0 : 4 * count);
    if (writes_back) add_wide(out, kSubtractWide, base, base, 4 * count);
  }
  out.thumb32(kLoadUpwards | kWritesBack | pointer << 16 | (list & ~high));
  out.thumb32(kLoadUpwards | (goes_up && writes_back ? kWritesBack : 0) | pointer << 16 | high);
}

// A list of single or of double registers.
class FloatList {
 public:
  explicit FloatList(uint32_t code) : code_(code), is_double_(bits(code, 8, 1) != 0) {}

  uint32_t step() const { return is_double_ ? 2 : 1; }
  // FLDMX has one more, which loads nothing.
  uint32_t words() const { return bits(code_, 0, 8) / step() * step(); }

  // The instruction for the registers from the one at that word on. `low_byte` counts words.
  uint32_t from(uint32_t word, uint32_t mode, uint32_t low_byte) const {
    const uint32_t four = bits(code_, 12, 4);
    const uint32_t one = bits(code_, 22, 1);
    const uint32_t number = (is_double_ ? one << 4 | four : four << 1 | one) + word / step();
    const uint32_t field = is_double_ ? bits(number, 4, 1) << 22 | bits(number, 0, 4) << 12
                                      : bits(number, 0, 1) << 22 | bits(number, 1, 4) << 12;
    return (code_ & 0xfe1f0f00) | mode | field | low_byte;
  }

 private:
  uint32_t code_;
  bool is_double_;
};

void split_float_load(Assembler& out, uint32_t code) {
  const FloatList list(code);
  const uint32_t words = list.words();
  const uint32_t base = base_of(code);
  const bool has_spare_word = words != bits(code, 0, 8);
  if ((code & kWritesBack) == 0) {
    out.thumb32(list.from(0, kGoesUp, kLongestBurst));
    for (uint32_t word = kLongestBurst; word < words; word += list.step()) {
      out.thumb32(list.from(word, kGoesDown | kGoesUp, word));  // vldr
    }
  } else if ((code & kGoesUp) != 0) {
    for (uint32_t word = 0; word < words; word += kLongestBurst) {
      out.thumb32(list.from(word, kGoesUp | kWritesBack, std::min(kLongestBurst, words - word)));
    }
    if (has_spare_word) add_wide(out, kAddWide, base, base, 4);
  } else {
    if (has_spare_word) add_wide(out, kSubtractWide, base, base, 4);
    for (uint32_t end = words; end > 0;) {
      const uint32_t burst = std::min(kLongestBurst, end);
      end -= burst;
      out.thumb32(list.from(end, kGoesDown | kWritesBack, burst));
    }
  }
}

}  // namespace

uint32_t words_loaded_by(uint32_t instruction) {
  if (loads_core_registers(instruction)) return std::popcount(instruction & 0xffff);
  return loads_float_registers(instruction) ? FloatList(instruction).words() : 0;
}

VeneerCode load_in_bursts(uint32_t instruction, uint32_t address, uint32_t next) {
  Assembler out(address);
  const bool is_core = loads_core_registers(instruction);
  if (words_loaded_by(instruction) <= kLongestBurst) {
    out.thumb32(instruction);
  } else {
    is_core ? split_core_load(out, instruction) : split_float_load(out, instruction);
  }
  if (!is_core || (instruction & kListsPc) == 0) out.thumb_branch(kThumbWideBranch, next);
  return std::move(out).finish();
}

}  // namespace piggy::link::arm
