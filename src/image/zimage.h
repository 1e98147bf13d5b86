// The self-decompressing kernel: piggy's stub, followed by the payload.
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "compress/compress.h"
#include "image/kernel.h"

namespace piggy::image {

struct ZImageOptions {
  compress::Codec codec = compress::Codec::zstd;
  std::optional<bool> filter;  // unset: on for xz and zstd
  bool check = true;           // verify the payload before unpacking it
  bool best = false;
  unsigned threads = 0;
  std::function<void(size_t)> progress = [](size_t) {};  // more bytes of the Image are packed
};

struct ZImage {
  Bytes bytes;
  size_t stub_size = 0;
  size_t payload_size = 0;
  compress::Filter filter = compress::Filter::none;
};

ZImage make_zimage(const Kernel& kernel, const ZImageOptions& options, Diagnostics& diagnostics);

// The ELF, with symbols, that the zImage's stub was made from. It is linked at address 0.
Bytes stub_elf(const ZImage& zimage);

}  // namespace piggy::image
