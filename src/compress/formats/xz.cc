// The .xz container, written on every core as one block.
//
// `xz -T` starts a new block, with an empty dictionary, for each thread's share. Here the input is
// filtered whole and cut into pieces, and each piece's encoder is first shown the bytes before it.
// Its LZMA2 chunks then reset the model but not the dictionary, so the pieces join into one block
// that any reader takes, and a cut costs little more than relearning the probabilities.
#include <fmt/core.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "compress/filter.h"
#include "compress/formats/formats.h"
#include "compress/formats/liblzma.h"

namespace piggy::compress {
namespace {

constexpr std::string_view kXzMagic{
    "\xfd"
    "7zXZ\0",
    6};
constexpr uint8_t kEndOfChunks = 0;
// The one check that the kernel verifies.
constexpr lzma_stream_flags kStreamFlags{.version = 0, .check = LZMA_CHECK_CRC32};

struct Plan {
  size_t pieces;
  size_t piece_size;
  size_t history;  // how much of what precedes it a piece's encoder is shown
  uint32_t largest_dictionary;
};

Plan plan_for(size_t size, const Options& options) {
  // The initramfs reader allocates the dictionary, so the kernel never gets more than xz's default.
  constexpr uint32_t kDictionary = 8 << 20;
  if (options.best)
    return {1, size, 0, options.dialect == Dialect::kernel ? kDictionary : 32 << 20};
  if (size < (2 << 20)) return {1, size, 0, kDictionary};
  // With its history, a piece fits the dictionary. An even count keeps two cores busy.
  constexpr size_t kLargestPiece = kDictionary / 4 * 3;
  const size_t pieces = align_up((size + kLargestPiece - 1) / kLargestPiece, 2);
  // Each encoder counts positions from 0, and up to four bits of them pick a context.
  const size_t piece_size = align_up((size + pieces - 1) / pieces, 16);
  return {pieces, piece_size, align_up(piece_size / 3, 16), kDictionary};
}

lzma_options_lzma settings_for(const Plan& plan, Contexts contexts, bool best) {
  return encoder_settings(contexts, plan.piece_size + plan.history, plan.largest_dictionary, best);
}

Bytes encode_chunks(ByteView input, const Plan& plan, const Options& options) {
  const std::vector<Contexts> contexts = contexts_to_try(options);
  const unsigned threads =
      affordable_threads(settings_for(plan, contexts[0], options.best), options.threads);
  std::vector<std::vector<Bytes>> tries(plan.pieces, std::vector<Bytes>(contexts.size()));
  parallel_for(plan.pieces * contexts.size(), threads, [&](size_t job) {
    const size_t piece = job / contexts.size();
    const size_t attempt = job % contexts.size();
    const size_t start = piece * plan.piece_size;
    lzma_options_lzma settings = settings_for(plan, contexts[attempt], options.best);
    if (start != 0) {
      settings.preset_dict = input.data() + start - plan.history;
      settings.preset_dict_size = plan.history;
    }
    tries[piece][attempt] = encode_raw(
        input.slice(start, std::min(plan.piece_size, input.size() - start)), LZMA_FILTER_LZMA2,
        settings, attempt == 0 ? options.progress : [](size_t) {});
  });

  Bytes chunks;
  for (const std::vector<Bytes>& piece : tries) {
    append(chunks, *std::ranges::min_element(piece, {}, &Bytes::size));
    chunks.pop_back();  // its own kEndOfChunks
  }
  chunks.push_back(kEndOfChunks);
  return chunks;
}

Bytes block_header(Filter filter, lzma_options_lzma settings) {
  std::vector<lzma_filter> chain;
  if (filter == Filter::arm) chain.push_back({LZMA_FILTER_ARM, nullptr});
  if (filter == Filter::thumb) chain.push_back({LZMA_FILTER_ARMTHUMB, nullptr});
  if (filter == Filter::arm64) chain.push_back({LZMA_FILTER_ARM64, nullptr});
  chain.push_back({LZMA_FILTER_LZMA2, &settings});
  chain.push_back({LZMA_VLI_UNKNOWN, nullptr});
  lzma_block block{.check = kStreamFlags.check,
                   .compressed_size = LZMA_VLI_UNKNOWN,
                   .uncompressed_size = LZMA_VLI_UNKNOWN,
                   .filters = chain.data()};
  require(lzma_block_header_size(&block));
  Bytes header(block.header_size);
  require(lzma_block_header_encode(&block, header.data()));
  return header;
}

Le32 crc_of(ByteView data) { return lzma_crc32(data.data(), data.size(), 0); }

// The index of one block. Its stored size leaves out the padding before the check.
Bytes index_of(size_t stored_size, size_t unpacked_size) {
  Bytes index(1 + 3 * LZMA_VLI_BYTES_MAX);
  size_t size = 1;
  for (const lzma_vli number : {size_t{1}, stored_size, unpacked_size}) {
    require(lzma_vli_encode(number, nullptr, index.data(), &size, index.size()));
  }
  index.resize(align_up(size, 4));
  append(index, bytes_of(crc_of(index)));
  return index;
}

std::string_view check_name(uint8_t check) {
  switch (check) {
    case LZMA_CHECK_NONE: return "no check";
    case LZMA_CHECK_CRC32: return "CRC32";
    case LZMA_CHECK_CRC64: return "CRC64";
    case LZMA_CHECK_SHA256: return "SHA-256";
    default: return "unknown check";
  }
}

// From the first block of a stream that is known to be sound.
std::string parameters_of(ByteView stream) {
  const auto check = stream.read<uint8_t>(7);
  const ByteView header = stream.from(LZMA_STREAM_HEADER_SIZE);
  std::string text(check_name(check));
  if (header.read<uint8_t>(0) == 0) return text;  // an index: there are no blocks

  lzma_filter chain[LZMA_FILTERS_MAX + 1];
  lzma_block block{.header_size = lzma_block_header_size_decode(header.read<uint8_t>(0)),
                   .check = static_cast<lzma_check>(check),
                   .filters = chain};
  require(lzma_block_header_decode(&block, nullptr, header.data()));
  for (const lzma_filter* filter = chain; filter->id != LZMA_VLI_UNKNOWN; ++filter) {
    switch (filter->id) {
      case LZMA_FILTER_ARM: text += ", arm filter"; break;
      case LZMA_FILTER_ARMTHUMB: text += ", thumb filter"; break;
      case LZMA_FILTER_ARM64: text += ", arm64 filter"; break;
      case LZMA_FILTER_LZMA2:
        text += fmt::format(
            ", {} dictionary",
            human_size(static_cast<const lzma_options_lzma*>(filter->options)->dict_size));
        break;
      default: text += fmt::format(", filter {:#04x}", filter->id);
    }
  }
  lzma_filters_free(chain, nullptr);
  return text;
}

}  // namespace

bool starts_as_xz(ByteView input) { return input.has_at(0, kXzMagic); }

Bytes compress_xz(ByteView input, const Options& options) {
  Bytes filtered = input.copy();
  apply_filter(filtered, options.filter);
  const Plan plan = plan_for(input.size(), options);

  Bytes out(LZMA_STREAM_HEADER_SIZE);
  require(lzma_stream_header_encode(&kStreamFlags, out.data()));
  append(out, block_header(options.filter, settings_for(plan, kUsualContexts, options.best)));
  append(out, encode_chunks(filtered, plan, options));
  const Bytes index = index_of(out.size() - LZMA_STREAM_HEADER_SIZE + sizeof(Le32), input.size());
  pad_to_multiple(out, 4);
  append(out, bytes_of(crc_of(input)));
  append(out, index);

  lzma_stream_flags flags = kStreamFlags;
  flags.backward_size = index.size();
  uint8_t footer[LZMA_STREAM_HEADER_SIZE];
  require(lzma_stream_footer_encode(&flags, footer));
  append(out, bytes_of(footer));
  return out;
}

Unpacked decompress_xz(ByteView input, size_t limit) {
  Unpacked unpacked{reserve_output(input, limit)};
  size_t streams = 0;
  size_t next = 0;
  // Streams may follow each other, with words of zeros between them.
  do {
    unpacked.stream_size = next + decode_stream(input.from(next), Codec::xz, limit, unpacked.data);
    ++streams;
    next = unpacked.stream_size;
    while (input.has_at(next, {"\0\0\0\0", 4})) next += 4;
  } while (input.has_at(next, kXzMagic));
  unpacked.parameters = parameters_of(input);
  if (streams > 1) unpacked.parameters += fmt::format(", {} streams", streams);
  return unpacked;
}

}  // namespace piggy::compress
