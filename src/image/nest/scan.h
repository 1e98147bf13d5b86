// The images in a flash dump, or behind a first-stage loader.
//
// A container is known by its header and its checksums, and nothing in it is unpacked. A compressed
// stream or an ELF file counts only for what it holds, since a file system is full of them.
#pragma once

#include <optional>
#include <vector>

#include "image/nest/nest.h"

namespace piggy::image {

struct Find {
  Part part;            // as open_outline() gives it, but a stream has no children
  Kind content = {};    // of a stream; Kind::unknown for a cpio archive
  std::string release;  // of the kernel in a stream
  std::optional<Diagnostic> fault;
};

struct Scan {
  std::vector<Find> finds;         // in the order of the file; none lies inside a sound one
  std::optional<Diagnostic> stop;  // the limit that ended it early
};

// A stream that unpacks to more than `limit` is passed over.
Scan scan(ByteView file, unsigned threads, size_t limit = 256 * kMiB);

}  // namespace piggy::image
