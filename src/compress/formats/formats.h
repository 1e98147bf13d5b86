// What each codec's file provides, for compress.cc to choose from. Only xz looks at the filter; the
// others are given input that is already filtered.
#pragma once

#include <memory>
#include <new>

#include "base/error.h"
#include "compress/compress.h"

namespace piggy::compress {

#define PIGGY_CODEC_ROW(name, ...)                               \
  bool starts_as_##name(ByteView input);                         \
  Bytes compress_##name(ByteView input, const Options& options); \
  Unpacked decompress_##name(ByteView input, size_t limit);
#include "abi/codecs.inc"

// An empty buffer with room for what `input` is likely to unpack to. Unused room costs nothing.
Bytes reserve_output(ByteView input, size_t limit);

// Takes over what a codec's library has just allocated, or failed to.
template <class T, class Release>
std::unique_ptr<T, Release> own(T* object, Release release) {
  if (object == nullptr) throw std::bad_alloc();
  return {object, release};
}

// A format's name, for the errors below.
struct Format {
  Format(Codec codec) : name(name_of(codec)) {}
  Format(std::string_view other) : name(other) {}
  std::string_view name;
};

// The errors that every format has. `offset` is in `input`.
[[noreturn]] void fail_cut(Format format, ByteView input);
[[noreturn]] void fail_corrupt(Format format, ByteView input, size_t offset,
                               std::string_view cause);
[[noreturn]] void fail_over_limit(Format format, size_t limit);

}  // namespace piggy::compress
