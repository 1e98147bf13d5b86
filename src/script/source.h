// Script text, places in it, and messages that point at those places with a caret.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/error.h"

namespace piggy::script {

struct Source {
  std::string name;
  std::string text;
  std::vector<uint32_t> line_ends = {};  // the lexer finds them
};

// Valid as long as the Script that owns the source.
struct Location {
  const Source* source = nullptr;
  uint32_t offset = 0;
};

// "board.ld:12:5", or nothing for a place that no script holds.
std::string to_string(Location location);

// The message behind its place, then the line with a caret under that place.
Diagnostic diagnose(Severity severity, Location location, const std::string& message,
                    std::string help = {});
[[noreturn]] void fail_at(Location location, const std::string& message, std::string help = {});

}  // namespace piggy::script
