#include "script/pattern.h"

#include <fnmatch.h>

#include <algorithm>

namespace piggy::script {

Pattern::Pattern(std::string text) : text_(std::move(text)), prefix_size_(text_.size()) {
  // A backslash escapes only in a name that has a wildcard.
  if (text_.find_first_of("*?[") != std::string::npos) prefix_size_ = text_.find_first_of("*?[\\");
}

bool Pattern::matches(std::string_view name) const {
  if (is_literal()) return name == text_;
  if (!name.starts_with(prefix())) return false;
  if (prefix_size_ + 1 == text_.size() && text_.back() == '*') return true;
  return fnmatch(text_.c_str(), std::string(name).c_str(), 0) == 0;
}

}  // namespace piggy::script
