// Shell wildcards, as scripts use them for the names of files and sections.
#pragma once

#include <string>
#include <string_view>

namespace piggy::script {

class Pattern {
 public:
  Pattern() = default;
  explicit Pattern(std::string text);

  const std::string& text() const { return text_; }
  bool is_literal() const { return prefix_size_ == text_.size(); }
  // What every match starts with.
  std::string_view prefix() const { return std::string_view(text_).substr(0, prefix_size_); }

  bool matches(std::string_view name) const;

 private:
  std::string text_;
  size_t prefix_size_ = 0;
  bool has_one_star_ = false;  // and no other wildcard
};

}  // namespace piggy::script
