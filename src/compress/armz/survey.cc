#include "compress/armz/survey.h"

#include "decode/memory.h"

namespace piggy::compress::armz {
namespace {

bool is_likely_arm(uint32_t word) {
  // Nearly all are unconditional, and most others are branches.
  return word >> 28 == 0xe
             ? (word >> 24 & 0xf) < 0xc
             : (word >> 24 & 0xf) == 0xa && word >> 28 < 0xe && (word + 0x1000) << 8 < 0x200000;
}

bool is_likely_arm64(uint32_t word) {
  constexpr uint8_t kTopBytes[] = {0x12, 0x14, 0x17, 0x2a, 0x34, 0x35, 0x36, 0x37, 0x39,
                                   0x52, 0x54, 0x71, 0x8b, 0x90, 0x91, 0x92, 0x94, 0x97,
                                   0xa8, 0xa9, 0xaa, 0xb0, 0xb4, 0xb5, 0xb9, 0xd0, 0xd1,
                                   0xd2, 0xd5, 0xd6, 0xeb, 0xf0, 0xf1, 0xf9};
  return std::ranges::binary_search(kTopBytes, word >> 24);
}

// Either half may be the first of a wide instruction, a move, a branch, a push or a pop.
bool is_likely_thumb(uint32_t word) {
  const auto is_likely = [](uint8_t top) {
    return top == 0x46 || top == 0x4b || top == 0xbf || (top & 0xfe) == 0xd0 ||
           (top & 0xf7) == 0xb5 || (top >= 0xe7 && top <= 0xea) || (top & 0xf6) == 0xf0 ||
           top == 0xf7 || top == 0x68 || top == 0x28 || top == 0x2b;
  };
  // Text has some of the same bytes.
  return (word & 0x80808080) != 0 && (is_likely(word >> 24) || is_likely(word >> 8));
}

// How many of a piece's eight words look like instructions, and how many are not zero.
struct Looks {
  uint8_t likely = 0;
  uint8_t set = 0;
};

Looks looks_of(const uint8_t* piece, Mode code) {
  Looks looks;
  for (size_t at = 0; at < kPieceSize; at += 4) {
    const auto word = decode::load<uint32_t>(piece + at);
    looks.set += word != 0;
    looks.likely += code == Mode::arm     ? is_likely_arm(word)
                    : code == Mode::thumb ? is_likely_thumb(word)
                                          : code == Mode::arm64 && is_likely_arm64(word);
  }
  return looks;
}

}  // namespace

void sort_pieces(Span span, std::span<Spans> kinds, Cost change,
                 const std::function<Cost(size_t, size_t)>& cost_of) {
  const size_t count = (span.size() + kPieceSize - 1) / kPieceSize;
  std::vector<uint64_t> totals(kinds.size());
  std::vector<uint8_t> previous(count * kinds.size()), chosen(count);
  const auto cheapest = [&] { return std::ranges::min_element(totals) - totals.begin(); };
  for (size_t piece = 0; piece < count; ++piece) {
    const size_t best = cheapest();
    const uint64_t changed = totals[best] + change;
    for (size_t kind = 0; kind < kinds.size(); ++kind) {
      previous[piece * kinds.size() + kind] = totals[kind] <= changed ? kind : best;
      totals[kind] =
          std::min(totals[kind], changed) + cost_of(span.start + piece * kPieceSize, kind);
    }
  }
  for (size_t piece = count, kind = cheapest(); piece-- != 0;) {
    chosen[piece] = kind;
    kind = previous[piece * kinds.size() + kind];
  }
  for (size_t piece = 0; piece < count; ++piece) {
    const size_t start = span.start + piece * kPieceSize;
    Spans& spans = kinds[chosen[piece]];
    if (piece == 0 || chosen[piece] != chosen[piece - 1]) spans.push_back({start, start});
    spans.back().end = std::min(span.end, start + kPieceSize);
  }
}

// The costs are only votes. That of a change keeps code whole across its literal pools, and leaves
// short runs of zeros to the copies of the blocks around them.
Survey survey(ByteView input, Mode code) {
  enum { kData, kZeros, kCode };
  std::vector<Looks> looks;
  for (size_t at = 0; at + kPieceSize <= input.size(); at += kPieceSize) {
    looks.push_back(looks_of(input.data() + at, code));
  }
  // Only about half the words of Thumb code look like it.
  const Cost vote_for_code = code == Mode::thumb ? 2 * kBit : kBit;
  std::array<Spans, 3> sorted;
  sort_pieces({0, input.size()}, sorted, 150 * kBit, [&](size_t offset, size_t kind) -> Cost {
    if (input.size() - offset < kPieceSize) return kind == kData ? 0 : kOutOfTheQuestion;
    if (kind == kCode && code < Mode::arm) return kOutOfTheQuestion;
    const auto [likely, set] = looks[offset / kPieceSize];
    if (set == 0) return kind == kZeros ? 0 : 4 * kBit;
    if (kind == kZeros) return kOutOfTheQuestion;
    return kind == kData ? likely * vote_for_code : (kPieceSize / 4 - likely) * kBit;
  });
  return {std::move(sorted[kZeros]), std::move(sorted[kCode]), std::move(sorted[kData])};
}

}  // namespace piggy::compress::armz
