// Which of a file's device trees a new one takes the place of.
//
// A file may carry trees for many boards. A board is known by the first string of its tree's
// `compatible`, and its revisions by `model`. Where those do not single out one tree, the user
// must.
#pragma once

#include <string>
#include <vector>

#include "image/nest/nest.h"

namespace piggy::image {

struct TreeChoice {
  std::string configuration;  // of a FIT: only its trees count
  std::string which;          // a number from the list of trees, or the name of a FIT's image
};

// Returns the old tree, still in its FIT image or stream if it has one. Null if there is none.
// Throws a UsageError that lists the trees if it cannot tell, and warns if the board changes.
const Part* tree_to_replace(const Part& root, const DeviceTreeFacts& fresh,
                            const TreeChoice& choice, Diagnostics& diagnostics);

}  // namespace piggy::image
