// An input as its tree of parts.
#pragma once

#include "image/nest/nest.h"
#include "job/files.h"

namespace piggy::job {

// What the parts' offsets count from. The two differ with --offset.
enum class Origin { file, image };

// The result views the file. Throws, with its first bytes, for a file of no known kind.
image::Part open_image(const InputFile& input, Origin origin = Origin::file);
// Throws for damage too.
image::Part open_sound_image(const InputFile& input);

}  // namespace piggy::job
