// Intel HEX and Motorola S-records: memory as lines of text, for flash programmers and boot ROMs.
// Unlike a flat binary they carry their addresses, and leave gaps out. The text is that of objcopy.
#pragma once

#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace piggy::image {

// `pieces` are in rising order, and each starts a new record.
Bytes intel_hex(const std::vector<Piece>& pieces, uint64_t entry);
Bytes s_records(const std::vector<Piece>& pieces, uint64_t entry, std::string_view title);

}  // namespace piggy::image
