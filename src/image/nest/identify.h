// What a file is, judged by its first bytes and never by its name.
#pragma once

#include <string>

#include "base/bytes.h"
#include "compress/compress.h"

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
  android,      // boot.img or vendor_boot.img
  device_tree,  // or a FIT
  stream,       // of one of piggy's codecs
  bzip2,
  // These take more than the first bytes, so only open_nest() finds them.
  arm_image,
  fit,
  fit_image,
  android_section,
  padding,
  signature,
};

Kind identify(ByteView input);

using compress::codec_of;

// An arm64 Image has it, and so has piggy's zImage of one.
bool has_arm64_header(ByteView input);

// Whether the first words are unconditional ARM instructions, as those of any 32-bit kernel are.
bool starts_with_arm_code(ByteView input);

inline bool is_cpio(ByteView bytes) { return bytes.has_at(0, "07070"); }

// Nothing but zeros or erased flash.
bool is_padding(ByteView bytes);

// Completes "this is ...": "a zImage", "compressed with xz".
std::string describe(ByteView input);

}  // namespace piggy::image
