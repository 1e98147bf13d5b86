#include "link/input/library.h"

#include "link/input/symbols.h"

namespace piggy::link {

Library::Library(FoundFile file, const FileFinder& finder, bool keep_debug_information)
    : file_(std::move(file)),
      finder_(finder),
      keep_debug_(keep_debug_information),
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
  ObjectFile file{.name = std::string(entry->name), .archive = path(), .content = file_.content};
  ByteView bytes = entry->content;
  if (is_thin() && entry->nested_offset) {
    const Nested& nested = nested_.at(entry->name);
    file.archive = path_of(member);
    entry = &nested.archive.members[within(
        file.archive, [&] { return nested.archive.member_at(*entry->nested_offset); })];
    file.name = entry->name;
    file.content = nested.content;
    bytes = entry->content;
  } else if (is_thin()) {
    file.name = path_of(member);
    file.content = within(path(), [&] { return finder_.at(file.name).content; });
    bytes = file.content.bytes();
  }
  return read_object(std::move(file), bytes, keep_debug_);
}

const std::vector<Library::Entry>& Library::index() {
  if (!index_.empty()) return index_;
  if (archive_.index) {
    index_.reserve(archive_.index->size());
    for (const elf::ArchiveSymbol& symbol : *archive_.index) {
      index_.push_back({symbol.name, SymbolTable::hash_of(symbol.name), symbol.member});
    }
  } else {
    for (uint32_t member = 0; member < size(); ++member) index_member(member);
  }
  return index_;
}

void Library::index_member(uint32_t member) {
  if (!is_thin() && !looks_compiled(archive_.members[member].content)) return;
  const Object object = read_member(member);
  const ObjectFile& file = object.file;
  indexed_members_.push_back(file.content);
  for (uint32_t global = 0; global < object.hashes.size(); ++global) {
    const SymbolEntry& symbol = file.symbols[file.first_global + global];
    if (symbol.section == elf::kUndefinedIndex) continue;
    index_.push_back({file.name_of(symbol), object.hashes[global], member});
  }
}

}  // namespace piggy::link
