#include "link/map/totals.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "link/map/region_use.h"

namespace piggy::link {
namespace {

enum class Home : uint8_t { flash, ram, window };

bool is_declared_read_only(const Region& region) {
  const uint8_t attributes = region.declaration->attributes;
  return attributes != 0 && (attributes & script::MemoryRegion::kData) == 0;
}

// Where each output section runs. Its flags cannot tell, since .init_array is writable and lives in
// flash. So a region is RAM if something is copied to it, or it holds zeros and may be written.
std::vector<Home> homes_of_sections(const Layout& layout) {
  std::unordered_set<const Region*> ram;
  for (const OutputSection& section : layout.sections) {
    const Region* region = region_of(section.address, section.region, layout);
    if (region == nullptr || !section.takes_memory()) continue;
    if (section.is_stored_elsewhere() ||
        (!section.has_content() && !is_declared_read_only(*region))) {
      ram.insert(region);
    }
  }
  std::vector<Home> homes;
  for (const OutputSection& section : layout.sections) {
    const Region* region = region_of(section.address, section.region, layout);
    const bool is_writable = (section.flags & elf::kSectionWrite) != 0;
    const bool in_ram =
        region != nullptr ? ram.contains(region)
                          : section.is_stored_elsewhere() || !section.has_content() || is_writable;
    homes.push_back(in_ram ? Home::ram : Home::flash);
  }
  for (const Window& window : layout.windows) {
    for (const OutputId member : window.members) homes[member] = Home::window;
  }
  return homes;
}

// A part of an output section, of which `stored` bytes are in the image.
Sizes sizes_of_part(uint32_t flags, bool has_content, uint64_t size, uint64_t stored, Home home) {
  Sizes sizes = {.flash = stored,
                 .ram = home == Home::ram ? size : 0,
                 .overlaid = home == Home::window ? size : 0};
  if (!has_content) {
    sizes.zeros = size;
  } else if ((flags & elf::kSectionExecute) != 0) {
    sizes.code = size;
  } else {
    ((flags & elf::kSectionWrite) != 0 ? sizes.data : sizes.constants) = size;
  }
  return sizes;
}

void put_largest_first(std::vector<Contributor>& list) {
  std::ranges::stable_sort(list, std::greater(), [](const auto& each) { return each.sizes.sum(); });
}

std::vector<Contributor> grouped_by_library(const Inputs& inputs, const std::vector<Sizes>& sizes) {
  std::vector<Contributor> files;
  std::unordered_map<std::string_view, size_t> libraries;
  for (FileId id = 0; id < inputs.files.size(); ++id) {
    const ObjectFile& file = inputs.files[id];
    if (sizes[id].sum() == 0) continue;
    if (file.archive.empty()) {
      files.push_back({file.name, sizes[id]});
      continue;
    }
    const auto [found, is_new] = libraries.try_emplace(file.archive, files.size());
    if (is_new) files.push_back({file.archive});
    files[found->second].sizes += sizes[id];
    files[found->second].members.push_back({file.name, sizes[id]});
  }
  for (Contributor& file : files) put_largest_first(file.members);
  put_largest_first(files);
  return files;
}

}  // namespace

Sizes& Sizes::operator+=(const Sizes& other) {
  code += other.code;
  constants += other.constants;
  data += other.data;
  zeros += other.zeros;
  flash += other.flash;
  ram += other.ram;
  overlaid += other.overlaid;
  return *this;
}

Totals totals_by_file(const Inputs& inputs, const Layout& layout) {
  Totals totals;
  std::vector<Sizes> by_file(inputs.files.size());
  const std::vector<Home> homes = homes_of_sections(layout);
  for (OutputId id = 0; id < layout.sections.size(); ++id) {
    const OutputSection& section = layout.sections[id];
    if (!section.takes_memory()) continue;
    // The share of the stored size that the first `bytes` have, so that the shares add up.
    const auto stored = [&](uint64_t bytes) { return bytes * section.stored_size / section.size; };
    uint64_t counted = 0;
    const auto next_part = [&](uint32_t flags, bool has_content, uint64_t size) {
      counted += size;
      return sizes_of_part(flags, has_content && section.has_content(), size,
                           stored(counted) - stored(counted - size), homes[id]);
    };
    for (const SectionId input_id : section.inputs) {
      const InputSection& input = inputs.sections[input_id];
      by_file[input.file] += next_part(input.flags, input.has_content(), input.size);
    }
    if (counted < section.size) {
      totals.padding += next_part(section.flags, true, section.size - counted);
    }
  }
  for (const Window& window : layout.windows) totals.windows.ram += window.size;
  totals.files = grouped_by_library(inputs, by_file);
  return totals;
}

}  // namespace piggy::link
