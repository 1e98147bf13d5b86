// Zstandard (RFC 8878): any run of frames that need no dictionary, skippable ones included.
//
//   zstd_frames.h     frames and blocks, and the checks that keep the loops inside their buffers
//   zstd_literals.h   Huffman-coded literals
//   zstd_sequences.h  reading lengths and offsets
//   zstd_copy.h       carrying them out
//   zstd_states.h     the entropy tables
//   zstd_bits.h       the bit streams
//   zstd_*_arm.S      the inner loops for 32-bit ARM
//
// Nearly all of the workspace holds a block's literals. The tables and the batch take 11 KiB.
#pragma once

#include "decode/decode.h"
#include "decode/zstd/zstd_frames.h"

namespace piggy::decode::zstd {

constexpr size_t kWorkspaceSize = 140 * 1024;
static_assert(sizeof(Workspace) <= kWorkspaceSize);

struct PortableLoops {
  static void decode_rounds(StreamPair& pair, const HuffmanTable& table, size_t rounds) {
    decode_rounds_portably(pair, table, rounds);
  }
  template <class Meter>
  static void read_batch(SequenceReader& reader, SequenceTables& tables, size_t count,
                         Meter& meter) {
    read_batch_portably(reader, tables, count, meter);
  }
  template <class Meter>
  static bool copy_batch(Copier& copier, const SequenceTables& tables, size_t count, Meter& meter) {
    return copy_batch_portably<false>(copier, tables, count, meter);
  }
};

Result decode(const Job& job);

template <class Meter>
Result decode_portably(const Job& job, Meter& meter) {
  return FrameDecoder<PortableLoops, Meter>(job, meter).decode();
}

}  // namespace piggy::decode::zstd
