// The SORT family and --sort-section.
#pragma once

#include "link/layout/place/match.h"
#include "link/layout/place/placement.h"

namespace piggy::link {

bool has_mixed_sorts(const script::InputSections& description, SortSections by_default);

// `list` holds what a description took, in the order of the files.
void sort_inputs(InputList& list, const Matches& matches, const Inputs& inputs,
                 SortSections by_default);

}  // namespace piggy::link
