// The script of a link that names none.
#pragma once

#include "script/source.h"

namespace piggy::link {

script::Source default_script();

}  // namespace piggy::link
