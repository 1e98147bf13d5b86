#include "link/arm/abi/decode.h"

#include <array>
#include <utility>

#include "link/arm/abi/instructions.h"
#include "link/arm/abi/relocations.h"

namespace piggy::link::arm {
namespace {

using Flow = Instruction::Flow;
using Address = Instruction::Address;

constexpr uint32_t kFp = 11, kSp = 13, kLr = 14, kPc = 15;

// Reads one stretch of ARM or Thumb code. Some things take several instructions to tell.
class Decoder {
 public:
  Decoder(ByteView code, bool thumb) : code_(code), thumb_(thumb) {}

  Instruction decode(uint32_t place) {
    found_ = {.place = place, .thumb = thumb_};
    if (!thumb_) {
      arm(load32(at(place)));
    } else {
      found_.is_conditional = std::exchange(in_it_block_, in_it_block_ >> 1) != 0;
      const uint32_t first = load16(at(place));
      found_.size = is_first_half(first) && code_.holds(place, 4) ? 4 : 2;
      found_.size == 4 ? thumb32(load_thumb32(at(place))) : thumb16(first);
    }
    if (found_.flow > Flow::padding) holds_sp_ = 0, has_new_stack_ = false;
    return found_;
  }

 private:
  const uint8_t* at(uint32_t place) const { return code_.data() + place; }
  uint32_t pc() const { return found_.place + pc_bias(thumb_); }

  void branch(Field field, Flow flow) {
    found_.flow = flow;
    found_.address = pc() + read_addend({.field = field, .size = found_.size}, at(found_.place));
    found_.reaches_far = field == Field::thumb_branch24 || field == Field::arm_branch;
    found_.is_conditional |= field == Field::thumb_branch20 || field == Field::thumb_branch8;
  }

  void exchange(uint32_t reg, bool links) {
    found_.reg = reg;
    found_.flow = links ? Flow::pointer_call : reg == kLr ? Flow::ret : Flow::pointer_jump;
    if (reg == kPc) found_.flow = Flow::next;
  }

  void set_pc(bool is_return) {
    found_.flow = is_return ? Flow::ret : Flow::pointer_jump;
    found_.may_use_floats = !is_return;
  }

  void take_address(Address use, uint32_t address) {
    found_.use = use;
    found_.address = address;
  }

  void load_literal(uint32_t reg, bool is_after, uint32_t distance) {
    take_address(Address::literal, (pc() & ~3U) + (is_after ? distance : -distance));
    found_.reg = reg;
    literals_[reg] = found_.address;
  }

  void add_pc(uint32_t reg) {
    if (const auto literal = std::exchange(literals_[reg], std::nullopt)) {
      take_address(Address::relative, *literal);
    }
  }

  // An epilogue sets sp from r4 or from a frame pointer.
  void move(uint32_t to, uint32_t from) {
    if (to == kPc) return set_pc(from == kLr);
    found_.copies_lr = from == kLr && to != kLr;
    if (from == kSp) holds_sp_ |= 1 << to;
    if (from == kPc) take_address(Address::of_pc, pc());
    if (to == kSp && (from < 4 || from > kFp)) has_new_stack_ = true;
  }

  void store(uint32_t registers, uint32_t base) {
    const bool has_lr = bits(registers, kLr, 1) != 0;
    found_.pushes_lr = has_lr && base == kSp;
    found_.copies_lr = has_lr && base != kSp;
    found_.stores_sp = base != kSp && (registers & (holds_sp_ | 1 << kSp)) != 0;
  }

  void load(uint32_t registers, uint32_t base) {
    holds_sp_ &= ~registers;
    if (bits(registers, kSp, 1) != 0 && base != kPc && base != kSp && base != kFp) {
      has_new_stack_ = true;
    }
    found_.switches_stacks = has_new_stack_ && bits(registers, 4, 4) == 15;
    if (bits(registers, kPc, 1) != 0) set_pc(base == kSp);
  }

