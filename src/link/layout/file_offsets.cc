// A loadable segment is a piece of the file that is copied whole, so its sections lie as far apart
// in the file as their load addresses do. Everything else follows the last such segment.
#include <fmt/core.h>

#include <algorithm>

#include "link/layout/segments.h"

namespace piggy::link {
namespace {

using elf::SegmentType;

constexpr uint32_t kFileHeaderSize = size_of_headers(0);

bool holds_headers(const Segment& segment) {
  return segment.holds_file_header || segment.holds_program_headers;
}

class FileLayout {
 public:
  FileLayout(size_t segment_count, const Options& options, Layout& layout)
      : options_(options),
        layout_(layout),
        headers_end_(size_of_headers(segment_count)),
        end_(headers_end_),
        is_placed_(layout.sections.size()) {}

  void place_segment(Segment& segment) {
    segment.alignment = options_.paged ? options_.max_page_size : 1;
    for (const OutputId id : segment.sections) {
      segment.alignment = std::max(segment.alignment, layout_.sections[id].alignment);
    }
    if (segment.sections.empty()) return;
    const OutputSection& first = layout_.sections[segment.sections.front()];
    // A loader maps pages, so offset and address must agree within one.
    const uint64_t start = end_ + ((first.address - end_) & (segment.alignment - 1));
    for (const OutputId id : segment.sections) {
      OutputSection& section = layout_.sections[id];
      if (is_placed_[id]) continue;
      is_placed_[id] = true;
      const uint64_t offset = start + (section.load_address - first.load_address);
      section.file_offset = section.has_content() ? offset : std::max(start, end_);
      if (section.has_content()) end_ = std::max(end_, offset + section.stored_size);
    }
  }

  void place_other_sections() {
    for (OutputId id = 0; id < layout_.sections.size(); ++id) {
      OutputSection& section = layout_.sections[id];
      if (is_placed_[id]) continue;
      if (section.has_content()) end_ = align_up(end_, std::min<uint32_t>(section.alignment, 4096));
      section.file_offset = end_;
      end_ += section.stored_size;
    }
    layout_.file_size = end_;
    if (end_ > UINT32_MAX) {
      layout_.problems.push_back({Severity::error,
                                  "the output would be larger than 4 GiB",
                                  {},
                                  "look for a segment whose sections lie far apart"});
    }
  }

  void measure(SegmentPlan& plan) {
    Segment& segment = plan.segment;
    if (!segment.sections.empty()) measure_sections(segment);
    if (holds_headers(segment)) add_headers(segment);
    if (segment.alignment == 0) segment.alignment = 4;
    if (plan.load_address && *plan.load_address != segment.load_address &&
        segment.type == SegmentType::load && segment.file_size > 0 && !segment.sections.empty()) {
      warn_of_other_load_address(segment, *plan.load_address);
    }
    segment.load_address = plan.load_address.value_or(segment.load_address);
    segment.flags = plan.flags.value_or(segment.flags);
  }

 private:
  // GNU ld pads such a segment up to the section's own load address, or moves only the section.
  void warn_of_other_load_address(const Segment& segment, uint32_t wanted) {
    const OutputSection& first = layout_.sections[segment.sections.front()];
    layout_.problems.push_back(
        {Severity::warning,
         fmt::format("AT in PHDRS loads {} at {:#010x}, but its own load address is {:#010x}",
                     first.name, first.load_address - segment.load_address + wanted,
                     first.load_address),
         {},
         "give the section the same address with AT, which LOADADDR and GNU ld then agree on"});
  }

  void measure_sections(Segment& segment) {
    const OutputSection& first = layout_.sections[segment.sections.front()];
    segment.file_offset = first.file_offset;
    segment.address = first.address;
    segment.load_address = first.load_address;
    for (const OutputId id : segment.sections) {
      const OutputSection& section = layout_.sections[id];
      const bool is_tls = segment.type == SegmentType::tls;
      const uint32_t distance =
          is_tls ? section.address - first.address : section.load_address - first.load_address;
      if (section.has_content()) {
        segment.file_size = std::max(
            segment.file_size, section.file_offset + section.stored_size - segment.file_offset);
      }
      if (section.takes_memory() || is_tls) {
        segment.memory_size = std::max(segment.memory_size, distance + section.size);
      }
      segment.alignment = std::max(segment.alignment, section.alignment);
      segment.flags |= elf::kSegmentRead;
      if (section.flags & elf::kSectionWrite) segment.flags |= elf::kSegmentWrite;
      if (section.flags & elf::kSectionExecute) segment.flags |= elf::kSegmentExecute;
    }
    if (segment.type != SegmentType::load) return;
    segment.memory_size = std::max(segment.memory_size, segment.file_size);
    // With nothing in the file, any offset that agrees with the address will do.
    if (segment.file_size == 0 && !holds_headers(segment)) segment.file_offset %= segment.alignment;
  }

  // Stretches the segment back over the headers.
  void add_headers(Segment& segment) {
    const uint32_t start = segment.holds_file_header ? 0 : kFileHeaderSize;
    segment.flags |= elf::kSegmentRead;
    if (segment.sections.empty()) {
      const uint32_t end = segment.holds_program_headers ? headers_end_ : kFileHeaderSize;
      segment.file_size = segment.memory_size = end - start;
      segment.address = header_address_ + start;
      segment.load_address = header_load_address_ + start;
    } else {
      const uint32_t gap = segment.file_offset - start;
      if (segment.address < gap) {
        layout_.problems.push_back({Severity::error,
                                    fmt::format("there is no room for the headers below {}",
                                                layout_.sections[segment.sections.front()].name),
                                    {},
                                    "start with `. = ADDRESS + SIZEOF_HEADERS`, or take FILEHDR "
                                    "and PHDRS off the segment"});
      }
      segment.address -= gap;
      segment.load_address -= gap;
      segment.file_size += gap;
      segment.memory_size += gap;
      header_address_ = segment.address - start;
      header_load_address_ = segment.load_address - start;
    }
    segment.file_offset = start;
  }

  const Options& options_;
  Layout& layout_;
  const uint32_t headers_end_;
  uint64_t end_;
  std::vector<bool> is_placed_;
  uint32_t header_address_ = 0;
  uint32_t header_load_address_ = 0;
};

}  // namespace

void lay_out_file(std::vector<SegmentPlan> plans, const Options& options, Layout& layout) {
  std::vector<SegmentPlan*> loads;
  for (SegmentPlan& plan : plans) {
    if (plan.segment.type == SegmentType::load) loads.push_back(&plan);
  }
  std::stable_partition(loads.begin(), loads.end(),
                        [](const SegmentPlan* plan) { return holds_headers(plan->segment); });

  FileLayout file(plans.size(), options, layout);
  for (SegmentPlan* plan : loads) file.place_segment(plan->segment);
  file.place_other_sections();
  for (SegmentPlan* plan : loads) file.measure(*plan);
  for (SegmentPlan& plan : plans) {
    if (plan.segment.type != SegmentType::load) file.measure(plan);
    layout.segments.push_back(std::move(plan.segment));
  }
}

}  // namespace piggy::link
