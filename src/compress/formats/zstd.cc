// Zstandard (RFC 8878), as one frame that is compressed on every core.
//
// U-Boot and the kernel stop after the first frame, so the usual way to share the work, a frame for
// each piece, is closed. Instead each piece is compressed as a frame of its own, with the bytes
// before it as a prefix, and their blocks are joined under one header. A block inherits one thing
// that its encoder could not know: the three most recent offsets, which every frame starts as 1, 4
// and 8. So the input is cut only at a seam, a place where three short matches at the distances 8,
// 4 and 1 can be written out to put them back. Any run of 17 equal bytes is a seam, as is most code
// that ends in a zero word. Where there is none, the piece just grows.
#include <fmt/core.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <new>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "compress/formats/formats.h"

namespace piggy::compress {
namespace {

constexpr size_t kMagicSize = 4;
constexpr size_t kBlockHeaderSize = 3;
constexpr size_t kChecksumSize = 4;
constexpr int kSmallestWindowLog = 10;

// The frame header's first byte.
constexpr uint8_t kHasChecksum = 0x04;
constexpr uint8_t kSingleSegment = 0x20;
constexpr uint8_t kFourByteSize = 0x80;
constexpr uint8_t kEightByteSize = 0xc0;

enum class BlockType : uint8_t { raw, run, compressed };

struct Effort {
  int window_log;
  size_t piece_size;
  size_t prefix_size;
  int tree_log;
  int search_log;
  int good_enough_length;
};

Effort effort_for(const Options& options) {
  // The initramfs reader allocates the whole window. The others unpack in place and need none.
  constexpr int kStreamingWindowLog = 23;
  if (!options.best) return {kStreamingWindowLog, 3 * kMiB, kMiB, 22, 4, 64};
  if (options.dialect == Dialect::kernel) return {kStreamingWindowLog, 64 * kMiB, 0, 24, 9, 999};
  return {26, 64 * kMiB, 0, 25, 9, 999};
}

// Where the input is cut.

constexpr std::array<size_t, 3> kSeamDistances = {8, 4, 1};
constexpr size_t kSeamMatchLength = 3;
constexpr size_t kLongestSeam = 1024;

// The position of a match at each of kSeamDistances.
using Seam = std::array<size_t, 3>;

std::optional<Seam> seam_ending_at(ByteView input, size_t end) {
  const auto matches = [&](size_t at, size_t distance) {
    return std::memcmp(input.data() + at, input.data() + at - distance, kSeamMatchLength) == 0;
  };
  if (!matches(end - kSeamMatchLength, kSeamDistances.back())) return std::nullopt;
  Seam seam;
  size_t at = end;
  for (size_t i = seam.size(); i-- > 0;) {
    for (at -= kSeamMatchLength; !matches(at, kSeamDistances[i]); --at) {
      if (at + kLongestSeam < end) return std::nullopt;
    }
    seam[i] = at;
  }
  return seam;
}

std::optional<Seam> nearest_seam(ByteView input, size_t place, size_t reach) {
  for (size_t away = 0; away < reach; ++away) {
    for (const size_t end : {place + away, place - away}) {
      if (const std::optional<Seam> seam = seam_ending_at(input, end)) return seam;
    }
  }
  return std::nullopt;
}

struct ZstdPiece {
  size_t begin;
  size_t end;
  std::optional<Seam> seam;  // what follows every piece but the last
};

// An even number of equal pieces, as far as the seams allow.
std::vector<ZstdPiece> cut_into_pieces(ByteView input, size_t piece_size) {
  const size_t count = input.size() <= piece_size ? 1 : align_up(input.size() / piece_size, 2);
  const size_t stride = input.size() / count;
  std::vector<ZstdPiece> pieces;
  size_t begin = 0;
  for (size_t i = 1; i < count; ++i) {
    const std::optional<Seam> seam = nearest_seam(input, i * stride, stride / 2 - 2 * kLongestSeam);
    if (!seam) continue;
    pieces.push_back({begin, seam->front(), seam});
    begin = seam->back() + kSeamMatchLength;
  }
  pieces.push_back({begin, input.size(), std::nullopt});
  return pieces;
}

// Frames and blocks.

void append_block(Bytes& out, BlockType type, ByteView content) {
  const Le32 header = content.size() << 3 | static_cast<unsigned>(type) << 1;
  append(out, bytes_of(header).slice(0, kBlockHeaderSize));
  append(out, content);
}

void append_seam(Bytes& out, ByteView input, const Seam& seam) {
  size_t at = seam.front();
  for (size_t i = 0; i < seam.size(); ++i) {
    if (at < seam[i]) append_block(out, BlockType::raw, input.slice(at, seam[i] - at));
    // No literals and one sequence, whose three tables each hold one code. The bit stream is an end
    // mark above the offset's extra bits, which is the offset's value as it stands.
    constexpr uint8_t kOneCodeTables = 0x54;
    const auto value = static_cast<uint8_t>(kSeamDistances[i] + 3);
    const auto code = static_cast<uint8_t>(std::bit_width(value) - 1);
    append_block(out, BlockType::compressed, Bytes{0, 1, kOneCodeTables, 0, code, 0, value});
    at = seam[i] + kSeamMatchLength;
  }
}

// The size is always stated: with it, a reader that streams can unpack in one pass.
Bytes frame_header(size_t content_size, int window_log) {
  const bool huge = content_size > UINT32_MAX;
  const bool single_segment = content_size <= size_t{1} << window_log;
  Bytes header = bytes_of(Le32(ZSTD_MAGICNUMBER)).copy();
  header.push_back(kHasChecksum | (huge ? kEightByteSize : kFourByteSize) |
                   (single_segment ? kSingleSegment : 0));
  if (!single_segment) header.push_back((window_log - kSmallestWindowLog) << 3);
  append(header, bytes_of(Le64(content_size)).slice(0, huge ? 8 : 4));
  return header;
}

class Encoder {
 public:
  Encoder() {
    if (!context_) throw std::bad_alloc();
  }