  // mov rN, pc; adds rN, #7; str; movs r0, #0; b; and then comes the landing.
  void thumb_setjmp(uint32_t reg) {
    if (reg > 7 || !code_.holds(found_.place, 12)) return;
    const uint32_t add = load16(at(found_.place + 2));
    if ((add != (0x3007 | reg << 8) && add != (0x1dc0 | reg << 3 | reg)) ||
        load16(at(found_.place + 6)) != 0x2000) {
      return;
    }
    take_address(Address::for_longjmp, found_.place + 10);
    found_.reg = reg;
  }

  void thumb16(uint32_t code) {
    const uint32_t low = bits(code, 0, 3), high = bits(code, 7, 1) << 3 | low;
    const uint32_t other = bits(code, 3, 4), byte = bits(code, 0, 8);
    if (code == 0xbf00 || code == 0x46c0 || code == 0) {
      found_.flow = Flow::padding;
    } else if ((code & 0xf800) == 0xe000) {
      branch(Field::thumb_branch11, Flow::jump);
    } else if ((code & 0xff00) == 0xde00) {
      found_.flow = Flow::trap;
    } else if ((code & 0xf000) == 0xd000 && code < 0xde00) {
      branch(Field::thumb_branch8, Flow::jump);
    } else if ((code & 0xf500) == 0xb100) {  // CBZ, CBNZ
      found_.flow = Flow::jump;
      found_.is_conditional = true;
      found_.address = pc() + (bits(code, 9, 1) << 6 | bits(code, 3, 5) << 1);
    } else if ((code & 0xff00) == 0xbf00 && (code & 15) != 0) {
      in_it_block_ = 15 >> std::countr_zero(code & 15);
    } else if ((code & 0xff00) == 0x4700) {
      exchange(other, bits(code, 7, 1) != 0);
      if (low != 0) found_.reg = Instruction::kNoRegister;  // BLXNS
    } else if ((code & 0xff00) == 0x4600) {
      move(high, other);
      if (other == kPc) thumb_setjmp(high);
    } else if ((code & 0xff00) == 0x4400) {
      if (high == kPc) found_.flow = Flow::table_jump;
      if (other == kPc) add_pc(high);
    } else if ((code & 0xf800) == 0x4800) {
      load_literal(bits(code, 8, 3), true, byte * 4);
    } else if ((code & 0xf800) == 0xa000) {
      take_address(Address::of_pc, (pc() & ~3U) + byte * 4);
    } else if ((code & 0xfe00) == 0xb400) {
      store(byte | bits(code, 8, 1) << kLr, kSp);
    } else if ((code & 0xfe00) == 0xbc00) {
      load(byte | bits(code, 8, 1) << kPc, kSp);
    } else if ((code & 0xf000) == 0x6000) {
      bits(code, 11, 1) != 0 ? load(1 << low, other & 7) : store(1 << low, other & 7);
    } else if ((code & 0xf000) == 0xc000) {
      bits(code, 11, 1) != 0 ? load(byte, bits(code, 8, 3)) : store(byte, bits(code, 8, 3));
    }
  }

  // ARMv8.1-M's loops are where BLX would be. LE goes back, and WLS skips the loop.
  void thumb_loop(uint32_t code) {
    if ((code & 0xff802000) != 0xf0000000) return;
    const uint32_t distance = bits(code, 1, 10) << 2 | bits(code, 11, 1) << 1;
    found_.flow = Flow::jump;
    found_.is_conditional = true;
    found_.address = pc() + (bits(code, 16, 4) == kPc ? -distance : distance);
  }

