// The script of a link that names none.
#pragma once

#include "script/source.h"

namespace piggy::link {

// For a program, for one that is linked with -pie, and for -r.
enum class DefaultScript : uint8_t { fixed, movable, partial };

script::Source default_script(DefaultScript kind);

}  // namespace piggy::link
