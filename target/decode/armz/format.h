// The constants of the armz format, which the encoder and the decoder share. docs/armz.md is its
// specification, and has the meaning of the names.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace piggy::decode::armz {

constexpr uint32_t kMagic = 0x7a6d7261;  // "armz"
constexpr uint8_t kVersion = 1;

// How a coded block sees its bytes. The last three are the instruction sets.
enum class Mode : uint8_t { bytes, records, arm, thumb, arm64 };

struct Header {
  uint32_t magic;
  uint8_t version;
  Mode code;  // of the code blocks
  uint16_t unused;
  uint32_t stream_size;
  uint32_t size;
  uint32_t crc32;
};

// Bytes that end a stream, so that a reader may look at its bound once for each token.
constexpr size_t kPadding = 32;

enum class BlockKind : uint8_t { bytes, records, code, zeros, stored };
constexpr unsigned kBlockKinds = 5;
constexpr size_t kMaxBlockSize = 64 << 10;
constexpr size_t kPieceSize = 32;  // most blocks are whole pieces

// Prefix codes. The first kRootBits of a code give its length.
constexpr unsigned kRootBits = 6;
constexpr unsigned kRoots = 1 << kRootBits;
constexpr unsigned kMaxCodeBits = 16;

// Roots are handed out with their first bit highest, and read with it lowest.
constexpr unsigned reversed_root(unsigned root) {
  constexpr uint32_t kOfThreeBits = 0x73516240;
  return (kOfThreeBits >> 4 * (root & 7) & 7) << 3 | (kOfThreeBits >> 4 * (root >> 3) & 7);
}

// An entry of a table's description: the width of the gap before its symbol, and its code's length.
constexpr unsigned kMaxGapBits = 25;
constexpr uint32_t kEntrySymbols = (kMaxGapBits + 1) * (kMaxCodeBits + 1);
constexpr uint32_t kMaxEntryCodeEntries = 2048;

// The kinds of table, in the order in which a model lists them.
enum Family : uint8_t { kLow, kMiddle, kDistance, kTarget, kCallee, kPage, kHead };
constexpr size_t kFamilies = kHead + 1;

struct Shape {
  uint8_t unit;         // in bytes
  uint8_t op_bits;      // 0: the mode has no map of contexts
  uint8_t middle_bits;  // 0: it has no escapes
  uint8_t key_bits;
  uint8_t low_bits;  // 0: it has no low field
  uint8_t copy_kinds;
  uint8_t max_tables[kFamilies];
  uint32_t max_entries;  // of all its tables
};

constexpr Shape kShapes[] = {
    {1, 8, 0, 8, 0, 2, {0, 0, 8, 0, 0, 0, 32}, 6 << 10},
    {4, 0, 0, 11, 8, 3, {16, 0, 8, 0, 0, 0, 32}, 6 << 10},
    {4, 12, 8, 20, 12, 2, {32, 16, 8, 8, 1, 0, 48}, 48 << 10},
    {2, 8, 8, 16, 0, 2, {0, 16, 8, 0, 0, 0, 48}, 48 << 10},
    {4, 10, 10, 20, 12, 2, {32, 16, 8, 8, 1, 1, 48}, 48 << 10},
};

constexpr const Shape& shape_of(Mode mode) { return kShapes[static_cast<size_t>(mode)]; }

// Head symbols: copies, then escapes, then whole keys.
enum CopyKind : uint8_t { kNewDistance, kLastDistance, kZeros };
constexpr uint32_t kLengthClasses = 64;  // the class is the length, or 0 for a long one
constexpr unsigned kLongLengthBits = 4;
constexpr uint32_t kFirstEscape = 3 * kLengthClasses;
constexpr uint32_t kFirstKey = kFirstEscape + 4096;
constexpr uint32_t kMaxSymbols = 4608;  // of a table, and of a model's list of heads

// A class of numbers: those from mantissa << raw_bits, up to the next mantissa's.
struct Number {
  int32_t mantissa;
  uint32_t raw_bits;
};

constexpr uint32_t kExactNumbers = 64;
constexpr uint32_t kClassesPerOctave = 4;

constexpr Number number_of(uint32_t symbol) {
  if (symbol < kExactNumbers) return {static_cast<int32_t>(symbol), 0};
  const uint32_t rank = symbol - kExactNumbers;
  return {static_cast<int32_t>(kClassesPerOctave + rank % kClassesPerOctave),
          4 + rank / kClassesPerOctave};
}

constexpr Number complement_if(bool is_negative, Number number) {
  return {is_negative ? ~number.mantissa : number.mantissa, number.raw_bits};
}

constexpr uint32_t kMaxDistance = (1 << 24) - 1;
constexpr uint32_t kDistanceSymbols = kExactNumbers + 18 * kClassesPerOctave;

// Target symbols: two special ones, the last jumps' targets from the latest back, and
// displacements.
enum : uint32_t { kSameDisplacement, kListedTarget, kFirstRecentTarget };
constexpr uint32_t kRecentTargets = 16;
constexpr uint32_t kFirstStep = kFirstRecentTarget + kRecentTargets;
constexpr uint32_t kTargetSymbols = kFirstStep + 2 * (kExactNumbers + 19 * kClassesPerOctave);
constexpr uint32_t kInCopy =
    256;  // a target's context is its instruction's top byte, or that plus this
constexpr uint32_t kTargetContexts = 2 * kInCopy;
constexpr uint32_t kListedTargetLimit = 1 << 25;

constexpr Number step_of(uint32_t symbol) {
  return complement_if(symbol & 1, number_of(symbol / 2));
}

// A record's key is a base and a class of difference.
enum : uint32_t { kNoBase, kLastDistanceBase, kFirstNearBase };
constexpr uint32_t kBases = 32;
constexpr uint32_t kDifferenceClasses = 64;
constexpr size_t kRecordsStart = 4 * kBases;  // no block of records starts before this

// Here raw_bits counts the low field's bits too.
constexpr Number difference_of(uint32_t symbol) {
  const uint32_t width = symbol / 2;
  return complement_if(symbol & 1, width == 0 ? Number{0, 0} : Number{1, width - 1});
}

}  // namespace piggy::decode::armz
