#include "script/pattern_index.h"

#include <tuple>
#include <unordered_map>
#include <utility>

namespace piggy::script {
namespace {

// A search from every letter of a name costs about as much as trying this many patterns.
constexpr size_t kFewPatterns = 16;

// Text that every match holds. The first piece is what a match starts with, and may be empty.
std::vector<std::string_view> pieces_of(std::string_view pattern) {
  std::vector<std::string_view> pieces;
  for (size_t start = 0; start <= pattern.size();) {
    const size_t end = std::min(pattern.find_first_of("*?[\\", start), pattern.size());
    if (start == 0 || end > start) pieces.push_back(pattern.substr(start, end - start));
    start = end + 1;
    if (!pattern.substr(end).starts_with('[')) continue;
    // Where a set ends takes a parser to tell, but it is not after the last bracket.
    if (const size_t close = pattern.rfind(']'); close != pattern.npos) {
      start = std::max(start, close + 1);
    }
  }
  return pieces;
}

}  // namespace

PatternIndex::PatternIndex(std::span<const std::string_view> patterns, Span span) {
  std::vector<std::vector<std::string_view>> pieces;
  std::unordered_map<std::string_view, size_t> sharers;
  for (const std::string_view pattern : patterns) {
    for (const std::string_view piece : pieces.emplace_back(pieces_of(pattern))) ++sharers[piece];
  }
  const auto is_better = [&](std::string_view a, std::string_view b) {
    return std::tuple(a.empty(), sharers[a], b.size()) <
           std::tuple(b.empty(), sharers[b], a.size());
  };
  for (uint32_t pattern = 0; pattern < patterns.size(); ++pattern) {
    const std::string_view prefix = pieces[pattern].front();
    const std::string_view best = std::ranges::min(pieces[pattern], is_better);
    const bool prefix_will_do = best == prefix || sharers[prefix] <= kFewPatterns;
    if (best.empty() || (span == Span::whole_name && prefix_will_do)) {
      at_start_.add(prefix, pattern);
    } else {
      anywhere_.add(best, pattern);
    }
  }
}

void PatternIndex::Tree::add(std::string_view key, uint32_t pattern) {
  uint32_t node = 0;
  while (!key.empty()) {
    const size_t edge = nodes_[node].letters.find(key.front());
    if (edge == std::string::npos) {
      nodes_[node].letters.push_back(key.front());
      nodes_[node].children.push_back(nodes_.size());
      node = nodes_.size();
      nodes_.push_back({std::string(key)});
      break;
    }
    node = nodes_[node].children[edge];
    const std::string& text = nodes_[node].text;
    const size_t shared = std::ranges::mismatch(text, key).in2 - key.begin();
    if (shared < text.size()) {
      Node parent{
          text.substr(0, shared), text.substr(shared, 1), {static_cast<uint32_t>(nodes_.size())}};
      Node rest = std::exchange(nodes_[node], std::move(parent));
      rest.text.erase(0, shared);
      nodes_.push_back(std::move(rest));
    }
    key.remove_prefix(shared);
  }
  nodes_[node].patterns.push_back(pattern);
}

std::vector<uint32_t> PatternIndex::found_anywhere(std::string_view name) const {
  std::vector<uint32_t> found;
  for (; !name.empty(); name.remove_prefix(1)) {
    anywhere_.for_each_prefix_of(name, [&](uint32_t pattern) { found.push_back(pattern); });
  }
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace piggy::script
