// What both maps say about overlays, before it is set as text or as HTML.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "link/overlay/summary.h"

namespace piggy::link {

struct Table {
  std::string title;
  std::string sides;                           // '<' or '>' for each column
  std::vector<std::vector<std::string>> rows;  // the headings first
};

// Only those that have something in them.
std::vector<Table> overlay_tables(const overlay::Summary& summary);

std::string to_text(const Table& table);

}  // namespace piggy::link