  void set(ZSTD_cParameter parameter, int value) {
    checked(ZSTD_CCtx_setParameter(context_.get(), parameter, value));
  }

  Bytes frame_of(ByteView input, ByteView prefix = {}) {
    checked(ZSTD_CCtx_refPrefix(context_.get(), prefix.data(), prefix.size()));
    Bytes frame(ZSTD_compressBound(input.size()));
    frame.resize(checked(
        ZSTD_compress2(context_.get(), frame.data(), frame.size(), input.data(), input.size())));
    return frame;
  }

 private:
  static size_t checked(size_t result) {
    if (!ZSTD_isError(result)) return result;
    throw Error(fmt::format("libzstd cannot compress: {}", ZSTD_getErrorName(result)));
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

void clear_last_block_mark(Bytes& blocks) {
  size_t at = 0;
  while ((blocks[at] & 1) == 0) {
    const uint32_t header = blocks[at] | blocks[at + 1] << 8 | blocks[at + 2] << 16;
    const bool run = static_cast<BlockType>(header >> 1 & 3) == BlockType::run;
    at += kBlockHeaderSize + (run ? 1 : header >> 3);
  }
  blocks[at] &= ~1;
}

Bytes blocks_of(ByteView input, const ZstdPiece& piece, const Effort& effort) {
  Encoder encoder;
  encoder.set(ZSTD_c_compressionLevel, 19);
  encoder.set(ZSTD_c_windowLog, effort.window_log);
  encoder.set(ZSTD_c_chainLog, effort.tree_log);
  encoder.set(ZSTD_c_hashLog, effort.tree_log - 2);
  encoder.set(ZSTD_c_searchLog, effort.search_log);
  encoder.set(ZSTD_c_targetLength, effort.good_enough_length);
  encoder.set(ZSTD_c_contentSizeFlag, 0);
  constexpr size_t kBareHeaderSize = kMagicSize + 2;

  // libzstd lets a match reach all of a prefix, even beyond the window.
  const size_t size = piece.end - piece.begin;
  const bool has_room = size + effort.prefix_size <= size_t{1} << effort.window_log;
  const size_t prefix_size = has_room ? std::min(piece.begin, effort.prefix_size) : 0;
  const Bytes frame = encoder.frame_of(input.slice(piece.begin, size),
                                       input.slice(piece.begin - prefix_size, prefix_size));
  Bytes blocks = ByteView(frame).from(kBareHeaderSize).copy();
  if (piece.seam) {
    clear_last_block_mark(blocks);
    append_seam(blocks, input, *piece.seam);
  }
  return blocks;
}

// libzstd does not export its hash, but its fastest level does little else.
Bytes checksum_of(ByteView input) {
  Encoder encoder;
  encoder.set(ZSTD_c_compressionLevel, ZSTD_minCLevel());
  encoder.set(ZSTD_c_checksumFlag, 1);
  const Bytes frame = encoder.frame_of(input);
  return ByteView(frame).from(frame.size() - kChecksumSize).copy();
}

// Reading.

bool starts_frame(ByteView input, size_t at) {
  if (!input.holds(at, kMagicSize)) return false;
  const uint32_t magic = input.read<Le32>(at);
  return magic == ZSTD_MAGICNUMBER ||
         (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

// Of a frame that libzstd has accepted.
uint64_t window_of(ByteView frame) {
  if (frame.read<Le32>(0) != ZSTD_MAGICNUMBER) return 0;
  if ((frame.read<uint8_t>(kMagicSize) & kSingleSegment) != 0) {
    return ZSTD_getFrameContentSize(frame.data(), frame.size());
  }
  const auto descriptor = frame.read<uint8_t>(kMagicSize + 1);
  return (uint64_t{8} + (descriptor & 7)) << (kSmallestWindowLog - 3 + (descriptor >> 3));
}

// A frame that states its size is decoded in place, which saves libzstd's window and a copy.
// Returns the frame's own size, or nothing if it is not of that kind or has a fault.
std::optional<size_t> unpack_in_one_call(ZSTD_DCtx* context, ByteView frame, Bytes& data) {
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  const size_t packed_size = ZSTD_findFrameCompressedSize(frame.data(), frame.size());
  const size_t done = data.size();
  if (ZSTD_isError(packed_size) || size > data.capacity() - done) return std::nullopt;
  data.resize(done + size);
  if (ZSTD_decompressDCtx(context, data.data() + done, size, frame.data(), packed_size) == size) {
    return packed_size;
  }
  data.resize(done);
  return std::nullopt;
}

// Appends the content of the frame at `start` to `data`, and returns where the frame ends.
size_t unpack_frame(ZSTD_DCtx* context, ByteView input, size_t start, size_t limit, Bytes& data) {
  if (const auto size = unpack_in_one_call(context, input.from(start), data)) {
    if (data.size() > limit) fail_over_limit(Codec::zstd, limit);
    return start + *size;
  }
  ZSTD_inBuffer in{input.data(), input.size(), start};
  for (;;) {
    const size_t done = data.size();
    // Room for one byte past the limit shows whether there is more.
    data.resize(done + std::min(ZSTD_DStreamOutSize() - 1, limit - done) + 1);
    ZSTD_outBuffer out{data.data(), data.size(), done};
    const size_t at = in.pos;
    const size_t result = ZSTD_decompressStream(context, &out, &in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    if (ZSTD_isError(result)) {
      fail_corrupt(Codec::zstd, input, at, lower_case(ZSTD_getErrorName(result)));
    }
    data.resize(out.pos);
    if (data.size() > limit) fail_over_limit(Codec::zstd, limit);
    if (result == 0) return in.pos;
    if (in.pos == in.size && out.pos < out.size) fail_cut(Codec::zstd, input);
  }
}

}  // namespace

bool starts_as_zstd(ByteView input) {
  // pzstd starts with a frame that readers skip.
  return input.has_at(0, "\x28\xb5\x2f\xfd") || input.has_at(0, {"\x50\x2a\x4d\x18\x04\0\0\0", 8});
}

Bytes compress_zstd(ByteView input, const Options& options) {
  const Effort effort = effort_for(options);
  const std::vector<ZstdPiece> pieces = cut_into_pieces(input, effort.piece_size);
  std::vector<Bytes> parts(pieces.size() + 1);
  parallel_for(parts.size(), options.threads, [&](size_t i) {
    if (i == pieces.size()) {
      parts[i] = checksum_of(input);
      return;
    }
    parts[i] = blocks_of(input, pieces[i], effort);
    options.progress((pieces[i].seam ? pieces[i + 1].begin : input.size()) - pieces[i].begin);
  });
  Bytes frame = frame_header(input.size(), effort.window_log);
  for (const Bytes& part : parts) append(frame, part);
  return frame;
}

Unpacked decompress_zstd(ByteView input, size_t limit) {
  if (input.size() < kMagicSize) fail_cut(Codec::zstd, input);
  if (!starts_frame(input, 0)) fail_corrupt(Codec::zstd, input, 0, "no frame starts here");
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax,
                         ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);

  Unpacked unpacked{reserve_output(input, limit)};
  size_t frames = 0;
  uint64_t window = 0;
  for (size_t& at = unpacked.stream_size; starts_frame(input, at); ++frames) {
    const ByteView frame = input.from(at);
    at = unpack_frame(context.get(), input, at, limit, unpacked.data);
    window = std::max(window, window_of(frame));
  }
  unpacked.parameters =
      fmt::format("{} frame{}, {} window", frames, frames == 1 ? "" : "s", human_size(window));
  return unpacked;
}

}  // namespace piggy::compress
