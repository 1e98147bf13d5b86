#include "image/nest/sieve.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace piggy::image {
namespace {

TEST(Sieve, FindsWhatAPlainSearchDoesWithVectorsAndWithout) {
  const std::string_view magics[] = {"\xd0\x0d\xfe", "ARM", "\x1f\x8b\x08", {"\x5d\0\0", 3}};
  std::mt19937 random(1);
  Bytes bytes(20000);
  std::ranges::generate(bytes, random);
  // The steps are odd, so each magic number comes to lie at every place in a group.
  for (size_t at = 0, index = 0; at < 19900; at += index++ % 4 == 0 ? 38 : 37)
    overwrite(bytes, at, ByteView(magics[index % 4]));
  const ByteView file = bytes;
  const auto is_magic = [&](size_t at) {
    return std::ranges::any_of(magics, [&](std::string_view magic) {
      return file.has_at(at, magic) && (magic[1] != 0 || at % 2 == 0);
    });
  };
  std::vector<size_t> expected;
  for (size_t at = 0; at < file.size(); ++at) {
    if (is_magic(at)) expected.push_back(at);
  }
  ASSERT_GT(expected.size(), 400U);

  for (const bool may_use_vectors : {false, true}) {
    const Sieve sieve(magics, may_use_vectors);
    std::vector<size_t> visited;
    for (size_t start = 0; start < file.size(); start += 3 * Sieve::kGroup)
      sieve.sift(file, start, start + 3 * Sieve::kGroup, [&](size_t at) { visited.push_back(at); });
    EXPECT_LT(visited.size(), 3 * expected.size());
    std::erase_if(visited, [&](size_t at) { return !is_magic(at); });
    EXPECT_EQ(visited, expected) << may_use_vectors;
  }
}

}  // namespace
}  // namespace piggy::image
