// Branch filters over a whole buffer, in place. target/decode/filter.h says how they work.
#pragma once

#include "compress/compress.h"

namespace piggy::compress {

void apply_filter(Bytes& data, Filter filter);
void undo_filter(Bytes& data, Filter filter);

}  // namespace piggy::compress
