#include "image/flat/flat.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "image/flat/records.h"

namespace piggy::image {
namespace {

using elf::Section;

// A gap below this size may be a flash layout. A larger one is the distance between two memories.
constexpr uint64_t kPlausiblePadding = 16 * kMiB;
// objcopy fills in pieces of this size, which shows in where its records start.
constexpr size_t kFillerSize = 8 * kKiB;

bool matches(const std::string& pattern, const Section& section) {
  return fnmatch(pattern.c_str(), std::string(section.name).c_str(), 0) == 0;
}

bool is_listed(const std::vector<std::string>& patterns, const Section& section) {
  bool listed = false;
  for (const std::string& pattern : patterns) {
    if (pattern.starts_with('!') && matches(pattern.substr(1), section)) return false;
    listed = listed || matches(pattern, section);
  }
  return listed;
}

bool kbuild_removes(const elf::File& file, std::string_view name) {
  return name == ".comment" || (file.machine == elf::Machine::aarch64 &&
                                (name == ".note" || name == ".note.gnu.build-id"));
}

uint64_t load_end(const Section& section) { return section.load_address + section.size; }

// Also those that are empty, since gaps are filled up to them.
std::vector<Section> chosen_sections(const elf::File& file, const FlatOptions& options) {
  std::vector<Section> chosen;
  for (const Section& section : file.sections) {
    const bool is_removed = is_listed(options.remove, section);
    const bool is_wanted = is_listed(options.only, section);
    if (is_removed && is_wanted) {
      throw Error(fmt::format("{} is named both to be removed and to be kept", section.name));
    }
    if (is_removed || (!is_wanted && !options.only.empty())) continue;
    if (!section.is_allocated() || section.type == elf::SectionType::nobits) continue;
    if (!options.as_objcopy && !is_wanted && kbuild_removes(file, section.name)) continue;
    if (load_end(section) < section.load_address) {
      throw Error(fmt::format("{} loads at {:#x} and runs past the end of the address space",
                              section.name, section.load_address));
    }
    chosen.push_back(section);
  }
  return chosen;
}

std::vector<Section> by_address(std::vector<Section> sections) {
  std::stable_sort(sections.begin(), sections.end(), [](const Section& a, const Section& b) {
    return std::pair(a.load_address, a.size) < std::pair(b.load_address, b.size);
  });
  return sections;
}

// The gaps and the padding that the options ask for, as views of `filler`.
std::vector<Piece> fillings(const std::vector<Section>& sorted, const FlatOptions& options,
                            ByteView filler) {
  std::vector<Piece> pieces;
  uint64_t total = 0;
  for (size_t index = 0; index < sorted.size(); ++index) {
    const bool is_last = index + 1 == sorted.size();
    const uint64_t start = load_end(sorted[index]);
    const uint64_t end = is_last ? options.pad_to : sorted[index + 1].load_address;
    if (end <= start || (!is_last && !options.gap_fill)) continue;
    if (end - start > kMaxFileSize - total) {
      throw Error(fmt::format("filling from {:#x} to {:#x} would go over the limit of {}", start,
                              end, human_size(kMaxFileSize)));
    }
    total += end - start;
    for (uint64_t done = 0; done < end - start; done += filler.size()) {
      pieces.push_back(
          {start + done, filler.slice(0, std::min(filler.size(), end - start - done))});
    }
  }
  return pieces;
}

void check_patterns(const elf::File& file, const std::vector<std::string>& patterns,
                    std::string_view option, Diagnostics& diagnostics) {
  for (const std::string& pattern : patterns) {
    if (!pattern.starts_with('!') &&
        std::none_of(file.sections.begin(), file.sections.end(),
                     [&](const Section& each) { return matches(pattern, each); })) {
      diagnostics.warn(fmt::format("no section matches {} {}", option, pattern));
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
  return {
      Severity::warning,
      fmt::format("the flat image would be {}, nearly all of it padding", human_size(size)),
      {line(low), line(high)},
      fmt::format("drop the stray part with{}, store it with the rest (AT> in the linker "
                  "script), or write Intel HEX with --format ihex; --allow-padding keeps the gap",
                  removals)};
}

void check_padding(const std::vector<Section>& sorted, const FlatOptions& options,
                   Diagnostics& diagnostics) {
  const uint64_t size = load_end(sorted.back()) - sorted.front().load_address;
  uint64_t content = 0;
  for (const Section& section : sorted) content += section.size;
  if (size > content + kPlausiblePadding && content < size / 10) {
    Diagnostic padding = describe_padding(sorted, size, content);
    if (!options.allow_padding) throw Error(padding.message, padding.help, padding.details);
    padding.help.clear();
    diagnostics.add(std::move(padding));
  }
}

std::vector<Piece> counted_from(uint64_t start, std::vector<Piece> pieces) {
  uint64_t content = 0;
  for (Piece& piece : pieces) {
    piece.address -= start;
    content += piece.bytes.size();
  }
  if (std::max(end_of(pieces), content) > kMaxFileSize) {
    throw Error(
        fmt::format("the flat image would be over the limit of {}", human_size(kMaxFileSize)),
        "leave out the distant sections with -R");
  }
  return pieces;
}

}  // namespace

std::optional<FlatFormat> flat_format_named(std::string_view name) {
  if (name == "binary") return FlatFormat::binary;
  if (name == "ihex") return FlatFormat::ihex;
  if (name == "srec") return FlatFormat::srec;
  return std::nullopt;
}

std::vector<Section> stored_sections(const elf::File& file, const FlatOptions& options) {
  std::vector<Section> stored = chosen_sections(file, options);
  std::erase_if(stored, [](const Section& section) { return section.content.empty(); });
  return stored;
}

Flat flatten(const elf::File& file, const FlatOptions& options, Diagnostics& diagnostics) {
  const std::vector<Section> stored = stored_sections(file, options);
  if (!options.as_objcopy) {
    check_patterns(file, options.remove, "--remove", diagnostics);
    check_patterns(file, options.only, "--only", diagnostics);
  }
  if (stored.empty()) {
    const std::string message = "no section has anything to load";
    const std::string help =
        "give the linker's own output, not a file of debug information or one without its section "
        "table, and check the sections that you named";
    if (!options.as_objcopy) throw Error(message, help);
    diagnostics.warn(message, help);
  } else {
    const std::vector<Section> sorted = by_address(stored);
    if (options.format == FlatFormat::binary) check_padding(sorted, options, diagnostics);
    check_overlaps(sorted, diagnostics);
  }
  if (file.type == elf::FileType::relocatable && !options.as_objcopy) {
    diagnostics.warn("this is an object file, so its addresses are not filled in", "link it first");
  }

  const FileContent filler(Bytes(kFillerSize, options.gap_fill.value_or(0)));
  std::vector<Piece> pieces;
  pieces.reserve(stored.size());
  for (const Section& section : stored) pieces.push_back({section.load_address, section.content});
  for (const Piece& piece :
       fillings(by_address(chosen_sections(file, options)), options, filler.bytes())) {
    pieces.push_back(piece);
  }

  uint64_t start = pieces.empty() ? 0 : UINT64_MAX;
  for (const Piece& piece : pieces) start = std::min(start, piece.address);
  if (options.format == FlatFormat::binary) return {counted_from(start, pieces), filler, start};
  std::stable_sort(pieces.begin(), pieces.end(),
                   [](const Piece& a, const Piece& b) { return a.address < b.address; });
  const FileContent text(options.format == FlatFormat::ihex
                             ? intel_hex(pieces, file.entry)
                             : s_records(pieces, file.entry, options.title));
  return {{{0, text.bytes()}}, text, start};
}

}  // namespace piggy::image
