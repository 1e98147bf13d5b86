// Payloads, in the dialect that their reader accepts.
//
// The kernel's decompressors and U-Boot each read a subset of what the standard tools write, and
// not the same subset. The same input and options give the same bytes on any number of threads.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/limits.h"
#include "compress/codecs.h"

namespace piggy::compress {

enum class Dialect {
  kernel,  // the kernel's zImage decompressor and its initramfs reader
  u_boot,
  stub,  // piggy's own decoders; standard streams, in the kernel's containers
};

struct Options {
  Codec codec = Codec::zstd;
  Dialect dialect = Dialect::kernel;
  // xz names its filter in the stream. The other formats cannot, so their reader must be told.
  Filter filter = Filter::none;
  // The instruction set of the code inside, if it is code. It only tunes the encoder.
  Filter content = Filter::none;
  bool best = false;     // spend time for size
  unsigned threads = 0;  // 0: every core
  // Told how many more input bytes are done. Called from any thread.
  std::function<void(size_t)> progress = [](size_t) {};
};

// The stream alone, without the size word of a zImage's payload. Throws for a codec, filter and
// dialect that cannot work together.
Bytes compress(ByteView input, const Options& options);

// Ends a stream with the unpacked size, as a zImage's payload must. gzip's trailer already does.
void append_size_word(Bytes& stream, Codec codec, size_t unpacked_size);

struct Unpacked {
  Bytes data;
  size_t stream_size = 0;  // how much of the input was the stream; padding or more may follow
  std::string parameters;  // for people: "legacy container, 8 MiB chunks"
};

// Unpacks the stream at the start of `input` with the codec's library, in any dialect, and verifies
// its checksums. Refuses to produce more than `limit` bytes.
Unpacked decompress(ByteView input, Codec codec, size_t limit = kMaxUnpackedSize);

// The codec of the stream that starts here, if one does.
std::optional<Codec> codec_of(ByteView input);

// Whether the header allows an .lzma stream within the limit. codec_of() asks for usual values too.
bool may_be_lzma(ByteView input);

// The container of `lz4 -l`, which the kernel reads and U-Boot does not.
bool is_legacy_lz4(ByteView input);

}  // namespace piggy::compress
