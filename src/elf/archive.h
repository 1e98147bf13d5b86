// Static libraries in the format of ar: GNU's, its thin form, and BSD's long names.
// Names and contents are views of the input, which must outlive them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace piggy::elf {

struct ArchiveMember {
  std::string_view name;  // in a thin archive, a path from the archive's folder
  uint64_t offset = 0;    // of its header
  ByteView content;       // empty in a thin archive
  // In a thin archive, `name` may be an ordinary archive. This is the member's offset in that.
  std::optional<uint64_t> nested_offset;
};

struct ArchiveSymbol {
  std::string_view name;
  uint32_t member = 0;
};

struct Archive {
  bool thin = false;
  std::vector<ArchiveMember> members;
  std::optional<std::vector<ArchiveSymbol>> index;

  // The index of the member whose header is at `offset`. Throws if there is none.
  uint32_t member_at(uint64_t offset) const;
};

bool is_archive(ByteView input);

Archive read_archive(ByteView input);

}  // namespace piggy::elf
