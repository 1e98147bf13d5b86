// The flat image: an ELF's sections, each at its load address, with zeros in between.
//
// Load addresses matter even for a kernel, whose exception vectors run at 0xffff0000 but are stored
// among its init code. The bytes are those of `objcopy -O binary`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "base/file.h"
#include "elf/reader.h"

namespace piggy::image {

enum class FlatFormat { binary, ihex, srec };

std::optional<FlatFormat> flat_format_named(std::string_view name);

struct FlatOptions {
  // Section names, with the shell's wildcards. One that starts with ! is an exception to the rest.
  std::vector<std::string> remove;
  std::vector<std::string> only;
  // Keep what kbuild drops (.comment, and on arm64 .note and the build id), say nothing of a
  // pattern that matches no section, and allow an empty image.
  bool as_objcopy = false;
  bool allow_padding = false;  // only warn about an image that is nearly all padding
  std::optional<uint8_t> gap_fill;
  uint64_t pad_to = 0;  // a load address
  FlatFormat format = FlatFormat::binary;
  std::string title;  // for S-records
};

struct Flat {
  std::vector<Piece> pieces;  // by their offsets in the image; views of the ELF file and of `own`
  FileContent own;
  uint64_t load_address = 0;  // of the first byte
};

// The sections that a flat image holds, in the file's order.
std::vector<elf::Section> stored_sections(const elf::File& file, const FlatOptions& options);

Flat flatten(const elf::File& file, const FlatOptions& options, Diagnostics& diagnostics);

}  // namespace piggy::image
