#include "link/output/comment.h"

#include <algorithm>

namespace piggy::link {
namespace {

constexpr std::string_view kName = ".comment";
constexpr std::string_view kLine = "Linker: piggy " PIGGY_VERSION;

bool is_in_a_segment(OutputId id, const Layout& layout) {
  return std::ranges::any_of(layout.segments, [&](const Segment& segment) {
    return std::ranges::count(segment.sections, id) != 0;
  });
}

OutputSection& comment_section(Layout& layout) {
  for (OutputId id = 0; id < layout.sections.size(); ++id) {
    OutputSection& section = layout.sections[id];
    if (section.name == kName && !section.is_allocated() && section.has_content() &&
        !is_in_a_segment(id, layout)) {
      return section;
    }
  }
  return layout.sections.emplace_back(
      OutputSection{.name = std::string(kName),
                    .flags = elf::kSectionMerge | elf::kSectionStrings,
                    .entry_size = 1});
}

}  // namespace

InputSection comment_probe(FileId file) {
  return {.name = kName,
          .file = file,
          .flags = elf::kSectionMerge | elf::kSectionStrings,
          .entry_size = 1};
}

bool wants_comment(SectionId probe, const Matches& matches, const Inputs& inputs,
                   const Options& options) {
  const bool is_orphan = matches.sections[probe].output == nullptr;
  // In an object, it would vouch for whichever linker comes next.
  return inputs.sections[probe].is_live() && !options.relocatable &&
         !(is_orphan && options.orphan_handling == OrphanHandling::discard);
}

// The section moves to the end of the file, where it has room to grow.
Layout with_linker_comment(Layout layout) {
  OutputSection& section = comment_section(layout);
  // What comes before may not end in a NUL.
  const bool needs_separator = section.size != 0 && (section.flags & elf::kSectionStrings) == 0;
  const uint32_t start = section.size + (needs_separator ? 1 : 0);
  const uint64_t offset = align_up(layout.file_size, section.alignment);
  const uint64_t end = offset + section.size + kLine.size() + 2;
  if (end > UINT32_MAX) throw Error("the output would be over 4 GiB", "strip it, with -S");

  section.patches.push_back({start, kLine.size(), ByteView(kLine).copy()});
  section.size = section.stored_size = start + kLine.size() + 1;
  section.file_offset = offset;
  layout.file_size = section.file_offset + section.size;
  return layout;
}

}  // namespace piggy::link
