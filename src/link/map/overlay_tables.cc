#include "link/map/overlay_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace piggy::link {
namespace {

using overlay::ImageSummary;
using overlay::Summary;
using overlay::WindowSummary;

std::string hex(uint32_t address) { return fmt::format("{:#010x}", address); }

Table windows(const Summary& summary) {
  Table table = {"Overlay windows", "<>>>", {{"Window", "Size", "Members", "Bytes saved"}}};
  for (const WindowSummary& window : summary.windows) {
    uint64_t total = 0;
    for (const ImageSummary& member : window.members) total += member.size;
    table.rows.push_back({hex(window.address), with_commas(window.size),
                          with_commas(window.members.size()),
                          with_commas(total - std::min<uint64_t>(total, window.size))});
  }
  return table;
}

Table images(const Summary& summary) {
  Table table = {"Overlays and packed data",
                 "<<><>>>><",
                 {{"Section", "Runs at", "Size", "Stored at", "Stored", "Flash saved",
                   "Instructions a load", "Loads", "Notes"}}};
  const auto add = [&](const ImageSummary& image) {
    std::string notes = image.codec;
    const auto note = [&](bool applies, const std::string& text) {
      if (applies) notes += (notes.empty() ? "" : ", ") + text;
    };
    note(image.entries != 0, fmt::format("entries: {}", image.entries));
    note(image.pinned, "pinned");
    note(image.wiped_after_use, "wiped after use");
    const bool is_stored = image.stored_size != 0;
    table.rows.push_back(
        {image.name, hex(image.address), with_commas(image.size),
         is_stored ? hex(image.load_address) : "-", with_commas(image.stored_size),
         with_commas(is_stored ? image.size - std::min(image.size, image.stored_size) : 0),
         image.load_time != 0 ? with_commas(image.load_time) : "",
         image.loads != 0 ? with_commas(image.loads) : "", notes});
  };
  for (const WindowSummary& window : summary.windows) {
    for (const ImageSummary& member : window.members) add(member);
  }
  for (const ImageSummary& image : summary.data) add(image);
  return table;
}

// A window of n overlays may have n² pairs.
Table evictions(const Summary& summary) {
  constexpr size_t kMostRows = 100;
  Table table = {summary.is_profiled ? "Evictions, as the profile predicts them"
                                     : "Evictions, by the calls that cause them",
                 "<<>>><",
                 {{"Evicted", "By", "Loads", "Instructions", "Calls", "Such as"}}};
  const auto add = [&](const overlay::EvictionSummary& pair) {
    const auto predicted = [&](uint64_t number) {
      return summary.is_profiled ? with_commas(number) : "";
    };
    table.rows.push_back({pair.evicted, pair.by, predicted(pair.loads),
                          predicted(pair.instructions), with_commas(pair.calls), pair.example});
  };
  overlay::EvictionSummary all{fmt::format("all {} pairs", with_commas(summary.evictions.size()))};
  for (const overlay::EvictionSummary& pair : summary.evictions) {
    if (table.rows.size() <= kMostRows) add(pair);
    all.loads += pair.loads;
    all.instructions += pair.instructions;
    all.calls += pair.calls;
  }
  if (summary.evictions.size() > 1) add(all);
  return table;
}

Table costs(const Summary& summary) {
  Table table = {"What the overlay manager takes", "<>", {{"Part", "Bytes"}}};
  const auto add = [&](const std::string& part, uint32_t size) {
    if (size != 0) table.rows.push_back({part, with_commas(size)});
  };
  add("Flash: manager", summary.manager_code);
  add("Flash: decoder", summary.decoder_code);
  add("Flash: table", summary.table);
  add("Flash: veneers and stubs", summary.veneers);
  add("RAM: state", summary.state_ram);
  add("RAM: decoder", summary.decoder_ram);
  return table;
}

void drop_empty_columns(Table& table) {
  for (size_t column = table.sides.size(); column-- > 0;) {
    const auto is_empty = [&](const std::vector<std::string>& row) { return row[column].empty(); };
    if (!std::all_of(table.rows.begin() + 1, table.rows.end(), is_empty)) continue;
    table.sides.erase(column, 1);
    for (std::vector<std::string>& row : table.rows)
      row.erase(row.begin() + static_cast<ptrdiff_t>(column));
  }
}

}  // namespace

std::vector<Table> overlay_tables(const Summary& summary) {
  std::vector<Table> tables = {windows(summary), images(summary), evictions(summary),
                               costs(summary)};
  std::erase_if(tables, [](const Table& table) { return table.rows.size() == 1; });
  for (Table& table : tables) drop_empty_columns(table);
  return tables;
}

std::string to_text(const Table& table) {
  std::vector<size_t> widths(table.sides.size());
  for (const std::vector<std::string>& row : table.rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text = fmt::format("\n{}\n\n", table.title);
  for (const std::vector<std::string>& row : table.rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string cell = printable(row[column]);
      text += table.sides[column] == '>' ? fmt::format("  {:>{}}", cell, widths[column])
                                         : fmt::format("  {:{}}", cell, widths[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace piggy::link
