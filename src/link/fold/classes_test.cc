#include "link/fold/classes.h"

#include <gtest/gtest.h>

#include <set>

namespace piggy::link {
namespace {

size_t count_of(const std::vector<uint32_t>& classes) {
  return std::set(classes.begin(), classes.end()).size();
}

TEST(Classes, RingsOfAnyLengthAreAlike) {
  EXPECT_EQ(count_of(find_classes({0, 0, 0, 0, 0, 0}, {{0}, {2}, {1}, {4}, {5}, {3}})), 1);
}

// A round over all nodes for each link would take hours.
TEST(Classes, TwoLongChainsMatchLinkByLink) {
  constexpr uint32_t kNodes = 100000;
  std::vector<uint32_t> colours(kNodes);
  std::vector<std::vector<uint32_t>> edges(kNodes);
  for (uint32_t node = 2; node < kNodes; ++node) {
    colours[node] = 1;
    edges[node] = {node - 2};
  }
  const std::vector<uint32_t> classes = find_classes(colours, edges);
  EXPECT_EQ(count_of(classes), kNodes / 2);
  EXPECT_EQ(classes[kNodes - 1], classes[kNodes - 2]);
}

}  // namespace
}  // namespace piggy::link
