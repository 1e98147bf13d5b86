// Wherever three bytes lie, two of them make a pair at an even offset. So one look-up for every two
// bytes, in a table of the pairs that the magic numbers start with, misses none.
//
// With AVX2, groups of bytes are first ruled out by the method of Hyperscan's "Teddy": the magic
// numbers fall into eight sets, a shuffle gives the sets that allow each half of each byte, and a
// set that all six halves allow is a hit.
#include "image/nest/sieve.h"

#include <algorithm>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace piggy::image {
namespace {

// The processor's own prefetch stops at the end of each page.
constexpr size_t kPrefetchDistance = 2048;

uint16_t pair_at(const void* bytes) {
  uint16_t pair;
  std::memcpy(&pair, bytes, sizeof pair);
  return pair;
}

}  // namespace

Sieve::Sieve(std::span<const std::string_view> magics, [[maybe_unused]] bool may_use_vectors) {
  for (size_t index = 0; index < magics.size(); ++index) {
    const char* magic = magics[index].data();
    is_telling_[pair_at(magic)] = is_telling_[pair_at(magic + 1)] = 1;
    // In a set with others, the zeros would match every small number.
    const uint8_t set = 1U << (pair_at(magic + 1) == 0 ? 7 : index % 7);
    for (size_t place = 0; place < 3; ++place) {
      const auto byte = static_cast<uint8_t>(magic[place]);
      sets_[place][0][byte & 15] |= set;
      sets_[place][1][byte >> 4] |= set;
    }
  }
  is_telling_[0] = 0;
#ifdef __x86_64__
  uses_vectors_ = may_use_vectors && __builtin_cpu_supports("avx2");
#endif
}

void Sieve::sift(ByteView file, size_t start, size_t end,
                 const std::function<void(size_t)>& visit) const {
  const uint8_t* bytes = file.data();
  // The vectors reach one byte past their group on each side.
  end = std::min(end, std::max<size_t>(file.size(), 1) - 1);
  for (size_t at = start;; at += kGroup) {
    at = uses_vectors_ && at != 0 ? skip_by_nibbles(bytes, at, end) : skip_by_pairs(bytes, at, end);
    if (at + kGroup > end) return;
    for (size_t pair = at; pair < at + kGroup; pair += 2) {
      if (is_telling_[pair_at(bytes + pair)] == 0) continue;
      if (pair != 0) visit(pair - 1);
      visit(pair);
    }
  }
}

size_t Sieve::skip_by_pairs(const uint8_t* bytes, size_t at, size_t end) const {
  for (; at + kGroup <= end; at += kGroup) {
    __builtin_prefetch(bytes + std::min(at + kPrefetchDistance, end));
    uint8_t any = 0;
#pragma GCC unroll 16
    for (size_t pair = 0; pair < kGroup; pair += 2) any |= is_telling_[pair_at(bytes + at + pair)];
    if (any != 0) break;
  }
  return at;
}

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics)
[[gnu::target("avx2")]] size_t Sieve::skip_by_nibbles(const uint8_t* bytes, size_t at,
                                                      size_t end) const {
  __m256i sets[6];
  for (size_t index = 0; index < 6; ++index) {
    sets[index] = _mm256_broadcastsi128_si256(
        _mm_loadu_si128(reinterpret_cast<const __m128i*>(sets_[index / 2][index % 2])));
  }
  const __m256i nibble = _mm256_set1_epi8(15);
  for (; at + kGroup <= end; at += kGroup) {
    __builtin_prefetch(bytes + std::min(at + kPrefetchDistance, end));
    __m256i hits = _mm256_set1_epi8(-1);
#pragma GCC unroll 3
    for (size_t place = 0; place < 3; ++place) {
      const __m256i group =
          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes + at - 1 + place));
      hits &= _mm256_shuffle_epi8(sets[2 * place], group & nibble) &
              _mm256_shuffle_epi8(sets[2 * place + 1], _mm256_srli_epi16(group, 4) & nibble);
    }
    if (_mm256_testz_si256(hits, hits) == 0) break;
  }
  return at;
}
// NOLINTEND(portability-simd-intrinsics)
#else
size_t Sieve::skip_by_nibbles(const uint8_t* bytes, size_t at, size_t end) const {
  return skip_by_pairs(bytes, at, end);
}
#endif

}  // namespace piggy::image
