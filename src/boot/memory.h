// A board's RAM while it boots: what is in it that is still needed, and what goes wrong when more
// is written.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "stub/board.h"

namespace piggy::boot {

using stub::Address;
using stub::Range;

// The addresses that a user can change, from the hardest to the easiest. Where two things collide,
// the easier one gives way.
enum class Knob { none, load, file, tree, initrd };

struct Region {
  std::string name;
  Range range;
  Knob knob = Knob::none;   // what moves it
  bool is_assumed = false;  // its size is a guess, so a collision is only a warning
  bool is_overwritten = false;
};

struct Stage {
  std::string name;
  std::vector<Region> regions;  // in rising order
};

struct Finding {
  Diagnostic diagnostic;
  Knob knob = Knob::none;  // the one that may mend it
};

struct Trace {
  std::vector<Stage> stages;
  std::vector<Finding> findings;
  Range kernel;  // with its bss
};

class Memory {
 public:
  explicit Memory(const stub::Board& board) : board_(board) {}

  const stub::Board& board() const { return board_; }
  bool is_ram(const Range& range) const;

  // Finds fault if the region leaves RAM or covers another. An empty one is ignored.
  void write(Region region);
  // For what needs no check: it is in flash, or was placed by somebody who knows the rest.
  void keep(Region region);
  // The region is no longer needed.
  void release(std::string_view name);
  // Null if there is none of that name.
  const Region* find(std::string_view name) const;

  void report(Severity severity, Knob knob, std::string message,
              const std::vector<Region>& evidence = {}, std::string help = {});
  void end_stage(std::string name);
  Trace finish(const Range& kernel) &&;

 private:
  // One wrong address often hurts the same thing several times over.
  bool is_news(const std::string& victim, Knob knob);
  void check_bounds(const Region& region);

  const stub::Board& board_;
  std::vector<Region> regions_;
  std::set<std::pair<std::string, Knob>> told_;
  Trace trace_;
};

// "0x40008000-0x402eec40"; the end is the first address past it.
std::string to_string(const Range& range);

}  // namespace piggy::boot
