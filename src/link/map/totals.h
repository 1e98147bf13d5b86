// What each library and each object file adds to the program.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "link/input/inputs.h"
#include "link/layout/layout.h"

namespace piggy::link {

// In bytes. Each counts once in the first four, and wherever it takes room in the others.
struct Sizes {
  uint64_t code = 0;
  uint64_t constants = 0;
  uint64_t data = 0;
  uint64_t zeros = 0;

  uint64_t flash = 0;     // in a packed section, the input's share of the stream
  uint64_t ram = 0;       // outside windows
  uint64_t overlaid = 0;  // in overlays, which share their RAM

  uint64_t sum() const { return code + constants + data + zeros; }
  Sizes& operator+=(const Sizes& other);
};

struct Contributor {
  std::string name;
  Sizes sizes = {};
  std::vector<Contributor> members = {};  // of a library
};

struct Totals {
  // Libraries, and objects that are in none. The largest is first, as among members.
  std::vector<Contributor> files;
  Sizes padding;  // the rest of the output sections: alignment, and what the script adds
  Sizes windows;  // the RAM that overlays share
};

// Leaves out the files that add nothing.
Totals totals_by_file(const Inputs& inputs, const Layout& layout);

}  // namespace piggy::link
