// Finds, for each input section, the first pattern of the script that takes it.
#pragma once

#include <string>
#include <vector>

#include "link/inputs.h"
#include "link/options.h"
#include "script/script.h"

namespace piggy::link {

struct Match {
  const script::InputSections* description = nullptr;  // none for an orphan
  uint32_t pattern = 0;                                // in the description's sections
  bool kept = false;  // some KEEP matches it, even one that does not take it
};

struct Matches {
  std::vector<Match> sections;  // by SectionId
  // Those that ONLY_IF_RO or ONLY_IF_RW takes out of the script.
  std::vector<const script::OutputSection*> disabled;

  bool is_disabled(const script::OutputSection& section) const;
};

// Gives the sections that /DISCARD/ takes Fate::discarded. A section that is added afterwards is an
// orphan, unless it is put into the placement by hand.
Matches match_sections(const script::Script& script, Inputs& inputs, const Options& options);

}  // namespace piggy::link
