// Lists of what a link read and what it left out. All but the rule are safe for a terminal.
#pragma once

#include <string>
#include <vector>

#include "link/link.h"

namespace piggy::link {

// Scripts, objects and archives, each once.
std::vector<std::string> files_read(const Program& program);

std::string trace_files(const Program& program);
// The files that define the symbol or refer to it.
std::string trace_symbol(const Program& program, const std::string& name);
std::string collected_sections(const Program& program);

// Makes `output` depend on every file that was read.
std::string make_rule(const Program& program, const std::string& output);

}  // namespace piggy::link
