// Chooses the inner loops for the CPU.
#include "decode/zstd/zstd.h"

namespace piggy::decode::zstd {
namespace {

#ifdef __arm__

extern "C" {
void piggy_zstd_decode_rounds(StreamPair* pair, const HuffmanTable* table, size_t rounds);
void piggy_zstd_read_batch(SequenceReader* reader, const State* states, Sequence* first);
bool piggy_zstd_copy_batch(Copier* copier, const Sequence* first);
}

static_assert(kLiteralsInRound == 4 && offsetof(HuffmanTable, symbols) == 2048);
static_assert(sizeof(StreamPair) == 20 && sizeof(SequenceReader) == 32 && sizeof(Copier) == 24);
static_assert(offsetof(SequenceTables, states) - offsetof(SequenceTables, literal_lengths) == 2048);
static_assert(offsetof(SequenceTables, states) - offsetof(SequenceTables, match_lengths) == 1792);

struct Loops : PortableLoops {
  static void read_batch(SequenceReader& reader, SequenceTables& tables, size_t count, NoMeter&) {
    piggy_zstd_read_batch(&reader, tables.states, tables.batch + kBatchSize - count);
  }
#ifdef __ARM_FEATURE_UNALIGNED
  static void decode_rounds(StreamPair& pair, const HuffmanTable& table, size_t rounds) {
    piggy_zstd_decode_rounds(&pair, &table, rounds);
  }
#endif
  static bool copy_batch(Copier& copier, const SequenceTables& tables, size_t count, NoMeter&) {
    return piggy_zstd_copy_batch(&copier, tables.batch + kBatchSize - count);
  }
};

#else

using Loops = PortableLoops;

#endif

}  // namespace

Result decode(const Job& job) {
  NoMeter meter;
  return FrameDecoder<Loops, NoMeter>(job, meter).decode();
}

}  // namespace piggy::decode::zstd
