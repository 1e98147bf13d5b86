// The device's decoders and filters, and the host's containers. Each buffer is a heap block of its
// exact size, so that ASan sees the first byte past it.
#include <libdeflate.h>
#include <lz4.h>

#include <memory>
#include <numeric>

#include "all_decoders.h"
#include "compress/bzip2.h"
#include "compress/filter.h"
#include "fuzz/target.h"
#include "image/nest/identify.h"
#include "overlay/unpack/deflate.h"
#include "overlay/unpack/lz4.h"

namespace piggy::fuzz {
namespace {

using abi::Codec;
using abi::Filter;
using Decoder = decode::Result(const decode::Job&, decode::NoMeter&);

constexpr size_t kCapacity = 96 * kKiB;  // past the 64 KiB window of LZ4 and LZO
constexpr std::initializer_list<Filter> kFilters = {Filter::none, Filter::arm, Filter::thumb,
                                                    Filter::arm64};

// Unlike that of Bytes, its size costs no time.
std::unique_ptr<uint8_t[]> block_of(size_t size, uint8_t fill) {
  auto block = std::make_unique_for_overwrite<uint8_t[]>(size);
  std::memset(block.get(), fill, size);
  return block;
}

struct DeviceDecoder {
  Codec codec;
  Decoder* decoder;
  size_t workspace_size;

  // Both output and workspace start as `fill`.
  std::optional<Bytes> unpack(ByteView input, size_t capacity, uint8_t fill) const {
    void* memory = nullptr;
    require(posix_memalign(&memory, decode::kWorkspaceAlignment, workspace_size) == 0,
            "there is memory for the workspace");
    const std::unique_ptr<void, void (*)(void*)> workspace(memory, std::free);
    std::memset(memory, fill, workspace_size);
    const auto out = block_of(capacity, fill);
    decode::NoMeter meter;
    const auto result = decoder({input.data(), input.size(), out.get(), capacity, memory}, meter);
    if (result.status != decode::Status::ok) return std::nullopt;
    require(result.out_size <= capacity, "the output is within its capacity");
    return ByteView(out.get(), result.out_size).copy();
  }

  // LZ4 is the one codec whose streams the stub joins, and the host gives one at a time.
  Bytes through_library(ByteView input, size_t wanted) const {
    Bytes data;
    do {
      const compress::Unpacked unpacked = compress::decompress(input, codec, kCapacity);
      append(data, unpacked.data);
      input = input.from(unpacked.stream_size);
    } while (codec == Codec::lz4 && data.size() < wanted && image::codec_of(input) == codec);
    return data;
  }

  // The library undoes an xz stream's filter, which the stub does afterwards.
  bool agrees(const Bytes& ours, ByteView input) const {
    const Bytes theirs = through_library(input, ours.size());
    for (const Filter filter : kFilters) {
      Bytes unfiltered = ours;
      compress::undo_filter(unfiltered, codec == Codec::xz ? filter : Filter::none);
      if (ByteView(unfiltered) == theirs) return true;
    }
    return false;
  }

  // The least of `input` that gives `data`. For gzip and xz, only the host reads a second stream.
  ByteView first_stream(ByteView input, const Bytes& data) const {
    size_t too_short = 0;
    size_t enough = input.size();
    while (enough - too_short > 1) {
      const size_t size = std::midpoint(too_short, enough);
      (unpack(input.slice(0, size), data.size(), 0x00) == data ? enough : too_short) = size;
    }
    return input.slice(0, enough);
  }

