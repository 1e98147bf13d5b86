// U-Boot's `source` hands a script to its shell byte for byte. To that shell a carriage return, a
// byte order mark or a no-break space is a letter, and a zero byte is the end of the script.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

namespace piggy::image {

void review_script(ByteView script, Diagnostics& diagnostics, Severity fatal);

}  // namespace piggy::image
