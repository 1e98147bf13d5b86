#include "link/arm/abi/veneer_code.h"

#include "link/arm/abi/assembler.h"

namespace piggy::link::arm {
namespace {

constexpr uint32_t kArmBxIp = 0xe12fff1c;
constexpr uint16_t kThumbBxIp = 0x4760;
constexpr uint16_t kThumbAddIpPc = 0x44fc;

// `target` has its Thumb bit.
void from_arm(Assembler& out, const VeneerShape& shape, const Core& core, uint32_t target) {
  const uint32_t start = out.here();
  if (shape.near) {
    out.arm(0xea000000 | bits(target - (start + 8), 2, 24));  // b target
  } else if (shape.position_independent && shape.to_thumb) {
    out.arm(0xe59fc004);  // ldr ip, [pc, #4]
    out.arm(0xe08fc00c);  // add ip, pc, ip
    out.arm(kArmBxIp);
    out.word(target - (start + 12));
  } else if (shape.position_independent) {
    out.arm(0xe59fc000);  // ldr ip, [pc]
    out.arm(0xe08ff00c);  // add pc, pc, ip
    out.word(target - (start + 12));
  } else if (shape.to_thumb && !core.loads_change_state) {
    out.arm(0xe59fc000);  // ldr ip, [pc]
    out.arm(kArmBxIp);
    out.word(target);
  } else {
    out.arm(0xe51ff004);  // ldr pc, [pc, #-4]
    out.word(target);
  }
}

void with_movw(Assembler& out, const VeneerShape& shape, uint32_t target) {
  if (shape.position_independent) target -= out.here() + 12;
  out.thumb32(0xf2400c00 | thumb_immediate16(target & 0xffff));  // movw ip, #low
  out.thumb32(0xf2c00c00 | thumb_immediate16(target >> 16));     // movt ip, #high
  if (shape.position_independent) out.thumb(kThumbAddIpPc);
  out.thumb(kThumbBxIp);
}

// ARMv6-M can load only the low registers, and none of them is free.
void through_r0(Assembler& out, const VeneerShape& shape, uint32_t target) {
  if (shape.position_independent) target -= out.here() + (shape.execute_only ? 24 : 12);
  out.thumb(0xb401);  // push {r0}
  if (shape.execute_only) {
    out.thumb(0x2000 | bits(target, 24, 8));  // movs r0, #byte
    for (const int low : {16, 8, 0}) {
      out.thumb(0x0200);                         // lsls r0, r0, #8
      out.thumb(0x3000 | bits(target, low, 8));  // adds r0, #byte
    }
  } else {
    out.thumb(0x4802);  // ldr r0, [pc, #8]
  }
  out.thumb(0x4684);  // mov ip, r0
  out.thumb(0xbc01);  // pop {r0}
  if (shape.position_independent) out.thumb(kThumbAddIpPc);
  out.thumb(kThumbBxIp);
  out.align();
  if (!shape.execute_only) out.word(target);
}

}  // namespace

VeneerCode assemble_veneer(const VeneerShape& shape, const Core& core, uint32_t address,
                           uint32_t destination) {
  const uint32_t target = destination | (shape.to_thumb ? 1 : 0);
  Assembler out(address);
  if (!shape.from_thumb) {
    from_arm(out, shape, core, target);
  } else if (core.has_thumb2 && !shape.position_independent && !shape.execute_only) {
    out.thumb32(0xf8dff000);  // ldr.w pc, [pc]
    out.word(target);
  } else if (core.has_movw && !shape.near) {
    with_movw(out, shape, target);
  } else if (!core.has_arm_state) {
    through_r0(out, shape, target);
  } else {
    out.thumb(0x4778);  // bx pc
    out.align();
    from_arm(out, shape, core, target);
  }
  return std::move(out).finish();
}

}  // namespace piggy::link::arm
