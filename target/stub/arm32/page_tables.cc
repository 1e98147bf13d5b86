// In both formats the entries for all blocks take 16 KiB in a row. Tables of pages follow them.
#include "stub/arm32/page_tables.h"

#include "stub/mapping.h"
#include "stub/plan/placement.h"

namespace piggy::stub::arm32 {
namespace {

constexpr Address kBlockEntriesSize = 16 * kKiB;
constexpr uint32_t kKindBits = 3;

// The low bits of each kind of entry.
struct Format {
  uint32_t is_long;  // 1 doubles the size of a block and that of an entry
  Attributes block, page;
  uint32_t table;
};

Format format_for(const cpu::Core& core) {
  if (core.mode == cpu::Mode::hyp) {
    constexpr uint32_t kBlock = 1 | 1 << 6 | 1 << 10;  // writable, and accessed already
    constexpr uint32_t kWriteBack = 1 << 2;
    return {1, {kBlock | kWriteBack, kBlock}, {kBlock | 2 | kWriteBack, kBlock | 2}, 3};
  }
  const Attributes sections = sections_for(core.id, core.architecture);
  return {0, sections, pages_like(sections, core.architecture),
          coarse_table_like(sections, core.architecture)};
}

uint32_t* words_at(Address address) { return reinterpret_cast<uint32_t*>(pointer_to(address)); }

// Fills `size` bytes with entries for devices, `step` apart.
void fill(const Format& format, Address table, Address size, uint32_t entry, uint32_t step) {
  constexpr uint32_t kLongExecuteNever = 1 << (54 - 32);
  const bool is_long = format.is_long != 0;
  for (uint32_t *word = words_at(table), *end = words_at(table + size); word != end;
       entry += step) {
    *word++ = entry;
    if (is_long) *word++ = kLongExecuteNever;
  }
}

void put(const Format& format, uint32_t* entry, Address value) {
  entry[format.is_long] = 0;
  entry[0] = static_cast<uint32_t>(value);
}

}  // namespace

void build_tables(const cpu::Core& core, const cpu::Ranges& cached, const Board& board,
                  Address tables) {
  const Format format = format_for(core);
  const Address end = tables + kPageTablesSize;
  const uint32_t block_size = kMiB << format.is_long;
  const Address page_table_size = kKiB << 2 * format.is_long;
  Address blocks = tables;
  if (format.is_long != 0) {
    blocks += kPageSize;
    for (Address i = 0; i < 4; ++i) {
      put(format, words_at(tables) + 2 * i, (blocks + i * kPageSize) | format.table);
    }
  }
  fill(format, blocks, kBlockEntriesSize, format.block.device, block_size);

  Address free = blocks + kBlockEntriesSize;
  for (const Range& range : cached) {
    for (Range unit = {0, range.start}; unit.end < range.end;) {
      unit = unit_to_map(unit.end, range, block_size, board);
      const auto block = static_cast<uint32_t>(round_down(unit.start, block_size));
      uint32_t* const entry = words_at(blocks) + block / kMiB;
      if (((*entry ^ format.table) & kKindBits) != 0) {
        // The long format has room for seven tables. After that, a whole block has to do.
        if (unit.size() > kPageSize || free == end) {
          put(format, entry, block | format.block.memory);
          continue;
        }
        fill(format, free, page_table_size, block | format.page.device, kPageSize);
        put(format, entry, free | format.table);
        free += page_table_size;
      }
      const Address page = (unit.start - block) / kPageSize;
      put(format, words_at(round_down(*entry, kKiB)) + (page << format.is_long),
          unit.start | format.page.memory);
    }
  }
}

}  // namespace piggy::stub::arm32
