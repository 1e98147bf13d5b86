#include "link/layout/check/checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace piggy::link {
namespace {

void check_segment_rights(const Layout& layout, Diagnostics& diagnostics) {
  constexpr uint32_t kAll = elf::kSegmentRead | elf::kSegmentWrite | elf::kSegmentExecute;
  for (const Segment& segment : layout.segments) {
    if (segment.type != elf::SegmentType::load || segment.flags != kAll) continue;
    diagnostics.warn(
        fmt::format("the segment at {:#010x} is both writable and executable", segment.address));
  }
}

}  // namespace

std::vector<const OutputSection*> load_images(const Layout& layout) {
  std::vector<const OutputSection*> images;
  for (const OutputSection& section : layout.sections) {
    if (section.is_loaded()) images.push_back(&section);
  }
  std::stable_sort(images.begin(), images.end(),
                   [](const auto* a, const auto* b) { return a->load_address < b->load_address; });
  return images;
}

std::string describe_range(const OutputSection& section, uint64_t start, uint64_t size) {
  return fmt::format("{:<16} {:#010x} to {:#010x}, {} bytes", section.name, start, start + size - 1,
                     with_commas(size));
}

void check_layout(const Addresses& addresses, const Placement& placement, const Options& options,
                  Diagnostics& diagnostics) {
  const Layout& layout = addresses.layout();
  const SymbolTable& symbols = addresses.symbols();
  const bool calls_are_managed = options.overlays.automatic;
  check_regions(layout, placement, addresses.inputs(), diagnostics);
  if (options.check_sections) check_overlaps(layout, placement, symbols, diagnostics);
  check_cross_references(addresses, *placement.script, diagnostics);
  // Advice about a layout that is wrong anyway would only hide the errors.
  if (diagnostics.has_errors()) return;
  check_orphans_of_overlays(layout, placement, diagnostics);
  check_copies(layout, placement, symbols, calls_are_managed, diagnostics);
  if (!calls_are_managed) check_calls_in_windows(addresses, diagnostics);
  if (options.warn_rwx_segments) check_segment_rights(layout, diagnostics);
}

}  // namespace piggy::link
