// Chooses a format, once it is sure that the reader will be able to undo what is asked for.
#include "compress/compress.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/pages.h"
#include "base/text.h"
#include "compress/filter.h"
#include "compress/formats.h"

namespace piggy::compress {
namespace {

void check_for_u_boot(const Options& options) {
  if (options.codec == Codec::xz) {
    throw UsageError("U-Boot cannot unpack xz in a uImage or a FIT",
                     "use --codec lzma, or let the kernel unpack itself: piggy zimage --codec xz");
  }
  if (options.filter != Filter::none) {
    throw UsageError("U-Boot cannot undo a branch filter",
                     "leave out --filter, or let the kernel unpack itself: piggy zimage --filter");
  }
}

void check_for_kernel(const Options& options) {
  if (options.filter == Filter::none) return;
  if (options.codec != Codec::xz) {
    throw UsageError(fmt::format("the kernel undoes a branch filter in xz, but not in {}",
                                 name_of(options.codec)),
                     "leave out --filter, or use piggy's own stub: piggy zimage --filter");
  }
  if (options.filter != Filter::arm) {
    throw UsageError(fmt::format("the kernel's xz decompressor has the arm filter, but not {}",
                                 name_of(options.filter)),
                     "leave out --filter, or use piggy's own stub: piggy zimage --codec xz");
  }
}

Bytes encode(ByteView input, const Options& options) {
  switch (options.codec) {
    case Codec::gzip: return compress_gzip(input, options);
    case Codec::lzo: return compress_lzo(input, options);
    case Codec::lzma: return compress_lzma(input, options);
    case Codec::xz: return compress_xz(input, options);
    case Codec::lz4: return compress_lz4(input, options);
    case Codec::zstd: return compress_zstd(input, options);
    case Codec::none: break;
  }
  options.progress(input.size());
  return input.copy();
}

}  // namespace

Bytes compress(ByteView input, const Options& options) {
  if (options.dialect == Dialect::u_boot) check_for_u_boot(options);
  if (options.dialect == Dialect::kernel) check_for_kernel(options);
  if (input.size() > kMaxUnpackedSize) {
    throw Error(fmt::format("{} is over the limit of {} for a payload", human_size(input.size()),
                            human_size(kMaxUnpackedSize)));
  }
  if (options.filter == Filter::none || options.codec == Codec::xz) return encode(input, options);

  Bytes filtered = large_buffer(input);
  apply_filter(filtered, options.filter);
  return encode(filtered, options);
}

void append_size_word(Bytes& stream, Codec codec, size_t unpacked_size) {
  if (codec != Codec::gzip) append(stream, bytes_of(Le32(unpacked_size)));
}

Unpacked decompress(ByteView input, Codec codec, size_t limit) {
  switch (codec) {
    case Codec::gzip: return decompress_gzip(input, limit);
    case Codec::lzo: return decompress_lzo(input, limit);
    case Codec::lzma: return decompress_lzma(input, limit);
    case Codec::xz: return decompress_xz(input, limit);
    case Codec::lz4: return decompress_lz4(input, limit);
    case Codec::zstd: return decompress_zstd(input, limit);
    case Codec::none: break;
  }
  if (input.size() > limit) fail_over_limit(codec, limit);
  return {input.copy(), input.size(), ""};
}

}  // namespace piggy::compress
