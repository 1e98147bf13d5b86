#include "link/arm/abi/managed_code.h"

#include "link/arm/abi/assembler.h"

namespace piggy::link::arm {
namespace {

constexpr uint32_t kThumbBl = 0xf000d000;
constexpr uint32_t kThumbB = 0xf0009000;
constexpr uint16_t kThumbNop = 0x46c0;

}  // namespace

std::optional<VeneerCode> assemble_managed(const ManagedCode& piece, Cortex cortex, uint32_t at) {
  Assembler out(at);
  // Pointers and range veneers lead to all but a return point.
  if (cortex == Cortex::bti && piece.kind != Managed::return_point) out.thumb32(0xf3af800f);
  uint32_t branch = kThumbBl;
  switch (piece.kind) {
    case Managed::entry:
      out.thumb(0xb40f);                                   // push {r0-r3}
      out.thumb(cortex == Cortex::v6m ? 0x46f4 : 0xa001);  // mov r12, lr; or adr r0, the words
      if (cortex != Cortex::v6m) branch = kThumbB;
      break;
    case Managed::return_point: break;
    case Managed::call: out.thumb_branch(kThumbBl, out.here()); break;
    case Managed::pointer_call:
      out.thumb(kThumbNop);
      out.thumb(0x4780 | piece.reg << 3);  // blx reg
      break;
    case Managed::address:
      // ldr reg, the word
      piece.reg < 8 ? out.thumb(0x4800 | piece.reg << 8)
                    : out.thumb32(0xf8df0004 | piece.reg << 12);
      out.thumb(0x4770);  // bx lr
      out.align();
      out.word(piece.address);
      return std::move(out).finish();
  }
  if (!out.thumb_branch(branch, piece.manager)) return std::nullopt;
  out.word(piece.overlay);
  out.word(piece.address);
  return std::move(out).finish();
}

bool can_divert(const Instruction& instruction, uint32_t section_size) {
  constexpr uint32_t kIp = 12;
  if (instruction.flow == Instruction::Flow::call) return true;
  if (instruction.reg >= kIp) return false;
  const bool needs_island = instruction.thumb && instruction.is_call();
  return !needs_island || align_up(section_size, 2) - instruction.place - 2 <=
                              static_cast<uint32_t>(reach_of(Field::thumb_branch11));
}

Diversion divert(const Instruction& instruction, Cortex cortex, Bytes& section) {
  const int32_t addend = -pc_bias(instruction.thumb);
  uint32_t place = instruction.place;
  if (!instruction.thumb) {
    const uint32_t condition = instruction.is_conditional ? section[place + 3] >> 4 : 14;
    store32(&section[place], condition << 28 | 0x0b000000);  // bl
    return {place, instruction.is_conditional ? kArmJump : kArmCall, addend};
  }
  bool links = true;
  if (instruction.flow == Instruction::Flow::pointer_call) {
    place = align_up(section.size(), 2);
    section.resize(place + kIslandSize);
    store16(&section[instruction.place], 0xe000 | bits(place + addend - instruction.place, 1, 11));
    links = cortex == Cortex::v6m;  // which has no B.W
  }
  store_thumb32(&section[place], links ? kThumbBl : kThumbB);
  return {place, links ? kThumbCall : kThumbJump24, addend};
}

}  // namespace piggy::link::arm
