// A finding that holds for many overlays or functions is said once: of the first in full, and then
// the others are named.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <unordered_set>

#include "base/error.h"

namespace piggy::link::overlay {

class Alike {
 public:
  // Counts the subject. If this is false, it is the first, and `say` is to follow.
  bool repeats(const std::string& subject) {
    if (subjects_.insert(subject).second && first_ && subjects_.size() <= kMostNamed + 1) {
      others_ += (others_.empty() ? "" : ", ") + subject;
    }
    return first_.has_value();
  }
  void say(Diagnostic diagnostic) { first_ = std::move(diagnostic); }
  bool has_spoken() const { return first_.has_value(); }

  void add_to(Diagnostics& diagnostics) {
    if (!first_) return;
    if (const size_t count = subjects_.size() - 1; count != 0) {
      first_->details.push_back(
          fmt::format("the same goes for {}{}", others_,
                      count > kMostNamed ? fmt::format(" and {} more", count - kMostNamed) : ""));
    }
    diagnostics.add(std::move(*first_));
  }

 private:
  static constexpr size_t kMostNamed = 8;

  std::optional<Diagnostic> first_;
  std::unordered_set<std::string> subjects_;
  std::string others_;
};

}  // namespace piggy::link::overlay
