// What armz knows of instructions: how one is cut into fields, and which ones hold an address.
#pragma once

#include "decode/armz/format.h"

namespace piggy::decode::armz {

// An instruction is an op, a middle field and a low field. The first two make its key.
constexpr uint32_t op_of(Mode mode, uint32_t unit) {
  return unit >> (8 * shape_of(mode).unit - shape_of(mode).op_bits);
}
constexpr unsigned middle_shift(Mode mode) { return mode == Mode::arm ? 12 : 0; }
constexpr unsigned low_shift(Mode mode) { return mode == Mode::arm64 ? 10 : 0; }

constexpr uint32_t unit_of_op(Mode mode, uint32_t op) {
  return op << (8 * shape_of(mode).unit - shape_of(mode).op_bits);
}

constexpr uint32_t unit_of_key(Mode mode, uint32_t key) {
  const unsigned bits = shape_of(mode).middle_bits;
  return unit_of_op(mode, key >> bits) | (key & ((1U << bits) - 1)) << middle_shift(mode);
}

// A unit as a head's entry holds it: above 12 bits that are its low field, or free.
constexpr uint32_t turned(Mode mode, uint32_t unit) {
  return mode == Mode::arm ? unit : mode == Mode::arm64 ? unit >> 10 | unit << 22 : unit << 12;
}
constexpr uint32_t unturned(Mode mode, uint32_t entry) {
  return mode == Mode::arm ? entry : mode == Mode::arm64 ? entry << 10 | entry >> 22 : entry >> 12;
}

// A copy keeps the target of a call or a page. A jump's target is coded each time.
enum class Link : uint8_t { none, call, page, jump };

// The field that holds the distance to a target, in words or in 4 KiB pages.
struct Pointer {
  Link link = Link::none;
  uint8_t shift = 0;
  uint8_t bits = 0;

  // What the displacement of the instruction at this word counts from.
  constexpr uint32_t origin(size_t index) const { return link == Link::page ? index >> 10 : index; }

  constexpr int32_t displacement(uint32_t word) const {
    const uint32_t field = link == Link::page ? (word >> 5 << 2) | (word >> 29 & 3) : word >> shift;
    return static_cast<int32_t>(field << (32 - bits)) >> (32 - bits);
  }

  constexpr uint32_t target(uint32_t word, size_t index) const {
    return origin(index) + displacement(word);
  }

  constexpr uint32_t with_displacement(uint32_t word, uint32_t value) const {
    const uint32_t mask = (1U << bits) - 1;
    value &= mask;
    if (link == Link::page) return (word & 0x9f00001f) | value >> 2 << 5 | (value & 3) << 29;
    return (word & ~(mask << shift)) | value << shift;
  }
};

constexpr Pointer pointer_in(Mode mode, uint32_t word) {
  const uint32_t top = word >> 24;
  if (mode == Mode::arm) {
    if (top == 0xeb) return {Link::call, 0, 24};
    if ((top & 0xf) == 0xa) return {Link::jump, 0, 24};
  } else if (mode == Mode::arm64) {
    if (top >> 2 == 0x25) return {Link::call, 0, 26};
    if (top >> 2 == 0x05) return {Link::jump, 0, 26};
    if (top == 0x54 || (top & 0x7e) == 0x34) return {Link::jump, 5, 19};
    if ((top & 0x7e) == 0x36) return {Link::jump, 5, 14};
    if ((top & 0x9f) == 0x90) return {Link::page, 5, 21};
  }
  return {};
}

constexpr bool has_target(Mode mode, uint32_t key) {
  return mode >= Mode::arm && pointer_in(mode, unit_of_key(mode, key)).link != Link::none;
}

// The word without its displacement, if it has one.
constexpr uint32_t bare(Mode mode, uint32_t word) {
  return pointer_in(mode, word).with_displacement(word, 0);
}

}  // namespace piggy::decode::armz
