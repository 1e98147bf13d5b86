// Where one of a few magic numbers may start, found at about the speed of memory.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "base/bytes.h"

namespace piggy::image {

class Sieve {
 public:
  // The first three bytes of each count. One whose second and third are zeros is found at even
  // offsets only, since that pair is everywhere.
  explicit Sieve(std::span<const std::string_view> magics, bool may_use_vectors = true);

  // Visits each magic number in the range, and a few other places. Ranges that adjoin at a multiple
  // of kGroup miss nothing between them; the last kGroup bytes of the file may be passed over.
  void sift(ByteView file, size_t start, size_t end,
            const std::function<void(size_t)>& visit) const;

  static constexpr size_t kGroup = 32;

 private:
  // The first group from `at` on that is worth a closer look, or one that ends past `end`.
  size_t skip_by_pairs(const uint8_t* bytes, size_t at, size_t end) const;
  size_t skip_by_nibbles(const uint8_t* bytes, size_t at, size_t end) const;

  std::array<uint8_t, 1 << 16> is_telling_ = {};
  // For each of the three bytes and each half of it: which sets of magic numbers have that value.
  uint8_t sets_[3][2][16] = {};
  bool uses_vectors_ = false;
};

}  // namespace piggy::image
