// The file patterns of a script, each held once, and which of them fit a file.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "link/input/inputs.h"
#include "script/pattern_index.h"
#include "script/script.h"

namespace piggy::link {

class FilePatterns {
 public:
  // In EXCLUDE_FILE, a wildcard may stand for an archive too.
  enum class Use : uint8_t { choice, exclusion };

  explicit FilePatterns(Use use) : use_(use) {}

  // Patterns of one spelling get one number. Numbers run from 0.
  uint32_t add(const script::FilePattern& pattern);
  // Between the last `add` and the first `fitting`.
  void finish(const Inputs& inputs);
  std::vector<uint32_t> fitting(const ObjectFile& file) const;
  bool fits(const script::FilePattern& pattern, const InputFile& file) const;

 private:
  Use use_;
  std::vector<const script::FilePattern*> patterns_;
  std::unordered_map<std::string, uint32_t> numbers_;
  script::PatternIndex index_;
  std::unordered_set<std::string_view> paths_;  // of the objects and archives
};

}  // namespace piggy::link
