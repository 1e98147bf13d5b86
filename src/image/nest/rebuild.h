// Putting a file together again, with some of its parts replaced.
//
// Only the containers around a replaced part are made anew, each with the fields that it had. All
// else is copied, so a file with no replacement comes out as the same bytes.
#pragma once

#include <map>

#include "compress/compress.h"
#include "image/nest/nest.h"

namespace piggy::image {

struct Replacement {
  Bytes bytes;
  bool keeps_followers = true;
};

// The keys are parts of one tree. None may lie inside a zImage or a zboot image, or inside another
// part that is replaced, unless it is a follower.
using Replacements = std::map<const Part*, Replacement>;

// `encoder` gives the effort, threads and progress for the streams that must be packed again.
Bytes rebuild(const Part& root, const Replacements& replacements, const compress::Options& encoder,
              Diagnostics& diagnostics);

}  // namespace piggy::image
