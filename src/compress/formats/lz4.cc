// LZ4, in its two containers.
//
// A block is a row of sequences: a token with two 4-bit lengths, literals, and a match's 16-bit
// distance. A length of 15 goes on in further bytes. The last sequence has literals alone.
//
// The kernel reads the legacy container: a magic number, then blocks with their packed size in
// front. It has no end mark, and the zImage decompressor takes each block but the last to unpack to
// exactly 8 MiB. U-Boot reads frames, whose blocks must be independent.
//
// A kernel has too few such blocks to keep the cores busy. So a block is packed in pieces, each of
// which sees the 64 KiB before it, and the pieces are spliced. That costs a few bytes a piece.
#include <fmt/core.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lz4hc.h>

#include <algorithm>
#include <memory>
#include <span>

#include "base/error.h"
#include "base/pages.h"
#include "base/parallel.h"
#include "base/text.h"
#include "compress/formats/formats.h"

namespace piggy::compress {
namespace {

constexpr uint32_t kLegacyMagic = 0x184c2102;
constexpr uint32_t kFrameMagic = 0x184d2204;
constexpr uint32_t kStoredBlock = 0x80000000;
constexpr size_t kLegacyChunkSize = 8 << 20;
constexpr size_t kMaxPackedChunkSize = LZ4_COMPRESSBOUND(kLegacyChunkSize);
constexpr size_t kFrameBlockSize = 4 << 20;
constexpr size_t kPieceSize = 512 << 10;
constexpr size_t kWindowSize = 64 << 10;
constexpr size_t kLongLength = 15;
constexpr int kLz4Level = 9;

const char* chars(const uint8_t* bytes) { return reinterpret_cast<const char*>(bytes); }
char* chars(uint8_t* bytes) { return reinterpret_cast<char*>(bytes); }

ByteView part_of(ByteView whole, size_t index, size_t part_size) {
  const size_t start = index * part_size;
  return whole.slice(start, std::min(part_size, whole.size() - start));
}

size_t count_parts(ByteView whole, size_t part_size) {
  return align_up(whole.size(), part_size) / part_size;
}

// Finishes a length that began as `nibble`.
size_t read_length(const uint8_t*& at, size_t nibble) {
  size_t length = nibble;
  if (nibble == kLongLength) {
    do length += *at;
    while (*at++ == 255);
  }
  return length;
}

void append_literals(Bytes& block, ByteView literals, uint8_t match_nibble) {
  block.push_back(std::min(literals.size(), kLongLength) << 4 | match_nibble);
  if (literals.size() >= kLongLength) {
    const size_t more = literals.size() - kLongLength;
    block.insert(block.end(), more / 255, 255);
    block.push_back(more % 255);
  }
  append(block, literals);
}

// A packed piece, without the literals at its two ends, which it will share with its neighbours.
struct Lz4Piece {
  Bytes middle;  // from the first match's distance to the end of the last match; may be empty
  uint8_t first_match_nibble = 0;
  size_t first_match = 0;  // offsets in the unpacked block
  size_t last_match_end = 0;
};

Lz4Piece trim_piece(ByteView packed, size_t start, size_t end) {
  const uint8_t* at = packed.begin();
  const uint8_t* middle = nullptr;
  Lz4Piece piece;
  while (true) {
    const uint8_t* const token = at++;
    const size_t literals = read_length(at, *token >> 4);
    at += literals;
    if (at == packed.end()) {
      if (middle != nullptr) piece.middle.assign(middle, token);
      piece.last_match_end = end - literals;
      return piece;
    }
    if (middle == nullptr) {
      middle = at;
      piece.first_match = start + literals;
      piece.first_match_nibble = *token & 15;
    }
    at += sizeof(Le16);
    read_length(at, *token & 15);
  }
}

Lz4Piece pack_piece(ByteView block, size_t index, int level) {
  const std::unique_ptr<LZ4_streamHC_t, decltype(&LZ4_freeStreamHC)> stream(LZ4_createStreamHC(),
                                                                            LZ4_freeStreamHC);
  if (!stream) throw std::bad_alloc();
  const ByteView piece = part_of(block, index, kPieceSize);
  const size_t start = index * kPieceSize;
  const size_t history = std::min(start, kWindowSize);
  LZ4_resetStreamHC_fast(stream.get(), level);
  LZ4_loadDictHC(stream.get(), chars(piece.data() - history), history);
  Bytes packed(LZ4_compressBound(piece.size()));
  packed.resize(LZ4_compress_HC_continue(stream.get(), chars(piece.data()), chars(packed.data()),
                                         piece.size(), packed.size()));
  if (packed.empty()) throw Error("liblz4 could not compress a block");
  return trim_piece(packed, start, start + piece.size());
}

Bytes splice(ByteView block, std::span<const Lz4Piece> pieces) {
  Bytes packed = large_buffer({}, LZ4_compressBound(block.size()));
  size_t done = 0;
  for (const Lz4Piece& piece : pieces) {
    if (piece.middle.empty()) continue;
    append_literals(packed, block.slice(done, piece.first_match - done), piece.first_match_nibble);
    append(packed, piece.middle);
    done = piece.last_match_end;
  }
  append_literals(packed, block.from(done), 0);
  return packed;
}

std::vector<Bytes> pack_blocks(ByteView input, size_t block_size, const Options& options) {
  const size_t pieces_per_block = block_size / kPieceSize;
  std::vector<Lz4Piece> pieces(count_parts(input, kPieceSize));
  parallel_for(pieces.size(), options.threads, [&](size_t i) {
    pieces[i] = pack_piece(part_of(input, i / pieces_per_block, block_size), i % pieces_per_block,
                           options.best ? LZ4HC_CLEVEL_MAX : kLz4Level);
    options.progress(part_of(input, i, kPieceSize).size());
  });
  std::vector<Bytes> blocks(count_parts(input, block_size));
  parallel_for(blocks.size(), options.threads, [&](size_t i) {
    const ByteView block = part_of(input, i, block_size);
    blocks[i] = splice(
        block, std::span(pieces).subspan(i * pieces_per_block, count_parts(block, kPieceSize)));
  });
  return blocks;
}

void append_block(Bytes& stream, ByteView block, uint32_t flags = 0) {
  append(stream, bytes_of(Le32(block.size() | flags)));
  append(stream, block);
}

Bytes write_legacy(ByteView input, const Options& options) {
  Bytes stream = large_buffer(bytes_of(Le32(kLegacyMagic)), input.size());
  for (const Bytes& block : pack_blocks(input, kLegacyChunkSize, options)) {
    append_block(stream, block);
  }
  return stream;
}

// liblz4 does not export its hash. A frame at its hastiest level gives the header and the trailer,
// with their checksums, for little more than the time of a copy.
Bytes write_hasty_frame(ByteView input) {
  LZ4F_preferences_t preferences = {};
  preferences.frameInfo.blockSizeID = LZ4F_max4MB;
  preferences.frameInfo.blockMode = LZ4F_blockIndependent;
  preferences.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled;
  preferences.frameInfo.contentSize = input.size();
  preferences.compressionLevel = -65536;
  Bytes frame(LZ4F_compressFrameBound(input.size(), &preferences));
  const size_t size =
      LZ4F_compressFrame(frame.data(), frame.size(), input.data(), input.size(), &preferences);
  if (LZ4F_isError(size)) throw Error(fmt::format("liblz4 failed: {}", LZ4F_getErrorName(size)));
  frame.resize(size);
  return frame;
}

Bytes write_frame(ByteView input, const Options& options) {
  constexpr size_t kTrailerSize = 8;  // the end mark and the checksum
  const Bytes hasty = write_hasty_frame(input);
  Bytes stream = ByteView(hasty).slice(0, LZ4F_headerSize(hasty.data(), hasty.size())).copy();
  const std::vector<Bytes> blocks = pack_blocks(input, kFrameBlockSize, options);
  for (size_t i = 0; i < blocks.size(); ++i) {
    const ByteView plain = part_of(input, i, kFrameBlockSize);
    if (blocks[i].size() < plain.size()) {
      append_block(stream, blocks[i]);
    } else {
      append_block(stream, plain, kStoredBlock);
    }
  }
  append(stream, ByteView(hasty).from(hasty.size() - kTrailerSize));
  return stream;
}

bool is_padding(ByteView bytes) {
  return std::all_of(bytes.begin(), bytes.end(), [](uint8_t b) { return b == 0 || b == 0xff; });
}

// Appends to `data`. Returns how much, or a negative number for a chunk that does not unpack.
int unpack_chunk(ByteView packed, Bytes& data) {
  constexpr size_t kHighestRatio = 256;
  const size_t done = data.size();
  const size_t room = std::min(kLegacyChunkSize, kHighestRatio * packed.size());
  data.resize(done + room);
  const int size =
      LZ4_decompress_safe(chars(packed.data()), chars(data.data() + done), packed.size(), room);
  data.resize(done + std::max(size, 0));
  return size;
}

// With no end mark, the stream ends where no chunk follows. After a full chunk that is an error,
// unless what follows is padding, the size word, or too large for a chunk's size, as magic numbers
// are.
Unpacked read_legacy(ByteView input, size_t limit) {
  Unpacked result{reserve_output(input, limit), sizeof(Le32), "legacy container, 8 MiB chunks"};
  bool may_end = false;
  while (true) {
    const ByteView rest = input.from(result.stream_size);
    if (rest.size() < sizeof(Le32)) {
      if (may_end || is_padding(rest)) return result;
      fail_cut(Codec::lz4, input);
    }
    const size_t packed_size = rest.read<Le32>(0);
    if (packed_size == 0) return result;
    if (packed_size > kMaxPackedChunkSize) {
      if (!result.data.empty() || is_padding(rest.slice(0, sizeof(Le32)))) return result;
      fail_corrupt(Codec::lz4, input, result.stream_size, "a chunk is larger than 8 MiB");
    }
    const bool whole = rest.holds(sizeof(Le32), packed_size);
    const int size = whole ? unpack_chunk(rest.slice(sizeof(Le32), packed_size), result.data) : -1;
    if (size < 0) {
      if (may_end || packed_size == result.data.size()) return result;
      if (!whole) fail_cut(Codec::lz4, input);
      fail_corrupt(Codec::lz4, input, result.stream_size, "a chunk does not unpack");
    }
    if (result.data.size() > limit) fail_over_limit(Codec::lz4, limit);
    if (may_end) result.parameters = "legacy container, short chunks";
    result.stream_size += sizeof(Le32) + packed_size;
    may_end = static_cast<size_t>(size) < kLegacyChunkSize;
  }
}

// From the header of a frame that liblz4 has accepted.
std::string describe_frame(ByteView frame) {
  const auto flags = frame.read<uint8_t>(4);
  const size_t block_size = size_t{256} << 2 * (frame.read<uint8_t>(5) >> 4);
  return fmt::format("frame, {} blocks of {}{}", flags & 0x20 ? "independent" : "linked",
                     human_size(block_size), flags & 0x04 ? ", content checksum" : "");
}

Unpacked read_frame(ByteView input, size_t limit) {
  LZ4F_dctx* created = nullptr;
  if (LZ4F_isError(LZ4F_createDecompressionContext(&created, LZ4F_VERSION))) throw std::bad_alloc();
  const std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> context(
      created, LZ4F_freeDecompressionContext);
  const auto block = std::make_unique_for_overwrite<uint8_t[]>(kFrameBlockSize);
  Unpacked result{reserve_output(input, limit)};
  size_t wanted = 1;
  while (wanted != 0) {
    size_t taken = input.size() - result.stream_size;
    size_t made = kFrameBlockSize;
    wanted = LZ4F_decompress(context.get(), block.get(), &made, input.data() + result.stream_size,
                             &taken, nullptr);
    if (LZ4F_isError(wanted)) {
      fail_corrupt(Codec::lz4, input, result.stream_size,
                   fmt::format("liblz4 reports {}", LZ4F_getErrorName(wanted)));
    }
    if (wanted != 0 && taken == 0 && made == 0) fail_cut(Codec::lz4, input);
    if (made > limit - result.data.size()) fail_over_limit(Codec::lz4, limit);
    append(result.data, {block.get(), made});
    result.stream_size += taken;
  }
  result.parameters = describe_frame(input);
  return result;
}

}  // namespace

bool is_legacy_lz4(ByteView input) {
  return input.holds(0, 4) && input.read<Le32>(0) == kLegacyMagic;
}

bool starts_as_lz4(ByteView input) {
  return is_legacy_lz4(input) || (input.holds(0, 4) && input.read<Le32>(0) == kFrameMagic);
}

Bytes compress_lz4(ByteView input, const Options& options) {
  return options.dialect == Dialect::u_boot ? write_frame(input, options)
                                            : write_legacy(input, options);
}

Unpacked decompress_lz4(ByteView input, size_t limit) {
  if (input.size() < sizeof(Le32)) fail_cut(Codec::lz4, input);
  const uint32_t magic = input.read<Le32>(0);
  if (magic == kLegacyMagic) return read_legacy(input, limit);
  if (magic == kFrameMagic) return read_frame(input, limit);
  fail_corrupt(Codec::lz4, input, 0, "it does not start with an LZ4 magic number");
}

}  // namespace piggy::compress
