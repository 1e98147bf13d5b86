#include "image/zimage/prefix.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/limits.h"

namespace piggy::image {
namespace {

constexpr size_t kLargestPrefix = 64 * kKiB;

bool zimage_starts_at(ByteView input, size_t offset) {
  constexpr uint32_t kMagic = 0x016f2818;
  constexpr size_t kHeaderSize = 0x30;
  if (!input.holds(offset, kHeaderSize)) return false;
  const uint32_t magic = input.read<Le32>(offset + 0x24);
  return magic == kMagic || magic == swap_bytes(kMagic);
}

unsigned destination_of(uint32_t instruction) { return instruction >> 12 & 15; }

// An unconditional instruction after which the next one runs.
bool goes_straight_on(uint32_t instruction) {
  constexpr unsigned kPc = 15;
  const bool is_barrier = instruction >> 8 == 0xf57ff0;
  const bool is_hint_or_msr = (instruction & 0xffb0f000) == 0xe320f000 ||  // of a constant
                              (instruction & 0xffb0fff0) == 0xe120f000;    // of a register
  const bool is_coprocessor = instruction >> 24 == 0xee;
  const bool computes_or_transfers = instruction >> 27 == 0b11100;
  return is_barrier || is_hint_or_msr || is_coprocessor ||
         (computes_or_transfers && destination_of(instruction) != kPc);
}

std::optional<uint32_t> r1_after(uint32_t instruction, std::optional<uint32_t> before) {
  if (destination_of(instruction) != 1) return before;
  const uint32_t constant =
      std::rotr(instruction & 0xff, static_cast<int>(instruction >> 8 & 0xf) * 2);
  constexpr uint32_t kMov = 0xe3a0, kOrrR1 = 0xe381, kAddR1 = 0xe281, kMovw = 0xe30;
  if (instruction >> 16 == kMov) return constant;
  if (instruction >> 20 == kMovw) return (instruction >> 4 & 0xf000) | (instruction & 0xfff);
  if (instruction >> 16 == kOrrR1 && before) return *before | constant;
  if (instruction >> 16 == kAddR1 && before) return *before + constant;
  return std::nullopt;
}

// Old loaders jump over a zImage's first eight words, so most of them are one no-op.
bool starts_with_no_ops(ByteView input) {
  constexpr size_t kLookedAt = 16;
  constexpr size_t kRun = 4;
  const auto words = input.table<Le32>(0, std::min(input.size() / 4, kLookedAt), "the code");
  return std::ranges::any_of(std::array{0xe1a00000U, 0xe320f000U}, [&](uint32_t no_op) {
    return std::search_n(words.begin(), words.end(), kRun, no_op) != words.end();
  });
}

}  // namespace

std::optional<PrefixFacts> code_before_zimage(ByteView input) {
  PrefixFacts facts{.falls_through = true};
  while (facts.size < kLargestPrefix && input.holds(facts.size, 4)) {
    const uint32_t instruction = input.read<Le32>(facts.size);
    if (!goes_straight_on(instruction)) break;
    facts.machine = r1_after(instruction, facts.machine);
    facts.size += 4;
    if (zimage_starts_at(input, facts.size)) return facts;
  }
  return std::nullopt;
}

std::optional<PrefixFacts> prefix_of_zimage(ByteView input) {
  if (const std::optional<PrefixFacts> code = code_before_zimage(input)) return code;
  for (size_t size = 4; size <= std::min(input.size(), kLargestPrefix); size += 4) {
    if (zimage_starts_at(input, size)) return PrefixFacts{size};
  }
  return std::nullopt;
}

bool may_unpack_itself(ByteView input) {
  return starts_with_no_ops(input) || prefix_of_zimage(input).has_value();
}

}  // namespace piggy::image
