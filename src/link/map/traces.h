// Lists of what a link read and what it left out. All but the rule are safe for a terminal.
#pragma once

#include <string>
#include <vector>

#include "link/map/map.h"

namespace piggy::link {

// Scripts, objects and archives, each once.
std::vector<std::string> files_read(const MapSubject& subject);

std::string trace_files(const MapSubject& subject);
// The files that define the symbol or refer to it.
std::string trace_symbol(const MapSubject& subject, const std::string& name);
std::string collected_sections(const MapSubject& subject);

// --print-icf-sections
std::string folded_sections(const MapSubject& subject);

// Makes the output depend on every file that was read.
std::string make_rule(const MapSubject& subject);

}  // namespace piggy::link
