// A compiler puts an inline function into each object that uses it, and only the first is linked.
// The copies are marked as a COMDAT group with a signature or, in the older way, by a section name
// of the form .gnu.linkonce.KIND.SIGNATURE.
#pragma once

#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "link/input/object.h"

namespace piggy::link {

class Duplicates {
 public:
  explicit Duplicates(Inputs& inputs) : inputs_(inputs) {}

  // Gives its sections Fate::duplicate if an equal one came earlier.
  void add(const ComdatGroup& group);
  void forget() {
    seen_.clear();
    symbols_.clear();
  }

 private:
  using Names = std::vector<std::tuple<std::string_view, uint8_t, uint8_t>>;

  bool is_like(const ComdatGroup& a, const ComdatGroup& b) const;
  bool is_same_in_the_other_way(const ComdatGroup& a, const ComdatGroup& b);
  bool belongs_to_other_code(const ComdatGroup& group, const ComdatGroup& earlier) const;
  const Names& symbols_in(SectionId id);
  void drop(SectionId member, SectionId kept);

  Inputs& inputs_;
  std::unordered_multimap<std::string_view, ComdatGroup> seen_;  // by signature
  // Filled a file at a time, and only where the two ways meet.
  std::unordered_map<SectionId, Names> symbols_;
};

}  // namespace piggy::link
