#include "image/kernel/pe.h"

#include <algorithm>

namespace piggy::image {
namespace {

constexpr std::string_view kWhat = "the EFI header";

}  // namespace

std::optional<PeLayout> read_pe_layout(ByteView file) {
  if (!file.has_at(0, "MZ") || !file.holds(0x3c, 4)) return std::nullopt;
  const uint64_t start = file.read<Le32>(0x3c);
  if (!file.has_at(start, {"PE\0\0", 4})) return std::nullopt;
  const auto header = file.read<PeFileHeader>(start, kWhat);
  const ByteView optional = file.slice(start + sizeof header, header.optional_header_size, kWhat);

  PeLayout layout;
  for (const PeSection& section : file.table<PeSection>(start + sizeof header + optional.size(),
                                                        header.section_count, kWhat)) {
    layout.size = std::max(layout.size, uint64_t{section.offset} + section.size);
    layout.sections.push_back(section);
  }
  if (optional.holds(0, sizeof layout.program)) layout.program = optional.read<PeProgramHeader>(0);
  // The fifth of the directories that end the optional header.
  const bool is_64_bit = optional.has_at(0, "\x0b\x02");
  const size_t certificates = (is_64_bit ? 112 : 96) + 4 * 8;
  if (optional.holds(certificates, 8)) {
    layout.signature_entry = start + sizeof header + certificates;
    layout.signature_offset = optional.read<Le32>(certificates);
    layout.signature_size = optional.read<Le32>(certificates + 4);
  }
  return layout;
}

}  // namespace piggy::image