  void thumb_control(uint32_t code) {
    if ((code & 0x5001) == 0x4001) {
      thumb_loop(code);
    } else if ((code & 0x5000) != 0) {
      branch(Field::thumb_branch24, (code & 0x4000) != 0 ? Flow::call : Flow::jump);
      if ((code & 0x1000) == 0) found_.address &= ~3U;
    } else if (bits(code, 23, 3) != 7) {
      branch(Field::thumb_branch20, Flow::jump);
    } else if (code == 0xf3af8000) {
      found_.flow = Flow::padding;
    } else if ((code & 0xfff0f000) == 0xf7f0a000) {
      found_.flow = Flow::trap;
    } else if ((code & 0xffffff00) == 0xf3de8f00) {
      found_.flow = Flow::exception_return;
    } else {
      found_.switches_stacks = (code & 0xfff0ffff) == 0xf3808809;  // msr psp
    }
  }

  void thumb32(uint32_t code) {
    const uint32_t base = bits(code, 16, 4), reg = bits(code, 12, 4);
    const auto transfer = [&](uint32_t registers) {
      bits(code, 20, 1) != 0 ? load(registers, base) : store(registers, base);
    };
    if ((code & 0xf8008000) == 0xf0008000) {
      thumb_control(code);
    } else if ((code & 0xec000000) == 0xec000000 || (code & 0xff100000) == 0xf9000000) {
      found_.may_use_floats = true;
    } else if ((code & 0xfff0ffe0) == 0xe8d0f000) {  // TBB, TBH
      found_.flow = Flow::table_jump;
    } else if ((code & 0xffd0ffff) == 0xe810c000 || (code & 0xffd0ffff) == 0xe990c000) {  // RFE
      found_.flow = Flow::exception_return;
    } else if ((code & 0xfe400000) == 0xe8000000) {  // LDM, STM
      transfer(code & 0xffff);
    } else if ((code & 0xfe400000) == 0xe8400000 && (code & 0x01200000) != 0) {  // LDRD, STRD
      if (reg != kPc && bits(code, 8, 4) != kPc) transfer(1 << reg | 1 << bits(code, 8, 4));
    } else if ((code & 0xff600000) == 0xf8400000) {  // LDR, STR
      transfer(1 << reg);
      if (base == kPc) load_literal(reg, bits(code, 23, 1) != 0, bits(code, 0, 12));
      const bool indexes = (code & 0x00900ff0) == 0x00100020;
      if (reg == kPc && indexes && !code_.holds(found_.place, 8)) found_.flow = Flow::table_jump;
    } else if ((code & 0xfffff0f0) == 0xea4f0000) {
      move(bits(code, 8, 4), code & 15);
    } else if ((code & 0xfbff8000) == 0xf20f0000 || (code & 0xfbff8000) == 0xf2af0000) {  // ADR
      const uint32_t distance = bits(code, 26, 1) << 11 | bits(code, 12, 3) << 8 | bits(code, 0, 8);
      take_address(Address::of_pc, (pc() & ~3U) + (bits(code, 23, 1) == 0 ? distance : -distance));
    }
  }

  void arm_arithmetic(uint32_t code) {
    const uint32_t reg = bits(code, 12, 4);
    if (reg == kPc && bits(code, 20, 1) != 0) {
      found_.flow = Flow::exception_return;
    } else if ((code & 0x0fff0ff0) == 0x01a00000) {
      move(reg, code & 15);
      if (reg == kLr && (code & 15) == kPc) found_.use = Address::none;  // a call follows
    } else if (reg == kPc) {
      found_.flow = bits(code, 16, 4) == kPc ? Flow::table_jump : Flow::pointer_jump;
    } else if ((code & 0x0fff0ff0) == 0x008f0000) {
      add_pc(code & 15);
    } else if ((code & 0x0fff0000) == 0x028f0000 || (code & 0x0fff0000) == 0x024f0000) {  // ADR
      const uint32_t distance = std::rotr(bits(code, 0, 8), 2 * static_cast<int>(bits(code, 8, 4)));
      take_address(Address::of_pc, pc() + (bits(code, 23, 1) != 0 ? distance : -distance));
      // add rN, pc, #8; str; mov r0, #0; add pc, pc, #0; and then comes the landing.
      if (found_.address == found_.place + 16 && code_.holds(found_.place, 16) &&
          load32(at(found_.place + 12)) == 0xe28ff000) {
        found_.use = Address::for_longjmp;
        found_.reg = reg;
      }
    }
  }

