// An image's place in a larger file, which repack puts a new image in.
//
// Nothing else in the file moves or changes. A dump does not show its partitions, so the room is
// the old image and the padding after it, unless the user gives a length.
#pragma once

#include <optional>
#include <string>

#include "job/files.h"

namespace piggy::job {

struct Place {
  ByteView file;
  ByteView image;
  std::optional<uint64_t> room;  // from the image's start; unset if the file may grow
  uint8_t fill = 0xff;           // for what a smaller image leaves
  bool is_stated = false;        // by --length
};

// Throws if the image's end is not known, or if it is a part of another image.
Place find_place(const InputFile& input, unsigned threads);

// Writes the file with `fresh` in that place, and returns its size. Throws if that does not fit.
size_t write_in_place_of(const Place& place, ByteView fresh, const std::string& path,
                         Diagnostics& diagnostics);

}  // namespace piggy::job
