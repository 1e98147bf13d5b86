#include "script/pattern_index.h"

#include <gtest/gtest.h>

#include <random>

#include "script/pattern.h"

namespace piggy::script {
namespace {

PatternIndex index_of(const std::vector<std::string>& texts) {
  const std::vector<std::string_view> views(texts.begin(), texts.end());
  return {views, PatternIndex::Span::whole_name};
}

std::vector<uint32_t> candidates(const PatternIndex& index, std::string_view name) {
  std::vector<uint32_t> found;
  index.for_each_candidate(name, [&](uint32_t pattern) { found.push_back(pattern); });
  return found;
}

TEST(PatternIndex, OffersEveryPatternThatMatchesOnce) {
  std::mt19937 random(1);
  const auto word = [&](std::string_view letters) {
    std::string text(random() % 7, ' ');
    for (char& c : text) c = letters[random() % letters.size()];
    return text;
  };
  std::vector<std::string> texts(400);
  for (std::string& text : texts) text = word("aaabbb**?[]!\\");
  const PatternIndex index = index_of(texts);
  size_t matches = 0;
  for (int trial = 0; trial < 500; ++trial) {
    const std::string name = word("aaaabbbb*[]\\");
    const std::vector<uint32_t> found = candidates(index, name);
    for (uint32_t pattern = 0; pattern < texts.size(); ++pattern) {
      if (!Pattern(texts[pattern]).matches(name)) continue;
      ++matches;
      ASSERT_EQ(std::ranges::count(found, pattern), 1) << texts[pattern] << " and " << name;
    }
  }
  EXPECT_GT(matches, 1000);
}

TEST(PatternIndex, OffersOneOfThousandsWhereverTheyDiffer) {
  for (const auto& [before, after] : {std::pair(".text.f", ".*"), std::pair("*.f", ".o"),
                                      std::pair(".t*.f", ".*"), std::pair("[.]text.f", ".?")}) {
    std::vector<std::string> texts(5000);
    for (size_t i = 0; i < texts.size(); ++i) texts[i] = before + std::to_string(i) + after;
    EXPECT_EQ(candidates(index_of(texts), ".text.f123.o"), std::vector<uint32_t>{123}) << before;
  }
}

}  // namespace
}  // namespace piggy::script
