#include "stub/arm32/page_tables.h"

namespace piggy::stub::arm32 {

void build_section_table(const cpu::Ranges& cached, Sections sections, uint32_t* table) {
  for (uint32_t i = 0; i < 4096; ++i) table[i] = i << 20 | sections.device;
  for (const Range& range : cached) {
    const auto last = static_cast<uint32_t>(lower((range.end - 1) >> 20, 4095));
    for (auto i = static_cast<uint32_t>(range.start >> 20); i <= last; ++i) {
      table[i] = i << 20 | sections.memory;
    }
  }
}

void build_hyp_tables(const cpu::Ranges& cached, uint64_t* tables) {
  constexpr uint32_t kEntriesInPage = 512;
  constexpr uint32_t kTable = 3;
  constexpr uint32_t kBlock = 1 | 1 << 6 | 1 << 10;  // writable, and accessed already
  constexpr uint32_t kWriteBack = 1 << 2;
  constexpr uint64_t kExecuteNever = uint64_t{1} << 54;

  uint64_t* blocks = tables + kEntriesInPage;
  for (uint32_t i = 0; i < 4; ++i) tables[i] = address_of(blocks + i * kEntriesInPage) | kTable;
  for (uint32_t i = 0; i < 4 * kEntriesInPage; ++i) blocks[i] = i << 21 | kBlock | kExecuteNever;
  for (const Range& range : cached) {
    const auto last = static_cast<uint32_t>(lower((range.end - 1) >> 21, 4 * kEntriesInPage - 1));
    for (auto i = static_cast<uint32_t>(range.start >> 21); i <= last; ++i) {
      blocks[i] = i << 21 | kBlock | kWriteBack;
    }
  }
}

}  // namespace piggy::stub::arm32
