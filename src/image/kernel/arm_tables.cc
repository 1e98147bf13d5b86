#include "image/kernel/arm_tables.h"

#include <algorithm>

#include "base/limits.h"

namespace piggy::image {
namespace {

// The start of Linux's proc_info_list.
struct ProcessorRecord {
  Le32 id, mask, memory_flags, device_flags, setup, architecture_name, elf_name;
};

// The start of __mmap_switched_data.
struct StartupRecord {
  Le32 bss_start, bss_end, stack, processor_id;
};

// Where the Image has two names in a row, such as "armv7" and "v7".
struct Names {
  uint32_t offset, distance;
};

std::vector<Names> find_names(ByteView image) {
  constexpr size_t kLongest = sizeof "armv5tej";
  constexpr size_t kMost = 64;
  std::vector<Names> found;
  for (auto at = image.find("armv"); at && found.size() < kMost; at = image.find("armv", *at + 1)) {
    const size_t length = image.text().substr(*at, kLongest).find('\0');
    if (length != std::string_view::npos &&
        image.has_at(*at + length + 1, image.text().substr(*at + 3, 2))) {
      found.push_back({static_cast<uint32_t>(*at), static_cast<uint32_t>(length + 1)});
    }
  }
  return found;
}

// Calls `visit` with the record at each multiple of 4.
template <class Record, class Visit>
void scan(ByteView image, const Visit& visit) {
  const uint8_t* data = image.data();
  for (size_t at = 0, size = image.size(); at + sizeof(Record) <= size; at += 4) {
    // Both records end with a kernel address, which rules out most places at a glance.
    if (data[at + sizeof(Record) - 1] >= 0x40) visit(*reinterpret_cast<const Record*>(data + at));
  }
}

}  // namespace

bool ProcessorTable::supports(uint32_t midr) const {
  return std::ranges::any_of(entries, [&](const Entry& it) { return (midr & it.mask) == it.id; });
}

std::optional<ProcessorTable> find_processor_table(ByteView image) {
  constexpr uint32_t kDescriptorType = 3;
  constexpr uint32_t kLongFormatBlock = 1;
  const std::vector<Names> all_names = find_names(image);
  if (all_names.empty()) return std::nullopt;
  ProcessorTable table;
  scan<ProcessorRecord>(image, [&](const ProcessorRecord& record) {
    const uint32_t distance = record.elf_name - record.architecture_name;
    if (distance > 16 || record.mask == 0 || (record.id & ~record.mask) != 0) return;
    for (const Names& names : all_names) {
      const uint32_t address = record.architecture_name - names.offset;
      if (distance != names.distance || address % (32 * kKiB) != 0) continue;
      table.entries.push_back({record.id, record.mask});
      table.link_address = address;
      table.needs_lpae = (record.memory_flags & kDescriptorType) == kLongFormatBlock;
    }
  });
  return table.entries.empty() ? std::nullopt : std::optional(table);
}

std::optional<BssBounds> find_bss(ByteView image, uint32_t link_address) {
  constexpr uint32_t kFirstStackInPage = 0xff8;
  std::optional<BssBounds> found;
  scan<StartupRecord>(image, [&](const StartupRecord& record) {
    if (record.stack % (4 * kKiB) == kFirstStackInPage && link_address < record.stack &&
        record.stack < record.bss_start && record.bss_start <= record.processor_id &&
        record.processor_id < record.bss_end && record.bss_end - link_address < 256 * kMiB) {
      found = {record.bss_start - link_address, record.bss_end - link_address};
    }
  });
  return found;
}

}  // namespace piggy::image
