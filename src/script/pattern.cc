#include "script/pattern.h"

#include <fnmatch.h>

#include <algorithm>

namespace piggy::script {

Pattern::Pattern(std::string text) : text_(std::move(text)), prefix_size_(text_.size()) {
  // A backslash escapes only in a name that has a wildcard.
  if (text_.find_first_of("*?[") != std::string::npos) prefix_size_ = text_.find_first_of("*?[\\");
  has_one_star_ = !is_literal() && text_[prefix_size_] == '*' &&
                  text_.find_first_of("*?[\\", prefix_size_ + 1) == std::string::npos;
}

bool Pattern::matches(std::string_view name) const {
  if (is_literal()) return name == text_;
  if (!name.starts_with(prefix())) return false;
  if (has_one_star_) {
    return name.substr(prefix_size_).ends_with(std::string_view(text_).substr(prefix_size_ + 1));
  }
  return fnmatch(text_.c_str(), std::string(name).c_str(), 0) == 0;
}

}  // namespace piggy::script
