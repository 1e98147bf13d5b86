#include "link/arm/abi/veneer_code.h"

#include "link/arm/abi/instructions.h"
#include "link/arm/abi/relocations.h"

namespace piggy::link::arm {
namespace {

class Assembler {
 public:
  explicit Assembler(uint32_t address) : address_(address) {}

  uint32_t here() const { return address_ + code_.bytes.size(); }

  void arm(uint32_t instruction) { put('a', Le32(instruction)); }
  void thumb(uint16_t instruction) { put('t', Le16(instruction)); }
  void thumb32(uint32_t instruction) { put('t', Le32(std::rotl(instruction, 16))); }
  void word(uint32_t value) { put('d', Le32(value)); }
  // B.W or BL. Returns false if it does not reach.
  bool thumb_branch(uint32_t instruction, uint32_t destination) {
    constexpr RelocationType kType{.field = Field::thumb_branch24, .size = 4};
    thumb32(instruction);
    return write_field(kType, &code_.bytes[code_.bytes.size() - 4], destination - here());
  }
  void align() {
    if (code_.bytes.size() % 4 != 0) thumb(0x46c0);  // mov r8, r8
  }

  VeneerCode finish() && {
    align();
    return std::move(code_);
  }

 private:
  template <class Unit>
  void put(char kind, Unit unit) {
    if (code_.mappings.empty() || code_.mappings.back().kind != kind) {
      code_.mappings.push_back({static_cast<uint32_t>(code_.bytes.size()), kind});
    }
    append(code_.bytes, bytes_of(unit));
  }

  uint32_t address_;
  VeneerCode code_;
};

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

constexpr uint16_t kPushArguments = 0xb40f;  // push {r0-r3}
constexpr uint32_t kThumbBl = 0xf000d000;
constexpr uint32_t kThumbB = 0xf0009000;
constexpr uint32_t kWiperSize = 16;

// It is reached through pointers and range veneers, so with BTI a landing pad comes first.
uint32_t size_of_entry(Cortex cortex) { return cortex == Cortex::bti ? 20 : 16; }

bool enter_manager(Assembler& out, Cortex cortex, uint32_t enter, uint32_t overlay,
                   uint32_t function) {
  const bool is_thumb1 = cortex == Cortex::v6m;
  if (cortex == Cortex::bti) out.thumb32(0xf3af800f);  // bti
  out.thumb(kPushArguments);
  out.thumb(is_thumb1 ? 0x46f4 : 0xa001);  // mov r12, lr; or adr r0, the words
  const bool reaches = out.thumb_branch(is_thumb1 ? kThumbBl : kThumbB, enter);
  out.word(overlay);
  out.word(function);
  return reaches;
}

// Calls what follows it.
bool call_and_wipe(Assembler& out, uint32_t wipe, uint32_t overlay) {
  out.thumb_branch(kThumbBl, out.here() + kWiperSize);
  out.thumb(kPushArguments);
  out.thumb(0x4801);  // ldr r0, the word
  const bool reaches = out.thumb_branch(kThumbBl, wipe);
  out.word(overlay);
  return reaches;
}

}  // namespace

uint32_t size_of_managed_call(Cortex cortex, bool wipes) {
  return size_of_entry(cortex) + (wipes ? kWiperSize + size_of_entry(cortex) : 0);
}

// A call that wipes has three pieces: an entry for resident code that leads to the second, which
// calls the true entry and then has the overlay wiped.
std::optional<VeneerCode> assemble_managed_call(const ManagedCall& call, Cortex cortex,
                                                uint32_t address) {
  Assembler out(address);
  bool reaches = true;
  if (call.wipe) {
    reaches &= enter_manager(out, cortex, call.enter, call.resident,
                             (address + size_of_entry(cortex)) | 1);
    reaches &= call_and_wipe(out, *call.wipe, call.overlay);
  }
  reaches &= enter_manager(out, cortex, call.enter, call.overlay, call.function);
  return reaches ? std::optional(std::move(out).finish()) : std::nullopt;
}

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
