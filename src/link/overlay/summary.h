// What a link made of its overlays, as plain values for the map and its HTML page.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace piggy::link::overlay {

// A section that is stored at one address and runs at another.
struct ImageSummary {
  std::string name;
  uint32_t address = 0;
  uint32_t size = 0;
  uint32_t load_address = 0;
  uint32_t stored_size = 0;  // less than `size` if it is packed, and 0 for a buffer
  std::string codec = {};    // empty unless it is packed
  uint32_t entries = 0;      // functions that are reached through a veneer
  uint64_t load_time = 0;    // in instructions; 0 without the manager
  uint64_t loads = 0;        // in the profile
  bool pinned = false;
  bool wiped_after_use = false;
};

// Sections whose run addresses overlap. The RAM that it saves is their sum less its size.
struct WindowSummary {
  uint32_t address = 0;
  uint32_t size = 0;
  std::vector<ImageSummary> members = {};
};

// Two overlays of a window, of which one may have to be loaded again after the other.
struct EvictionSummary {
  std::string evicted;
  std::string by;
  uint64_t loads = 0;  // of the first for that reason, in the profile
  uint64_t instructions = 0;
  uint32_t calls = 0;  // direct ones from the first that lead, at once or further on, to the other
  std::string example = {};  // "f calls g"
};

struct Summary {
  std::vector<WindowSummary> windows;      // empty if the link has no overlays
  std::vector<ImageSummary> data;          // what piggy_unpack_data() sets up
  std::vector<EvictionSummary> evictions;  // the costliest first
  bool is_profiled = false;
  bool automatic = false;  // calls load their overlays

  // In bytes; all 0 if the program has no manager.
  uint32_t manager_code = 0;  // without the decoder
  uint32_t decoder_code = 0;
  uint32_t table = 0;
  uint32_t veneers = 0;
  uint32_t state_ram = 0;
  uint32_t decoder_ram = 0;
};

}  // namespace piggy::link::overlay
