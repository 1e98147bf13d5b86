// Program headers, and where each section lies in the file.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "link/layout/estimate.h"

namespace piggy::link {

// A segment before the file is laid out.
struct SegmentPlan {
  Segment segment;
  std::optional<uint32_t> load_address = {};
  std::optional<uint32_t> flags = {};
};

// From PHDRS, or else by grouping the sections. With `loads_headers`, the first segment starts
// with the ELF header if there is room for it.
std::vector<SegmentPlan> plan_segments(const Layout& layout, const Placement& placement,
                                       const Inputs& inputs, const Options& options,
                                       bool loads_headers, Estimate& estimate);

constexpr uint32_t size_of_headers(size_t segments) {
  return sizeof(elf::FileHeader<elf::Little32>) +
         segments * sizeof(elf::SegmentHeader<elf::Little32>);
}

// Sets the sections' file offsets, Layout::segments and Layout::file_size.
void lay_out_file(std::vector<SegmentPlan> plans, const Options& options, Layout& layout);

}  // namespace piggy::link
