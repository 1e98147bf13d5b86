// What an LZMA decoder remembers. Every decision in the stream is coded against a probability that
// adapts as it is used, and nearly all of the decoder's memory is the tables of those. They are 16
// bits wide so that the largest model, 28 KiB, stays in a 32 KiB L1 cache.
//
// The assembly reads this file too, for the offsets.
#pragma once

#define LZMA_AT_STATE 0x10
#define LZMA_AT_RECENT 0x14
#define LZMA_AT_IN_END 0x24
#define LZMA_AT_ORIGIN 0x28
#define LZMA_AT_POSITION_MASK 0x2c
#define LZMA_AT_LITERAL_MASK 0x30
#define LZMA_AT_LITERAL_STRIDE 0x34
#define LZMA_AT_PAUSE 0x38
#define LZMA_AT_OUT_END 0x3c
#define LZMA_AT_IS_REPEAT 0x40
#define LZMA_AT_IS_OLDER 0x58
#define LZMA_AT_IS_MATCH 0xa0
#define LZMA_AT_IS_LONG 0xc0
#define LZMA_AT_MATCH_LENGTH 0x4a0
#define LZMA_AT_REPEAT_LENGTH 0x8b0
#define LZMA_AT_SLOT 0xcc0
#define LZMA_AT_ALIGNMENT 0xec0
#define LZMA_AT_NEAR 0xee0
#define LZMA_AT_LITERAL 0x1160

#define LZMA_LENGTH_LOW 0x10
#define LZMA_LENGTH_MIDDLE 0x110
#define LZMA_LENGTH_HIGH 0x210

#define LZMA_STOP_PAUSED 0
#define LZMA_STOP_END_MARKER 1
#define LZMA_STOP_STARVED 2
#define LZMA_STOP_BAD_DISTANCE 3
#define LZMA_STOP_OVERFLOW 4

#ifndef __ASSEMBLER__

#include <stddef.h>
#include <stdint.h>

namespace piggy::decode::lzma {

// The chance of a 0, in 2048ths.
using Probability = uint16_t;

// A state sums up the last few symbols. In the first seven, the last was a literal.
constexpr uint32_t kStates = 12;
constexpr uint32_t kLiteralStates = 7;
constexpr uint32_t kMaxContextBits = 4;  // for pb, and for lc + lp
constexpr uint32_t kLiteralTableSize = 0x300;

// Why a run of symbols ended.
enum class Stop : uint32_t {
  paused = LZMA_STOP_PAUSED,
  end_marker = LZMA_STOP_END_MARKER,
  starved = LZMA_STOP_STARVED,
  bad_distance = LZMA_STOP_BAD_DISTANCE,
  overflow = LZMA_STOP_OVERFLOW,  // a match would pass out_end
};

// An array that codes a number is a binary tree: the root is at 1, and n leads to 2n and 2n + 1.
struct LengthTables {
  Probability is_longer[8];  // two are used
  Probability low[16][8];
  Probability middle[16][8];
  Probability high[256];
};

struct Tables {
  Probability is_repeat[kStates];
  Probability is_older[3][kStates];  // than the first, second and third recent distance
  struct {
    Probability is_match[16];
    Probability is_long[16];
  } by_position[16];
  LengthTables match_length;
  LengthTables repeat_length;
  Probability slot[4][64];
  Probability alignment[16];
  Probability near[10][32];
  Probability literal[kLiteralTableSize << kMaxContextBits];
};

struct alignas(8) Model {
  uint32_t range;
  uint32_t code;
  const uint8_t* in;
  uint8_t* out;
  uint32_t state;
  uint32_t recent[4];  // distances, less one
  const uint8_t* in_end;
  // The output is the dictionary. Positions count from here, and no match reaches before it.
  uint8_t* origin;
  uint32_t position_mask;
  // A literal's table starts at ((position << 8 | previous byte) & literal_mask) * literal_stride.
  uint32_t literal_mask;
  uint32_t literal_stride;
  uint8_t* pause;  // a run ends with the first symbol that reaches this; at most out_end
  uint8_t* out_end;
  Tables tables;
};

#ifdef __arm__
static_assert(offsetof(Model, state) == LZMA_AT_STATE);
static_assert(offsetof(Model, recent) == LZMA_AT_RECENT);
static_assert(offsetof(Model, in_end) == LZMA_AT_IN_END);
static_assert(offsetof(Model, origin) == LZMA_AT_ORIGIN);
static_assert(offsetof(Model, position_mask) == LZMA_AT_POSITION_MASK);
static_assert(offsetof(Model, literal_mask) == LZMA_AT_LITERAL_MASK);
static_assert(offsetof(Model, literal_stride) == LZMA_AT_LITERAL_STRIDE);
static_assert(offsetof(Model, pause) == LZMA_AT_PAUSE);
static_assert(offsetof(Model, out_end) == LZMA_AT_OUT_END);
static_assert(offsetof(Model, tables.is_repeat) == LZMA_AT_IS_REPEAT);
static_assert(offsetof(Model, tables.is_older) == LZMA_AT_IS_OLDER);
static_assert(offsetof(Model, tables.by_position[0].is_match) == LZMA_AT_IS_MATCH);
static_assert(offsetof(Model, tables.by_position[0].is_long) == LZMA_AT_IS_LONG);
static_assert(offsetof(Model, tables.match_length) == LZMA_AT_MATCH_LENGTH);
static_assert(offsetof(Model, tables.repeat_length) == LZMA_AT_REPEAT_LENGTH);
static_assert(offsetof(Model, tables.slot) == LZMA_AT_SLOT);
static_assert(offsetof(Model, tables.alignment) == LZMA_AT_ALIGNMENT);
static_assert(offsetof(Model, tables.near) == LZMA_AT_NEAR);
static_assert(offsetof(Model, tables.literal) == LZMA_AT_LITERAL);
static_assert(offsetof(LengthTables, low) == LZMA_LENGTH_LOW);
static_assert(offsetof(LengthTables, middle) == LZMA_LENGTH_MIDDLE);
static_assert(offsetof(LengthTables, high) == LZMA_LENGTH_HIGH);
#endif

}  // namespace piggy::decode::lzma

#endif
