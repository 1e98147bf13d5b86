// Finds a place for the input sections that no pattern takes.
#pragma once

#include <span>

#include "link/layout/place/draft.h"

namespace piggy::link {

struct Orphan {
  const InputSection* section;
  SectionId id;  // kNone for a phantom
  bool kept;
  bool is_signature = false;  // piggy's own .comment, which must not move anything
  // In a partial link, namesakes are joined only if they have the same number here.
  uint32_t variety = 0;
};

// Gives the output section of each.
std::vector<uint32_t> place_orphans(std::span<const Orphan> orphans, const Options& options,
                                    Draft& draft);

}  // namespace piggy::link