  void check(ByteView input) const {
    const std::optional<Bytes> data = unpack(input, kCapacity, 0x00);
    if (!data) return;
    require(unpack(input, data->size(), 0xff) == data,
            "the exact capacity will do, whatever the memory held");
    require(data->empty() || !unpack(input, data->size() - 1, 0xff), "a byte less will not do");
    require(agrees(*data, input) || agrees(*data, first_stream(input, *data)),
            "the codec's library gives the same bytes, if it gives any");
  }
};

#define PIGGY_DECODER(name)                                                                        \
  [](ByteView input) {                                                                             \
    DeviceDecoder{Codec::name, decode::name::decode_portably, decode::name::kWorkspaceSize}.check( \
        input);                                                                                    \
  }

// The encoder decodes its own stream, and reports a difference as an Error.
void run_armz_encoder(ByteView input) {
  try {
    for (const Filter content : {Filter::arm, Filter::thumb, Filter::arm64}) {
      compress::compress(input, {.codec = Codec::armz,
                                 .dialect = compress::Dialect::stub,
                                 .content = content,
                                 .threads = 1});
    }
  } catch (const Error&) {
    require(false, "any bytes survive the round trip");
  }
}

void run_filters(ByteView input) {
  for (const Filter filter : kFilters) {
    Bytes data = input.copy();
    compress::apply_filter(data, filter);
    compress::undo_filter(data, filter);
    require(input == data, "a filter can be undone");
  }
}

struct OverlayReader {
  ByteView input;

  int operator()(void* to, uint32_t from, size_t size) const {
    require(input.holds(from, size), "only the stream is read");
    std::memcpy(to, input.data() + from, size);
    return 0;
  }
};
using OverlaySource = overlay::Source<OverlayReader>;

// The manager is told the size. That is the library's, if it can unpack the stream.
template <class Unpack>
void check_overlay_decoder(ByteView input, std::optional<ByteView> expected, const Unpack& unpack) {
  const size_t size = expected ? expected->size() : 4 * input.size();
  const auto out = block_of(size, 0);
  OverlaySource source({input}, 0, input.size());
  if (!unpack(source, out.get(), size) || !expected) return;
  require(expected == ByteView(out.get(), size), "the codec's library gives the same bytes");
}

void run_overlay_lz4(ByteView input) {
  const auto out = block_of(kCapacity, 0);
  const int size = LZ4_decompress_safe(input.text().data(), reinterpret_cast<char*>(out.get()),
                                       input.size(), kCapacity);
  check_overlay_decoder(input, size >= 0 ? std::optional(ByteView(out.get(), size)) : std::nullopt,
                        overlay::unpack_lz4<OverlaySource>);
}

void run_overlay_deflate(ByteView input) {
  const auto out = block_of(kCapacity, 0);
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> library(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  size_t size = 0;
  const bool is_sound = libdeflate_deflate_decompress(library.get(), input.data(), input.size(),
                                                      out.get(), kCapacity, &size) == 0;
  check_overlay_decoder(input, is_sound ? std::optional(ByteView(out.get(), size)) : std::nullopt,
                        [](OverlaySource& source, uint8_t* to, uint32_t wanted) {
                          overlay::DeflateWorkspace workspace;
                          return overlay::Deflate(source, workspace).unpack(to, wanted);
                        });
}

void run_streams(ByteView input) {
  const compress::Unpacked unpacked =
      input.has_at(0, "BZh")
          ? compress::decompress_bzip2(input, kUnpackLimit)
          : compress::decompress(input, image::codec_of(input).value_or(Codec::lzma), kUnpackLimit);
  require(unpacked.stream_size <= input.size(), "the stream is within the input");
  require(unpacked.data.size() <= kUnpackLimit, "the limit is kept");
}

}  // namespace

std::vector<Target> decoder_targets() {
  return {{"gzip", PIGGY_DECODER(gzip), 3000},
          {"lzo", PIGGY_DECODER(lzo), 3000},
          {"lzma", PIGGY_DECODER(lzma), 2000},
          {"xz", PIGGY_DECODER(xz), 2000},
          {"lz4", PIGGY_DECODER(lz4), 3000},
          {"zstd", PIGGY_DECODER(zstd), 3000},
          {"armz", PIGGY_DECODER(armz), 3000},
          {"armz-encoder", run_armz_encoder, 20},
          {"filters", run_filters, 3000},
          {"overlay-lz4", run_overlay_lz4, 5000},
          {"overlay-deflate", run_overlay_deflate, 3000},
          {"streams", run_streams, 5000}};
}

}  // namespace piggy::fuzz
