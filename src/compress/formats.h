// One pair of functions a format, for compress.cc to choose from. Only xz looks at the filter; the
// others are given input that is already filtered.
#pragma once

#include "compress/compress.h"

namespace piggy::compress {

Bytes compress_gzip(ByteView input, const Options& options);
Bytes compress_lzo(ByteView input, const Options& options);
Bytes compress_lzma(ByteView input, const Options& options);
Bytes compress_xz(ByteView input, const Options& options);
Bytes compress_lz4(ByteView input, const Options& options);
Bytes compress_zstd(ByteView input, const Options& options);

Unpacked decompress_gzip(ByteView input, size_t limit);
Unpacked decompress_lzo(ByteView input, size_t limit);
Unpacked decompress_lzma(ByteView input, size_t limit);
Unpacked decompress_xz(ByteView input, size_t limit);
Unpacked decompress_lz4(ByteView input, size_t limit);
Unpacked decompress_zstd(ByteView input, size_t limit);

// The errors that every format has. `offset` is in `input`.
[[noreturn]] void fail_cut(Codec codec, ByteView input);
[[noreturn]] void fail_corrupt(Codec codec, ByteView input, size_t offset, std::string_view cause);
[[noreturn]] void fail_over_limit(Codec codec, size_t limit);

}  // namespace piggy::compress
