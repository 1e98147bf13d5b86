// The kernel's own stub does not record its configuration, but each choice that matters to a board
// leaves a few instructions near its entry, and those have hardly changed since Linux 2.6. The
// kernel's address is always worked out in r4, and the end of the zImage is in r6.
#include <algorithm>
#include <bit>

#include "base/limits.h"
#include "image/zimage/zimage_reader.h"

namespace piggy::image {
namespace {

// The instructions of interest, in either state.
struct Instruction {
  enum Meaning {
    other,
    round_to_128_mib,  // and rX, rX, #0xf8000000
    add_to_r4,         // add r4, rX, #value
    set_r4,            // ldr r4, =value
    uses_r4,           // mov r0, pc, to compare it with r4; or the call that turns the cache on
    load_after_end,    // ldr lr, [r6]
    start_of_ram,      // sub r0, r4, #value, where ATAGs are looked for
  };
  Meaning meaning = other;
  uint32_t value = 0;
  size_t size = 4;
};

uint32_t word_or_zero(ByteView code, uint64_t offset) {
  return code.holds(offset, 4) ? code.read<Le32>(offset).value() : 0;
}

uint32_t arm_constant(uint32_t word) {
  return std::rotr(word & 0xff, static_cast<int>(word >> 8 & 0xf) * 2);
}

Instruction decode_arm(ByteView code, size_t at) {
  const uint32_t word = word_or_zero(code, at);
  if ((word & 0xfff00fff) == 0xe200033e) return {Instruction::round_to_128_mib};
  if ((word & 0xfffbf000) == 0xe2804000) return {Instruction::add_to_r4, arm_constant(word)};
  if (word >> 12 == 0xe3a04) return {Instruction::set_r4, arm_constant(word)};
  if (word >> 12 == 0xe59f4) {
    return {Instruction::set_r4, word_or_zero(code, at + 8 + (word & 0xfff))};
  }
  // Up to 2.6.35, "adr r0, table; ldm r0, {r1, r2, r3, r4, ...}".
  if (word >> 12 == 0xe28f0 && (word_or_zero(code, at + 4) & 0xffff001f) == 0xe890001e) {
    return {Instruction::set_r4, word_or_zero(code, at + 8 + arm_constant(word) + 12), 8};
  }
  if (word == 0xe1a0000f || word >> 24 == 0xeb) return {Instruction::uses_r4};
  if ((word & 0xffff0000) == 0xe0500000) return {Instruction::uses_r4};  // what follows that ldm
  if (word == 0xe596e000) return {Instruction::load_after_end};
  if (word >> 12 == 0xe2440) return {Instruction::start_of_ram, arm_constant(word)};
  return {};
}

Instruction decode_thumb(ByteView code, size_t at) {
  const uint32_t word = std::rotr(word_or_zero(code, at), 16);
  const uint32_t first = word >> 16;
  const size_t literals = (at + 4) & ~size_t{3};
  if (first >> 8 == 0x4c) {
    return {Instruction::set_r4, word_or_zero(code, literals + 4 * size_t{first & 0xff}), 2};
  }
  if (first < 0xe800) return {first == 0x4678 ? Instruction::uses_r4 : Instruction::other, 0, 2};

  // Offsets and addresses are always of the form that rotates a byte with its top bit set.
  const auto rotation = static_cast<int>((word >> 22 & 16) | (word >> 11 & 14) | (word >> 7 & 1));
  const uint32_t constant = std::rotr((word & 0x7f) | 0x80, rotation);
  if ((word & 0xfff0f0ff) == 0xf0004078) return {Instruction::round_to_128_mib};
  if ((word & 0xfbfb8f00) == 0xf1000400) return {Instruction::add_to_r4, constant};
  if ((word & 0xfbff8f00) == 0xf04f0400) return {Instruction::set_r4, constant};
  if (word >> 12 == 0xf8df4) {
    return {Instruction::set_r4, word_or_zero(code, literals + (word & 0xfff))};
  }
  if ((word & 0xf800d000) == 0xf000d000) return {Instruction::uses_r4};
  if (word == 0xf8d6e000) return {Instruction::load_after_end};
  if ((word & 0xfbff8f00) == 0xf1a40000) return {Instruction::start_of_ram, constant};
  return {};
}

// Where the branch before the magic number leads, which is past any EFI header.
size_t entry_of(ByteView zimage, bool is_thumb) {
  const uint32_t branch = word_or_zero(zimage, 0x20);
  if (is_thumb) return 0x24 + ((branch & 0x3ff) << 12 | (branch >> 16 & 0x7ff) << 1);
  return 0x28 + 4 * size_t{branch & 0xffffff};
}

}  // namespace

void read_stock_stub(ByteView zimage, ZImageFacts& facts) {
  if (facts.is_big_endian) return;
  const bool is_thumb = (word_or_zero(zimage, 0x20) & 0xd000f800) == 0x9000f000;
  const size_t entry = entry_of(zimage, is_thumb);
  const size_t end = std::min<size_t>(entry + kKiB, zimage.size());
  Instruction last;
  for (size_t at = entry; at < end; at += last.size) {
    const Instruction next = is_thumb ? decode_thumb(zimage, at) : decode_arm(zimage, at);
    const bool is_open = !facts.finds_own_address.has_value();
    if (is_open && next.meaning == Instruction::round_to_128_mib) {
      facts.finds_own_address = true;
    } else if (is_open && last.meaning == Instruction::set_r4 &&
               next.meaning == Instruction::uses_r4 && last.value != 0 &&
               last.value % (4 * kKiB) == 0) {
      facts.finds_own_address = false;
      facts.kernel_address = last.value;
    } else if (next.meaning == Instruction::add_to_r4 && facts.finds_own_address == true) {
      facts.text_offset = facts.text_offset.value_or(next.value);
    } else if (next.meaning == Instruction::load_after_end) {
      facts.reads_appended_dtb = true;
    } else if (next.meaning == Instruction::start_of_ram && facts.reads_appended_dtb) {
      facts.folds_atags = true;
      facts.text_offset = facts.text_offset.value_or(next.value);
    }
    last = next;
  }
}

}  // namespace piggy::image
