// Finds, among thousands of patterns, the few that can match a name.
//
// Whatever matches `*uart12.o` holds the text "uart12.o". So each pattern is filed in a tree under
// one such piece of itself, the one that fewest others share, and a name walks down that tree.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace piggy::script {

class PatternIndex {
 public:
  enum class Span : uint8_t { whole_name, part_of_name };  // what a pattern has to match

  PatternIndex() = default;
  PatternIndex(std::span<const std::string_view> patterns, Span span);

  // Calls `visit` once with the position of each pattern that may match. The caller decides.
  template <class Visit>
  void for_each_candidate(std::string_view name, Visit visit) const {
    at_start_.for_each_prefix_of(name, visit);
    if (anywhere_.empty()) return;
    for (const uint32_t pattern : found_anywhere(name)) visit(pattern);
  }

 private:
  class Tree {
   public:
    void add(std::string_view key, uint32_t pattern);
    bool empty() const { return nodes_.size() == 1 && nodes_[0].patterns.empty(); }

    template <class Visit>
    void for_each_prefix_of(std::string_view name, Visit visit) const {
      const Node* node = nodes_.data();
      // The texts are a few letters long, so a call to compare them would take longer.
      for (const char* next = name.data();;) {
        for (const char letter : node->text) {
          if (next == name.end() || *next++ != letter) return;
        }
        for (const uint32_t pattern : node->patterns) visit(pattern);
        if (next == name.end()) return;
        size_t edge = 0;
        while (edge < node->letters.size() && node->letters[edge] != *next) ++edge;
        if (edge == node->letters.size()) return;
        node = &nodes_[node->children[edge]];
      }
    }

   private:
    struct Node {
      std::string text;     // what it adds to its parent's key
      std::string letters;  // the first of each child's text
      std::vector<uint32_t> children;
      std::vector<uint32_t> patterns;
    };

    std::vector<Node> nodes_ = std::vector<Node>(1);
  };

  std::vector<uint32_t> found_anywhere(std::string_view name) const;

  Tree at_start_;
  Tree anywhere_;
};

}  // namespace piggy::script
