// Chooses a format, once it is sure that the reader will be able to undo what is asked for.
#include "compress/compress.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/pages.h"
#include "base/text.h"
#include "compress/filter.h"
#include "compress/formats/formats.h"

namespace piggy::compress {
namespace {

void check_for_u_boot(const Options& options) {
  if (const CodecFacts& facts = facts_of(options.codec); !facts.is_for_u_boot) {
    throw UsageError(
        fmt::format("U-Boot cannot unpack {} in a uImage or a FIT", facts.name),
        fmt::format("use --codec lzma, or let the kernel unpack itself: piggy zimage --codec {}",
                    facts.name));
  }
  if (options.filter != Filter::none) {
    throw UsageError("U-Boot cannot undo a branch filter",
                     "leave out --filter, or let the kernel unpack itself: piggy zimage --filter");
  }
}

void check_for_kernel(const Options& options) {
  if (options.codec == Codec::armz) {
    throw UsageError("the kernel cannot unpack armz, which is piggy's own codec",
                     "use --codec xz, or piggy's own stub: piggy zimage --codec armz");
  }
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

struct Coder {
  Codec codec;
  bool (*starts)(ByteView);
  Bytes (*encode)(ByteView, const Options&);
  Unpacked (*decode)(ByteView, size_t);
};

// In the order of all_codecs().
constexpr Coder kCoders[] = {
#define PIGGY_CODEC_ROW(name, ...) \
  {Codec::name, starts_as_##name, compress_##name, decompress_##name},
#include "abi/codecs.inc"
};

const Coder& coder_of(Codec codec) { return kCoders[&facts_of(codec) - all_codecs().data()]; }

}  // namespace

Bytes compress(ByteView input, const Options& options) {
  if (options.dialect == Dialect::u_boot) check_for_u_boot(options);
  if (options.dialect == Dialect::kernel) check_for_kernel(options);
  if (input.size() > kMaxUnpackedSize) {
    throw Error(fmt::format("{} is over the limit of {} for a payload", human_size(input.size()),
                            human_size(kMaxUnpackedSize)));
  }
  const auto encode = coder_of(options.codec).encode;
  if (options.filter == Filter::none || options.codec == Codec::xz) return encode(input, options);

  Bytes filtered = large_buffer(input);
  apply_filter(filtered, options.filter);
  return encode(filtered, options);
}

void append_size_word(Bytes& stream, Codec codec, size_t unpacked_size) {
  if (codec != Codec::gzip) append(stream, bytes_of(Le32(unpacked_size)));
}

Unpacked decompress(ByteView input, Codec codec, size_t limit) {
  return coder_of(codec).decode(input, limit);
}

std::optional<Codec> codec_of(ByteView input) {
  for (const Coder& coder : kCoders) {
    if (coder.starts(input)) return coder.codec;
  }
  return std::nullopt;
}

}  // namespace piggy::compress
