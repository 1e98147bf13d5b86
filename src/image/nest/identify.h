// What a file is, judged by its first bytes and never by its name.
#pragma once

#include <optional>
#include <string>

#include "abi/payload.h"
#include "base/bytes.h"

namespace piggy::image {

enum class Kind {
  unknown,  // which a 32-bit ARM Image is too, for it has no header
  empty,
  elf,
  zimage,
  prefixed,  // a zImage with something before it; identify() knows only code that falls through
  arm64_image,
  efi_zboot,
  uimage,
  device_tree,  // or a FIT
  stream,       // of one of piggy's codecs
  bzip2,
  // These take more than the first bytes, so only open_nest() finds them.
  arm_image,
  fit,
  fit_image,
  padding,
};

Kind identify(ByteView input);

// The codec of the stream that starts here, if one does.
std::optional<abi::Codec> codec_of(ByteView input);

// Whether the header allows an .lzma stream within the limit. codec_of() asks for usual values too.
bool may_be_lzma(ByteView input);

// The container of `lz4 -l`, which the kernel reads and U-Boot does not.
bool is_legacy_lz4(ByteView input);

// An arm64 Image has it, and so has piggy's zImage of one.
bool has_arm64_header(ByteView input);

// Whether the first words are unconditional ARM instructions, as those of any 32-bit kernel are.
bool starts_with_arm_code(ByteView input);

// Nothing but zeros or erased flash.
bool is_padding(ByteView bytes);

// Completes "this is ...": "a zImage", "compressed with xz".
std::string describe(ByteView input);

}  // namespace piggy::image
