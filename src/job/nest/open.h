// An input as its tree of parts.
#pragma once

#include "image/nest/nest.h"
#include "job/files.h"

namespace piggy::job {

// The result views the file. Throws, with its first bytes, for a file of no known kind.
image::Part open_image(const InputFile& input);
// Throws for damage too.
image::Part open_sound_image(const InputFile& input);

}  // namespace piggy::job
