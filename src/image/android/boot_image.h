// Android's boot images: boot.img with header versions 0 to 4, and vendor_boot.img with 3 and 4.
//
// A header gives the size of each section, and the sections follow in a fixed order, each on a new
// page. Up to version 2, boot.img holds everything. From version 3 on it holds the kernel and a
// generic ramdisk, and all that concerns the board is in vendor_boot.img.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "image/checksum.h"

namespace piggy::image::android {

enum class Slot {
  kernel,
  ramdisk,  // vendor_boot of version 4 may have several
  second,
  recovery_dtbo,
  dtb,
  qcdt,  // Qualcomm's table of trees, whose size stands where the version does now
  ramdisk_table,
  bootconfig,
  boot_signature,
  // The header does not know of these. seals.h has them.
  marker,
  avb1_signature,
  extra,
  vbmeta,
  avb_footer,
};

// One word, for a file's name and for JSON.
std::string_view name_of(Slot slot);

// Whether the loader hands it on, rather than reading it for itself.
constexpr bool is_payload(Slot slot) {
  return slot <= Slot::bootconfig && slot != Slot::ramdisk_table;
}

struct Section {
  Slot slot = Slot::kernel;
  ByteView bytes;
  std::optional<uint64_t> load;
  std::string name;  // of one ramdisk among several
};

struct BootImage {
  bool is_vendors = false;
  uint32_t version = 0;
  uint32_t page_size = 0;
  std::string board, command_line;
  std::string os_version, patch_level;  // "13.0.0" and "2023-05"; empty if not given
  std::optional<uint64_t> tags_address;
  // In the order of the file. The only empty one is a ramdisk that the loader would take if it
  // were there.
  std::vector<Section> sections;
  size_t size = 0;  // with its seals, and so up to the end of the partition if it has an AVB footer

  // The first; null if there is none.
  const Section* section(Slot slot) const;
};

bool has_magic(ByteView input);
// A loader's code has the magic too, as a string. This asks for the rest of a header.
bool has_sound_header(ByteView input);

BootImage parse(ByteView input);

// Up to version 2 the header has an id, which mkbootimg makes a digest of the sections. Vendors
// have their own formulas, so one that differs is unchecked rather than bad. Unset if there is no
// id.
std::optional<Checksum> verify_id(ByteView input, const BootImage& image);

// `input` with other content in its sections, one for each of `image.sections`. Warns of each
// signature that this costs.
Bytes remake(ByteView input, const BootImage& image, const std::vector<Bytes>& contents,
             Diagnostics& diagnostics);

}  // namespace piggy::image::android
