#include "elf/archive.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "elf/damage.h"

namespace piggy::elf {
namespace {

constexpr std::string_view kPlainMagic = "!<arch>\n";
constexpr std::string_view kThinMagic = "!<thin>\n";
constexpr size_t kHeaderSize = 60;

std::string_view trimmed(std::string_view field) {
  return field.substr(0, field.find_last_not_of(std::string_view(" \0", 2)) + 1);
}

uint64_t decimal(std::string_view field, uint64_t header_offset) {
  field = trimmed(field);
  uint64_t value = 0;
  const auto [end, problem] = std::from_chars(field.begin(), field.end(), value);
  if (problem != std::errc{} || end != field.end()) {
    fail_damaged(fmt::format("the member header at offset {:#x} has \"{}\" where a number belongs",
                             header_offset, field));
  }
  return value;
}

// "/123" is an offset in the table of long names, and "/123:456" also one in a nested archive.
void read_long_name(std::string_view field, ByteView long_names, ArchiveMember& member) {
  field = field.substr(1, field.find(' ') - 1);
  const size_t colon = field.find(':');
  if (colon != std::string_view::npos) {
    member.nested_offset = decimal(field.substr(colon + 1), member.offset);
  }
  const std::string_view rest =
      long_names.from(decimal(field.substr(0, colon), member.offset), "a member's name").text();
  member.name = rest.substr(0, rest.find_first_of(std::string_view("\n\0", 2)));
}

template <class Number>
std::vector<ArchiveSymbol> read_index(ByteView table, const Archive& archive) {
  constexpr std::string_view kWhat = "the archive's index";
  const auto offsets = table.table<Number>(sizeof(Number), table.read<Number>(0, kWhat), kWhat);
  std::vector<ArchiveSymbol> index;
  index.reserve(offsets.size());
  uint64_t name_offset = sizeof(Number) + offsets.size_bytes();
  for (const uint64_t offset : offsets) {
    const bool same = !index.empty() && archive.members[index.back().member].offset == offset;
    index.push_back({table.c_string(name_offset, kWhat),
                     same ? index.back().member : archive.member_at(offset)});
    name_offset += index.back().name.size() + 1;
  }
  return index;
}

}  // namespace

uint32_t Archive::member_at(uint64_t offset) const {
  const auto found = std::partition_point(members.begin(), members.end(),
                                          [&](const auto& each) { return each.offset < offset; });
  if (found == members.end() || found->offset != offset) {
    fail_damaged(fmt::format("a member should start at offset {:#x}, but none does", offset));
  }
  return found - members.begin();
}

bool is_archive(ByteView input) {
  return input.has_at(0, kPlainMagic) || input.has_at(0, kThinMagic);
}

Archive read_archive(ByteView input) {
  if (!is_archive(input)) throw Error("this is not an archive");
  Archive archive{.thin = input.has_at(0, kThinMagic)};
  ByteView long_names;
  std::optional<ByteView> index;
  bool index_is_wide = false;

  for (uint64_t offset = kPlainMagic.size(); offset < input.size();) {
    const std::string_view header = input.slice(offset, kHeaderSize, "a member header").text();
    if (!header.ends_with("`\n")) {
      fail_damaged(fmt::format("there is no member header at offset {:#x}", offset));
    }
    ArchiveMember member{.name = trimmed(header.substr(0, 16)), .offset = offset};
    const bool is_index = member.name == "/" || member.name == "/SYM64/";
    if (!archive.thin || is_index || member.name == "//") {
      member.content =
          input.slice(offset + kHeaderSize, decimal(header.substr(48, 10), offset), "a member");
    }
    offset = align_up(offset + kHeaderSize + member.content.size(), 2);

    if (is_index) {
      index = member.content;
      index_is_wide = member.name != "/";
    } else if (member.name == "//") {
      long_names = member.content;
    } else {
      if (member.name.starts_with('/')) {
        read_long_name(member.name, long_names, member);
      } else if (member.name.starts_with("#1/")) {
        const uint64_t length = decimal(member.name.substr(3), member.offset);
        member.name = trimmed(member.content.slice(0, length, "a member's name").text());
        member.content = member.content.from(length);
      }
      if (member.name.ends_with('/')) member.name.remove_suffix(1);
      // BSD's index is not read, so such an archive counts as having none.
      if (!member.name.starts_with("__.SYMDEF")) archive.members.push_back(member);
    }
  }
  if (index) {
    archive.index =
        index_is_wide ? read_index<Be64>(*index, archive) : read_index<Be32>(*index, archive);
  }
  return archive;
}

}  // namespace piggy::elf