  void arm(uint32_t code) {
    const uint32_t condition = bits(code, 28, 4), base = bits(code, 16, 4), reg = bits(code, 12, 4);
    const auto transfer = [&](uint32_t registers) {
      bits(code, 20, 1) != 0 ? load(registers, base) : store(registers, base);
    };
    found_.is_conditional = condition < 14;
    if (code == 0xe320f000 || code == 0xe1a00000 || code == 0) {
      found_.flow = Flow::padding;
    } else if ((code & 0x0e000000) == 0x0a000000) {
      branch(Field::arm_branch,
             condition == 15 || bits(code, 24, 1) != 0 ? Flow::call : Flow::jump);
    } else if ((bits(code, 26, 2) == 3 && bits(code, 24, 4) != 15) ||
               (code & 0xfe000000) == 0xf2000000 || (code & 0xff100000) == 0xf4000000) {
      found_.may_use_floats = true;
    } else if (condition == 15) {
      if ((code & 0xfe50ffff) == 0xf8100a00) found_.flow = Flow::exception_return;  // RFE
    } else if ((code & 0xfff000f0) == 0xe7f000f0) {
      found_.flow = Flow::trap;
    } else if ((code & 0x0fffffd0) == 0x012fff10) {
      exchange(code & 15, bits(code, 5, 1) != 0);
    } else if ((code & 0x0e000000) == 0x08000000) {  // LDM, STM
      transfer(code & 0xffff);
      if (found_.flow != Flow::next && base == kFp) set_pc(true);
      if (found_.flow != Flow::next && bits(code, 22, 1) != 0) found_.flow = Flow::exception_return;
    } else if ((code & 0x0c400000) == 0x04000000 && (code & 0x02000010) != 0x02000010) {
      transfer(1 << reg);
      if (base == kPc && bits(code, 25, 1) != 0 && reg == kPc) found_.flow = Flow::table_jump;
      if ((code & 0x037f0000) == 0x011f0000)
        load_literal(reg, bits(code, 23, 1) != 0, code & 0xfff);
    } else if (bits(code, 26, 2) == 0 && (code & 0x02000090) != 0x90 &&
               (code & 0x01800000) != 0x01000000) {
      arm_arithmetic(code);
    }
    // ARMv4 has no BLX, and sets lr before it jumps.
    const bool has_set_lr = std::exchange(last_, code) << 4 == 0x1a0e00f0;
    if (has_set_lr && found_.flow == Flow::pointer_jump) found_.flow = Flow::pointer_call;
  }

  ByteView code_;
  bool thumb_;
  Instruction found_;
  uint32_t last_ = 0;
  uint32_t in_it_block_ = 0;  // a bit for each instruction that is left of it
  uint32_t holds_sp_ = 0;     // a bit for each register
  bool has_new_stack_ = false;
  std::array<std::optional<uint32_t>, 16> literals_;  // what each register was loaded from
};

}  // namespace

std::vector<Instruction> decode_code(ByteView code, const States& states) {
  std::vector<Instruction> all;
  for (auto state = states.begin(); state != states.end(); ++state) {
    if (state->second == 'd') continue;
    const auto next = std::next(state);
    const size_t end =
        std::min<size_t>(next == states.end() ? UINT32_MAX : next->first, code.size());
    const bool thumb = state->second == 't';
    Decoder decoder(code.slice(0, end), thumb);
    for (uint32_t at = state->first; size_t{at} + (thumb ? 2 : 4) <= end;) {
      at = all.emplace_back(decoder.decode(at)).end();
    }
  }
  return all;
}

}  // namespace piggy::link::arm
