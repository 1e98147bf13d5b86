// The .lzma container: a 13-byte header, then one range-coded stream. The coder's state runs from
// the first byte to the last, so the work cannot be spread over threads.
//
// The format has no magic number. The kernel's initramfs reader knows it by the first two bytes of
// the usual header, 5d 00, and scripts/extract-vmlinux and extract-ikconfig search a zImage for
// 5d 00 00 00. So only U-Boot, which is told the codec, gets contexts that are tuned to the
// content.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "compress/formats/formats.h"
#include "compress/formats/liblzma.h"

namespace piggy::compress {
namespace {

struct LzmaHeader {
  uint8_t properties;  // (pb * 5 + lp) * 9 + lc
  Le32 dictionary_size;
  Le64 unpacked_size;
};

constexpr uint64_t kEndsWithMarker = UINT64_MAX;
// The smallest size that starts with three zero bytes.
constexpr uint32_t kFindableDictionary = 16 << 20;

// The initramfs reader allocates the dictionary; the others unpack into one flat buffer.
uint32_t largest_dictionary(const Options& options) {
  return options.dialect == Dialect::kernel ? 8 << 20 : 32 << 20;
}

Bytes encode(ByteView input, Contexts contexts, const Options& options,
             const std::function<void(size_t)>& progress) {
  lzma_options_lzma settings =
      encoder_settings(contexts, input.size(), largest_dictionary(options), options.best);
  // With the usual contexts, only a longer search can win back the size of the stub.
  settings.nice_len = std::max(settings.nice_len, 96U);
  settings.depth = std::max(settings.depth, 48U);
  // The kernel gets what its own build makes. Old U-Boots need the size, and no marker.
  const bool marker = options.dialect == Dialect::kernel;
  const uint32_t least_stated = options.dialect == Dialect::stub ? kFindableDictionary : 0;
  const LzmaHeader header{static_cast<uint8_t>((contexts.pb * 5 + contexts.lp) * 9 + contexts.lc),
                          std::max(settings.dict_size, least_stated),
                          marker ? kEndsWithMarker : input.size()};
  Bytes out = bytes_of(header).copy();
  append(out,
         encode_raw(input, marker ? LZMA_FILTER_LZMA1 : LZMA_FILTER_LZMA1EXT, settings, progress));
  return out;
}

}  // namespace

// Few values of the header's fields occur, and the data starts with a zero.
bool starts_as_lzma(ByteView input) {
  // The cheapest test comes first, as a search asks this at every offset of a stub.
  if (!input.holds(0, 14) || input.read<uint8_t>(13) != 0) return false;
  const uint32_t dictionary = input.read<Le32>(1);
  const uint64_t size = input.read<Le64>(5);
  const bool round_dictionary =
      dictionary >= 4 * kKiB && (dictionary % kMiB == 0 || std::has_single_bit(dictionary / 3) ||
                                 std::has_single_bit(dictionary));
  return input.read<uint8_t>(0) < 9 * 5 * 5 && input.read<uint8_t>(0) != 0 && round_dictionary &&
         (size == UINT64_MAX || (size != 0 && size <= kMaxFileSize));
}

bool may_be_lzma(ByteView input) {
  if (!input.holds(0, 14)) return false;
  const uint64_t size = input.read<Le64>(5);
  return input.read<uint8_t>(0) < 9 * 5 * 5 && input.read<uint8_t>(13) == 0 &&
         (size == UINT64_MAX || (size != 0 && size <= kMaxUnpackedSize));
}

Bytes compress_lzma(ByteView input, const Options& options) {
  // No other tool can use a filtered stream, so it need not be found.
  const bool tuned = options.dialect == Dialect::u_boot || options.filter != Filter::none;
  const std::vector<Contexts> contexts =
      tuned ? contexts_to_try(options) : std::vector{kUsualContexts};
  std::vector<Bytes> tries(contexts.size());
  parallel_for(tries.size(), options.threads, [&](size_t i) {
    tries[i] = encode(
        input, contexts[i], options, i == 0 ? options.progress : [](size_t) {});
  });
  return std::move(*std::ranges::min_element(tries, {}, &Bytes::size));
}

Unpacked decompress_lzma(ByteView input, size_t limit) {
  if (!input.holds(0, sizeof(LzmaHeader))) fail_cut(Codec::lzma, input);
  const auto header = input.read<LzmaHeader>(0);
  const uint32_t lc = header.properties % 9;
  const uint32_t lp = header.properties / 9 % 5;
  const uint32_t pb = header.properties / 45;
  const bool sized = header.unpacked_size != kEndsWithMarker;
  if (sized && header.unpacked_size > limit) fail_over_limit(Codec::lzma, limit);

  Unpacked unpacked;
  if (pb <= LZMA_PB_MAX && lc + lp > LZMA_LCLP_MAX) {
    const auto size = sized ? std::optional(header.unpacked_size.value()) : std::nullopt;
    unpacked = decode_wide_lzma(input, sizeof header, {lc, lp, pb}, size, limit);
  } else {
    unpacked.data = reserve_output(input, limit);
    unpacked.stream_size = decode_stream(input, Codec::lzma, limit, unpacked.data);
  }
  unpacked.parameters =
      fmt::format("lc={} lp={} pb={}, {} dictionary, {}", lc, lp, pb,
                  human_size(header.dictionary_size), sized ? "size in the header" : "end marker");
  return unpacked;
}

}  // namespace piggy::compress
