#include "link/layout/place/file_patterns.h"

namespace piggy::link {
namespace {

const std::string& path_of(const InputFile& file) {
  return file.archive.empty() ? file.name : file.archive;
}

bool matches_archive_and_member(const script::FilePattern& pattern, const InputFile& file) {
  if (!pattern.file.text().empty() && !pattern.file.matches(file.name)) return false;
  if (!pattern.archive || pattern.archive->text().empty()) return file.archive.empty();
  return !file.archive.empty() && pattern.archive->matches(file.archive);
}

}  // namespace

uint32_t FilePatterns::add(const script::FilePattern& pattern) {
  const auto [entry, is_new] = numbers_.try_emplace(to_string(pattern), patterns_.size());
  if (is_new) patterns_.push_back(&pattern);
  return entry->second;
}

void FilePatterns::finish(const Inputs& inputs) {
  std::vector<std::string_view> texts(patterns_.size());
  for (const auto& [text, number] : numbers_) texts[number] = text;
  index_ = {texts, script::PatternIndex::Span::part_of_name};
  if (use_ == Use::exclusion) return;
  for (const ObjectFile& file : inputs.files) paths_.insert(path_of(file));
}

std::vector<uint32_t> FilePatterns::fitting(const ObjectFile& file) const {
  std::vector<uint32_t> numbers;
  index_.for_each_candidate(file.archive + ':' + file.name, [&](uint32_t number) {
    if (fits(*patterns_[number], file)) numbers.push_back(number);
  });
  return numbers;
}

bool FilePatterns::fits(const script::FilePattern& pattern, const InputFile& file) const {
  if (pattern.archive) return matches_archive_and_member(pattern, file);
  if (pattern.file.matches(file.name)) return true;
  if (use_ == Use::exclusion) return !file.archive.empty() && pattern.file.matches(file.archive);
  if (!pattern.file.is_literal()) return false;
  // A plain name may also be a whole archive, or a file that was found in a library folder.
  const std::string& name = pattern.file.text();
  return path_of(file) == name || (!paths_.contains(name) && path_of(file).ends_with('/' + name));
}

}  // namespace piggy::link
