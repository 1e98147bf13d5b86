// Finds, for each input section, the first pattern of the script that takes it.
#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "link/input/inputs.h"
#include "link/options/options.h"
#include "script/script.h"

namespace piggy::link {

struct Match {
  const script::OutputSection* output = nullptr;  // none for an orphan
  const script::InputSections* description = nullptr;
  bool kept = false;  // some KEEP matches it, even one that does not take it
};

// GNU ld makes sections such as .glue_7 in every link. They stay empty, but give their alignment
// and flags to the output section that takes them, and as orphans they guide the orphans after.
struct Phantom {
  InputSection section;
  Match match = {};
};

// A section that a pattern matches, whether or not it takes it.
struct Candidate {
  SectionId section;
  uint32_t pattern;  // among those of its description

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 that a comparison is tested against
  friend auto operator<=>(const Candidate&, const Candidate&) = default;
};

struct Matches {
  std::vector<Match> sections;  // by SectionId; of a section that is not live, only `kept`
  // Only for descriptions whose patterns sort differently.
  std::unordered_map<const script::InputSections*, std::vector<Candidate>> candidates;
  std::vector<Phantom> phantoms;
  // With --enable-non-contiguous-regions, where else a section may go: the first description that
  // matches it in each later output section.
  std::unordered_map<SectionId, std::vector<const script::InputSections*>> spares;
  // Those that ONLY_IF_RO or ONLY_IF_RW takes out of the script.
  std::unordered_set<const script::OutputSection*> disabled;

  bool is_disabled(const script::OutputSection& section) const {
    return disabled.contains(&section);
  }
};

// Whether the section gets an output section of its own: by --unique=PATTERN or, in a partial link,
// as a member of a group.
bool is_unique(const InputSection& section, const Options& options);

// The tables of -pie that no pattern takes go under one name.
InputSection as_orphan(InputSection section);

struct Matched {
  Matches matches;
  Edits edits;  // discard what /DISCARD/ takes, and add the attributes that a pattern takes astray
};

Matched match_sections(const script::Script& script, const Inputs& inputs, const Options& options);

}  // namespace piggy::link
