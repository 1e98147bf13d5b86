#include "link/arm/branch.h"

#include "link/arm/abi/instructions.h"

namespace piggy::link::arm {
namespace {

constexpr uint32_t kArmBl = 0xeb000000;
constexpr uint32_t kArmBlx = 0xfa000000;
// In the second half of a Thumb branch.
constexpr uint32_t kThumbLinks = 1 << 14;
constexpr uint32_t kThumbStays = 1 << 12;

}  // namespace

Branch::Branch(const Relocation& relocation, const uint8_t* instruction, uint32_t address,
               const Core& core)
    : type_(relocation_type(relocation.type)),
      core_(core),
      address_(address),
      displacement_(relocation.addend + pc_bias(from_thumb())),
      to_thumb_(from_thumb()) {
  if (type_.field == Field::arm_branch) {
    const uint32_t code = load32(instruction);
    to_thumb_ = (code & 0xfe000000) == kArmBlx;
    is_call_ = to_thumb_ || (code & 0xff000000) == kArmBl;
  } else if (type_.field == Field::thumb_branch24) {
    const uint32_t code = load_thumb32(instruction);
    is_call_ = (code & kThumbLinks) != 0;
    to_thumb_ = (code & kThumbStays) != 0;
  }
  is_written_to_thumb_ = to_thumb_;
}

bool Branch::choose_state(const Target& target) {
  const bool is_function = target.is_function();
  const bool is_odd = (target.value() & 1) != 0;
  // On a Cortex-M, only an object can show that code is not Thumb.
  if (from_thumb() && !core_.has_arm_state)
    return is_odd || !is_function || target.section == kNone;
  if (target.status == Target::Status::undefined) return from_thumb() && !changes_state_itself();
  if (is_function || is_odd) return is_odd;
  if (target.is_bare_address) return from_thumb() && (type_.size == 2 || destination_ % 4 != 0);
  is_to_label_ = true;
  return is_written_to_thumb_;
}

void Branch::aim_at(const Target& target) {
  destination_ = (target.address + displacement_) & ~1U;
  to_thumb_ = choose_state(target);
  // GNU ld sends the shorter branches to address 0, and fails if they do not reach it.
  const bool is_long = type_.field == Field::arm_branch || type_.field == Field::thumb_branch24;
  vanishes_ =
      target.status == Target::Status::undefined && target.weak && (is_long || !is_direct());
}

bool Branch::veneer_ends_in_thumb(Content content) const {
  if (!is_to_label_) return to_thumb_;
  return content == Content::thumb || (to_thumb_ && destination_ % 4 != 0);
}

void Branch::aim_at_veneer(uint32_t address) {
  destination_ = address;
  to_thumb_ = from_thumb();
}

int32_t Branch::reach() const {
  const bool is_old_pair = type_.field == Field::thumb_branch24 && !core_.has_long_bl;
  return is_old_pair ? 1 << 22 : reach_of(type_.field);
}

int32_t Branch::offset_to(uint32_t address, bool thumb) const {
  const uint32_t pc = address_ + pc_bias(from_thumb());
  return static_cast<int32_t>(address - (from_thumb() && !thumb ? pc & ~3U : pc));
}

bool Branch::reaches(uint32_t address) const {
  const int32_t offset = offset_to(address, from_thumb());
  return offset >= -reach() && offset < reach();
}

bool Branch::is_direct() const {
  const int32_t offset = offset_to(destination_, to_thumb_);
  const bool has_state = to_thumb_ == from_thumb() || changes_state_itself() || is_to_label_;
  return has_state && offset >= -reach() && offset < reach();
}

void Branch::write(uint8_t* place) const {
  const int32_t offset = offset_to(destination_, to_thumb_);
  if (is_call_ && from_thumb()) {
    store_thumb32(place, (load_thumb32(place) & ~kThumbStays) | (to_thumb_ ? kThumbStays : 0));
  } else if (is_call_) {
    store32(place, to_thumb_ ? kArmBlx | bits(offset, 1, 1) << 24 : kArmBl);
  }
  write_field(type_, place, offset);
}

void Branch::write_nothing(uint8_t* place) const {
  constexpr uint32_t kAlways = 0xe0000000, kCondition = 0xf0000000;
  constexpr uint32_t kArmNop = 0x0320f000, kArmMoveR0 = 0x01a00000;
  constexpr uint32_t kThumbWideNop = 0xf3af8000, kThumbSkipNop = 0xe000bf00, kThumbMoveR8 = 0x46c0;
  if (!from_thumb()) {
    const uint32_t condition = is_call_ ? kAlways : load32(place) & kCondition;
    store32(place, condition | (core_.has_arm_nop ? kArmNop : kArmMoveR0));
  } else if (type_.size == 4) {
    store_thumb32(place, core_.has_thumb2 ? kThumbWideNop : kThumbSkipNop);
  } else {
    store16(place, kThumbMoveR8);
  }
}

}  // namespace piggy::link::arm
