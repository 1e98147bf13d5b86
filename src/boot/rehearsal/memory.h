// A board's RAM while it boots: what is in it that is still needed, and what goes wrong when more
// is written.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "boot/facts/scenario.h"

namespace piggy::boot {

using stub::Address;
using stub::Range;

// The addresses that a user can change, from the hardest to the easiest. Where two things collide,
// the easier one gives way. `environment` is for what U-Boot has moved by its variables.
enum class Knob { none, load, file, tree, initrd, environment };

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
  std::string topic;       // the same for findings that differ only in their numbers
};

struct Trace {
  std::vector<Stage> stages;
  std::vector<Finding> findings;
  Range kernel;  // with its bss
};

// Whether one bank has all of the range.
bool holds(const Banks& banks, const Range& range);
// As evidence: the region, and then each bank under that name.
std::vector<Region> with_banks(const Region& region, const char* name, const Banks& banks);

class Memory {
 public:
  explicit Memory(const Scenario& scenario) : scenario_(scenario) {}

  const Scenario& scenario() const { return scenario_; }
  // What the stub and the kernel are told, and what is really there.
  const stub::Board& board() const { return scenario_.board; }
  const Banks& ram() const { return scenario_.ram; }
  bool is_ram(const Range& range) const { return holds(ram(), range); }

  // Finds fault if the region leaves RAM or covers another. An empty one is ignored.
  void write(Region region);
  // For what was placed by somebody who knows the rest. It need only be in RAM, or in flash.
  void keep(Region region);
  void keep_in_flash(Region region);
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
  void check_reservations(const Region& region);

  const Scenario& scenario_;
  Range flash_;
  std::vector<Region> regions_;
  std::set<std::pair<std::string, Knob>> told_;
  Trace trace_;
};

// "0x40008000-0x402eec40"; the end is the first address past it.
std::string to_string(const Range& range);

}  // namespace piggy::boot
