// The flat image: an ELF's sections, each at its load address, with zeros in between.
//
// Load addresses matter even for a kernel, whose exception vectors run at 0xffff0000 but are stored
// among its init code. The bytes are those of `objcopy -O binary`.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "elf/reader.h"

namespace piggy::image {

struct FlatOptions {
  std::vector<std::string> remove;  // section names, with the shell's wildcards
  bool remove_as_kbuild = true;     // also drop .comment, and on arm64 .note and the build id
  bool allow_padding = false;       // only warn about an image that is nearly all padding
};

struct Flat {
  Bytes bytes;
  uint64_t load_address = 0;  // of the first byte
};

// The sections that a flat image holds, in the file's order.
std::vector<elf::Section> stored_sections(const elf::File& file, const FlatOptions& options);

Flat flatten(const elf::File& file, const FlatOptions& options, Diagnostics& diagnostics);

}  // namespace piggy::image
