// What follows the sections of an Android image, and vouches for them.
//
// Verified Boot 1 appends a signature. Its successor, AVB, fills the partition: a signed block with
// the image's digest (vbmeta) follows the image, and the last 64 bytes (the footer) point to that.
// Samsung's loaders look for a fixed word right after the last page.
#pragma once

#include <span>

#include "image/android/boot_image.h"

namespace piggy::image::android {

// Adds the sections that follow `image.size` in `input`, and takes them into that size.
void add_seals(ByteView input, BootImage& image);

// Whether the digest in the vbmeta block is that of the image. The signature over that block is not
// checked. Unset if there is no such digest.
std::optional<Checksum> verify_vbmeta(ByteView input, const BootImage& image);

// `fresh` takes the place of the header and the sections that it lists. Signatures are left out,
// with a warning. A vbmeta block and its footer stay, since even an unlocked loader may read them.
Bytes with_seals(Bytes fresh, ByteView input, const BootImage& image, Diagnostics& diagnostics);

// Of the pieces end to end. Empty unless the algorithm is sha1, sha256 or sha512.
Bytes digest_of(std::string_view algorithm, std::span<const ByteView> pieces);

}  // namespace piggy::image::android
