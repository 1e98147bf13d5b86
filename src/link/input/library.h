// An archive as the linker searches it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "elf/archive.h"
#include "link/input/files.h"
#include "link/input/object.h"

namespace piggy::link {

class Library {
 public:
  struct Entry {
    std::string_view name;
    uint32_t hash = 0;
    uint32_t member = 0;
  };

  Library(FoundFile file, const FileFinder& finder, ReadMode mode, const Admit& admit);

  const std::string& path() const { return file_.path; }
  bool is_thin() const { return archive_.thin; }
  size_t size() const { return archive_.members.size(); }

  // May be called from several threads.
  Object read_member(uint32_t member) const;
  // The file that holds a member of a thin archive.
  std::string path_of(uint32_t member) const;

  // Which member defines what. It is made here if ranlib has not made it.
  const std::vector<Entry>& index();

  bool is_taken(uint32_t member) const { return taken_[member]; }
  void take(uint32_t member) {
    taken_[member] = true;
    ++taken_count_;
  }
  bool is_exhausted() const { return taken_count_ == size(); }

 private:
  struct Nested {
    FileContent content;
    elf::Archive archive;
  };

  void index_member(uint32_t member);
  void index_intermediate_code();

  FoundFile file_;
  const FileFinder& finder_;
  ReadMode mode_;
  const Admit& admit_;
  elf::Archive archive_;
  std::map<std::string_view, Nested> nested_;
  std::vector<Entry> index_;
  std::vector<FileContent> indexed_members_;
  std::vector<bool> taken_;
  size_t taken_count_ = 0;
};

}  // namespace piggy::link
