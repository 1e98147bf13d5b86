// Will it boot on this board, and will it be slow?
#pragma once

#include "boot/rehearsal/remedy.h"
#include "boot/timing/time_model.h"

namespace piggy::boot {

// What the user says about the board and its loader.
struct Setup {
  std::vector<Range> ram;  // empty: as the device tree has it
  Bytes tree;              // the loader's, after image::checked_tree; empty if not given
  Layout layout;           // without what the file itself says
  const Core* core = nullptr;
  unsigned mhz = 0;
  Loader loader;
};

struct Omission {
  std::string subject;
  std::string option;  // empty if there is none
};

struct Verdict {
  std::vector<Range> ram;
  std::vector<Stage> stages;  // none if the setup says too little
  Remedies remedies;
  std::optional<Estimate> unpacking;  // for piggy's stub, given a core
  // What the boot depends on and the setup leaves open, each with the option that would settle it.
  std::vector<Omission> not_judged;
};

// The boot would fail if an error is among the diagnostics.
Verdict check(const Subject& subject, const Setup& setup, Diagnostics& diagnostics);

}  // namespace piggy::boot
