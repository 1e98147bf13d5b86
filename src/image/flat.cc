#include "image/flat.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"

namespace piggy::image {
namespace {

using elf::Section;

// A gap below this size may be a flash layout. A larger one is the distance between two memories.
constexpr uint64_t kPlausiblePadding = 16 * kMiB;

bool matches(const std::string& pattern, const Section& section) {
  return fnmatch(pattern.c_str(), std::string(section.name).c_str(), 0) == 0;
}

bool kbuild_removes(const elf::File& file, std::string_view name) {
  return name == ".comment" || (file.machine == elf::Machine::aarch64 &&
                                (name == ".note" || name == ".note.gnu.build-id"));
}

uint64_t load_end(const Section& section) { return section.load_address + section.size; }

void check_patterns(const elf::File& file, const FlatOptions& options, Diagnostics& diagnostics) {
  for (const std::string& pattern : options.remove) {
    if (std::none_of(file.sections.begin(), file.sections.end(),
                     [&](const Section& each) { return matches(pattern, each); })) {
      diagnostics.warn(fmt::format("no section matches --remove {}", pattern));
    }
  }
}

void check_overlaps(const std::vector<Section>& sorted, Diagnostics& diagnostics) {
  for (size_t index = 1; index < sorted.size(); ++index) {
    if (sorted[index].load_address >= load_end(sorted[index - 1])) continue;
    diagnostics.warn(
        fmt::format("{} and {} both load at {:#010x}, so one overwrites the other",
                    sorted[index - 1].name, sorted[index].name, sorted[index].load_address),
        "give each its own load address in the linker script, or drop one with --remove");
    return;
  }
}

// Names the sections on both sides of the widest gap, and takes the lighter side for the stray.
Diagnostic describe_padding(const std::vector<Section>& sorted, uint64_t size, uint64_t content) {
  size_t split = 1;
  uint64_t widest = 0;
  uint64_t below_split = 0;
  uint64_t below = 0;
  for (size_t index = 1; index < sorted.size(); ++index) {
    below += sorted[index - 1].size;
    const uint64_t end = load_end(sorted[index - 1]);
    if (sorted[index].load_address > end && sorted[index].load_address - end > widest) {
      widest = sorted[index].load_address - end;
      split = index;
      below_split = below;
    }
  }
  const Section& low = sorted.front();
  const Section& high = sorted[split];
  const bool stray_is_low = below_split < content - below_split;
  std::string removals;
  for (size_t index = 0; index < sorted.size(); ++index) {
    if ((index < split) == stray_is_low)
      removals += fmt::format(" --remove {}", sorted[index].name);
  }
  const size_t width = std::max(low.name.size(), high.name.size());
  const auto line = [&](const Section& section) {
    return fmt::format("{:{}}  loads at {:#010x}", section.name, width, section.load_address);
  };
  return {Severity::warning,
          fmt::format("the flat image would be {}, nearly all of it padding", human_size(size)),
          {line(low), line(high)},
          fmt::format("drop the stray part with{}, or store it with the rest (AT> in the linker "
                      "script); --allow-padding keeps the gap",
                      removals)};
}

void check_size(const std::vector<Section>& sorted, uint64_t size, const FlatOptions& options,
                Diagnostics& diagnostics) {
  uint64_t content = 0;
  for (const Section& section : sorted) content += section.size;
  if (size > content + kPlausiblePadding && content < size / 10) {
    Diagnostic padding = describe_padding(sorted, size, content);
    if (!options.allow_padding) throw Error(padding.message, padding.help, padding.details);
    padding.help.clear();
    diagnostics.add(std::move(padding));
  }
  if (std::max(size, content) > kMaxFileSize) {
    throw Error(
        fmt::format("the flat image would be over the limit of {}", human_size(kMaxFileSize)),
        "drop the distant sections with --remove");
  }
}

}  // namespace

std::vector<Section> stored_sections(const elf::File& file, const FlatOptions& options) {
  std::vector<Section> stored;
  for (const Section& section : file.sections) {
    if (!section.is_allocated() || section.content.empty()) continue;
    if (options.remove_as_kbuild && kbuild_removes(file, section.name)) continue;
    if (std::any_of(options.remove.begin(), options.remove.end(),
                    [&](const std::string& pattern) { return matches(pattern, section); })) {
      continue;
    }
    if (load_end(section) < section.load_address) {
      throw Error(fmt::format("{} loads at {:#x} and runs past the end of the address space",
                              section.name, section.load_address));
    }
    stored.push_back(section);
  }
  return stored;
}

Flat flatten(const elf::File& file, const FlatOptions& options, Diagnostics& diagnostics) {
  check_patterns(file, options, diagnostics);
  const std::vector<Section> stored = stored_sections(file, options);
  if (stored.empty()) {
    throw Error("no section has anything to load",
                "give the linker's own output, not a file of debug information or one without its "
                "section table, and check any --remove");
  }
  if (file.type == elf::FileType::relocatable) {
    diagnostics.warn("this is an object file, so its addresses are not filled in", "link it first");
  }

  std::vector<Section> sorted = stored;
  std::stable_sort(sorted.begin(), sorted.end(), [](const Section& a, const Section& b) {
    return a.load_address < b.load_address;
  });
  const uint64_t start = sorted.front().load_address;
  uint64_t end = start;
  for (const Section& section : sorted) end = std::max(end, load_end(section));
  check_size(sorted, end - start, options, diagnostics);
  check_overlaps(sorted, diagnostics);

  Flat flat{Bytes(end - start), start};
  for (const Section& section : stored) {
    overwrite(flat.bytes, section.load_address - start, section.content);
  }
  return flat;
}

}  // namespace piggy::image
