#include "link/input/library.h"

#include "link/input/symbols.h"

namespace piggy::link {

Library::Library(FoundFile file, const FileFinder& finder, ReadMode mode, const Admit& admit)
    : file_(std::move(file)),
      finder_(finder),
      mode_(mode),
      admit_(admit),
      archive_(within(path(), [&] { return elf::read_archive(file_.content.bytes()); })),
      taken_(size()) {
  for (uint32_t member = 0; member < size(); ++member) {
    const elf::ArchiveMember& entry = archive_.members[member];
    if (!is_thin() || !entry.nested_offset || nested_.contains(entry.name)) continue;
    within(path(), [&] {
      const FileContent content = finder_.at(path_of(member)).content;
      nested_[entry.name] = {content, elf::read_archive(content.bytes())};
    });
  }
}

std::string Library::path_of(uint32_t member) const {
  const std::string name(archive_.members[member].name);
  return name.starts_with('/') ? name : path().substr(0, path().rfind('/') + 1) + name;
}

Object Library::read_member(uint32_t member) const {
  const elf::ArchiveMember* entry = &archive_.members[member];
  InputFile file{std::string(entry->name), path(), file_.content, entry->content};
  if (is_thin() && entry->nested_offset) {
    const Nested& nested = nested_.at(entry->name);
    file.archive = path_of(member);
    entry = &nested.archive.members[within(
        file.archive, [&] { return nested.archive.member_at(*entry->nested_offset); })];
    file.name = entry->name;
    file.content = nested.content;
    file.bytes = entry->content;
  } else if (is_thin()) {
    file.name = path_of(member);
    file.content = within(path(), [&] { return finder_.at(file.name).content; });
    file.bytes = file.content.bytes();
  }
  return read_object(std::move(file), mode_);
}

const std::vector<Library::Entry>& Library::index() {
  if (!index_.empty()) return index_;
  if (archive_.index) {
    index_.reserve(archive_.index->size());
    for (const elf::ArchiveSymbol& symbol : *archive_.index) {
      index_.push_back({symbol.name, SymbolTable::hash_of(symbol.name), symbol.member});
    }
    index_intermediate_code();
  } else {
    for (uint32_t member = 0; member < size(); ++member) index_member(member);
  }
  return index_;
}

// An ar that lacks the compiler's plug-in cannot see the symbols of such code.
void Library::index_intermediate_code() {
  std::vector<bool> is_listed(size());
  std::vector<bool> is_slim(size());
  for (const Entry& entry : index_)
    (entry.name == kSlimMark ? is_slim : is_listed)[entry.member] = true;
  for (uint32_t member = 0; member < size(); ++member) {
    if (is_listed[member] || !(is_slim[member] || is_bitcode(archive_.members[member].content)))
      continue;
    try {
      index_member(member);
    } catch (const Error&) {
      // This link has no plug-in either, and may not need the member.
    }
  }
}

void Library::index_member(uint32_t member) {
  if (!is_thin() && !looks_compiled(archive_.members[member].content)) return;
  Object object = read_member(member);
  if (object.file.intermediate > Intermediate::fat) object = admit_(std::move(object));
  const ObjectFile& file = object.file;
  indexed_members_.push_back(file.content);
  indexed_members_.insert(indexed_members_.end(), object.buffers.begin(), object.buffers.end());
  for (uint32_t global = 0; global < object.hashes.size(); ++global) {
    const SymbolEntry& symbol = file.symbols[file.first_global + global];
    if (symbol.section == elf::kUndefinedIndex) continue;
    index_.push_back({file.name_of(symbol), object.hashes[global], member});
  }
}

}  // namespace piggy::link
