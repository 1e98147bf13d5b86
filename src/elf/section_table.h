// The section headers of a file, in place. Whatever reads sections reads them through this.
#pragma once

#include <fmt/core.h>

#include <span>

#include "base/bytes.h"
#include "elf/damage.h"
#include "elf/format.h"

namespace piggy::elf {

// One of the tables that the file header describes.
template <class Entry>
std::span<const Entry> read_table(ByteView file, uint64_t offset, uint64_t count, size_t entry_size,
                                  std::string_view what) {
  if (count == 0) return {};
  if (entry_size != sizeof(Entry)) {
    fail_damaged(fmt::format("{} at offset {:#x} has entries of {} bytes, not {}", what, offset,
                             entry_size, sizeof(Entry)));
  }
  return file.table<Entry>(offset, count, what);
}

template <class L>
class SectionTable {
 public:
  using Header = SectionHeader<L>;

  // Empty if the file has none.
  SectionTable(ByteView file, const FileHeader<L>& header) : file_(file) {
    constexpr std::string_view kWhat = "the section table";
    if (header.section_table == 0) return;
    // Entry 0 holds the numbers that are too large for the file header.
    const auto first = file.read<Header>(header.section_table, kWhat);
    const uint64_t count = header.section_count;
    const uint32_t names = header.names_index;
    headers_ =
        read_table<Header>(file, header.section_table, count != 0 ? count : first.size.value(),
                           header.section_entry_size, kWhat);
    names_index_ = names != kExtendedIndex ? names : first.link.value();
    if (has_names()) names_ = content_of(at(names_index_));
  }

  std::span<const Header> headers() const { return headers_; }
  uint32_t size() const { return headers_.size(); }
  bool has_names() const { return names_index_ != kUndefinedIndex; }

  const Header& at(uint32_t index) const {
    if (index >= size()) fail_no_section(index, size());
    return headers_[index];
  }

  std::string_view name_of(const Header& header) const {
    return names_.c_string(header.name, "a section's name");
  }

  // Empty for a section that takes no room in the file.
  ByteView content_of(const Header& header) const {
    const SectionType type{header.type.value()};
    if (type == SectionType::null || type == SectionType::nobits || header.size == 0) return {};
    // Nearly every section is whole, and needs no name for a message.
    if (file_.holds(header.offset, header.size)) return file_.slice(header.offset, header.size);
    return file_.slice(header.offset, header.size,
                       fmt::format("section {}", &header - headers_.data()));
  }

  template <class Entry>
  std::span<const Entry> entries_of(const Header& header) const {
    const ByteView content = content_of(header);
    if (content.size() % sizeof(Entry) != 0) {
      fail_damaged(
          fmt::format("the table at offset {:#x} ends within an entry", header.offset.value()));
    }
    return content.table<Entry>(0, content.size() / sizeof(Entry), "a section");
  }

 private:
  ByteView file_;
  std::span<const Header> headers_;
  uint32_t names_index_ = kUndefinedIndex;
  ByteView names_;
};

}  // namespace piggy::elf
