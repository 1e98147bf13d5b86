// armz, piggy's own codec: LZ77 with prefix codes, on bytes, on the words of tables, and on whole
// instructions. docs/armz.md specifies it.
//
// A device has only the modes of its own architecture, and calls the others unsupported.
#pragma once

#include "decode/armz/description.h"
#include "decode/armz/tokens.h"
#include "decode/pace.h"
#include "decode/trailing_unfilter.h"

namespace piggy::decode::armz {

// The workspace holds a model for each kind of coded block, and then the scratch memory.
constexpr uint32_t kModelOffsets[] = {0, size_of_model(Mode::bytes),
                                      size_of_model(Mode::bytes) + size_of_model(Mode::records)};
constexpr size_t kScratchOffset = kModelOffsets[2] + size_of_model(Mode::arm);
constexpr size_t kWorkspaceSize = kScratchOffset + sizeof(Scratch);
static_assert(kWorkspaceSize <= 512 << 10);

Result decode(const Job& job);

namespace detail {

constexpr bool is_built_in(Mode code) {
#if __STDC_HOSTED__
  return code >= Mode::arm && code <= Mode::arm64;
#elif defined(__aarch64__)
  return code == Mode::arm64;
#else
  return code == Mode::arm || code == Mode::thumb;
#endif
}

inline Status check_header(const Job& job, Header& header) {
  if (job.in_size < sizeof header) return Status::truncated;
  header = load<Header>(job.in);
  if (header.magic != kMagic || header.stream_size < sizeof header + kPadding) {
    return Status::corrupt;
  }
  if (header.version != kVersion) return Status::unsupported;
  if (header.unused != 0) return Status::corrupt;
  if (header.code != Mode::bytes && !is_built_in(header.code)) return Status::unsupported;
  if (header.stream_size > job.in_size) return Status::truncated;
  return header.size > job.out_capacity ? Status::output_full : Status::ok;
}

// `run(mode, block)` decodes a block's tokens.
template <class Meter, class Loop>
class BlockReader {
 public:
  BlockReader(const Job& job, const Header& header, Meter& meter, Loop run)
      : job_(job),
        code_(header.code),
        in_end_(job.in + header.stream_size),
        out_end_(job.out + header.size),
        meter_(meter),
        run_(run),
        block_{{job.in + sizeof header, 0}, job.out, job.out, {}, job.out} {}

  bool read_all() {
    for (; block_.out != out_end_; block_.out = block_.end) {
      if (left() < 0) return false;
      job_.milestone(block_.bits.byte(), block_.out);
      job_.beat();
      block_.bits.set_bound(in_end_);
      if (!read_block()) return false;
    }
    return left() == 0;
  }

 private:
  // The whole bytes before the padding.
  ptrdiff_t left() const {
    return in_end_ - kPadding - block_.bits.bound - ((block_.bits.position + 7) >> 3);
  }

  bool read_block() {
    CarefulBits careful(block_.bits);
    const auto kind = static_cast<BlockKind>(careful.take_below(kBlockKinds));
    const size_t size = careful.take(1) != 0
                            ? careful.take_below(kMaxBlockSize) + 1
                            : (careful.take_gamma(kMaxBlockSize / kPieceSize) + 1) * kPieceSize;
    if (careful.has_failed() || size > static_cast<size_t>(out_end_ - block_.out)) return false;
    block_.end = block_.out + size;
    meter_.count(Event::block);
    if (kind < BlockKind::zeros) return read_tokens(kind, careful.take(1) != 0);

    meter_.count(Event::literal_run, size / kPieceSize);
    if (kind == BlockKind::zeros) return __builtin_memset(block_.out, 0, size), true;
    if (left() < static_cast<ptrdiff_t>(size)) return false;
    block_.bits.position = (block_.bits.position + 7) & ~7;
    __builtin_memcpy(block_.out, block_.bits.byte(), size);
    block_.bits.position += 8 * static_cast<int32_t>(size);
    return true;
  }

  bool read_tokens(BlockKind kind, bool has_model) {
    const Mode mode = kind == BlockKind::code ? code_ : static_cast<Mode>(kind);
    const size_t start = block_.out - job_.out, end = block_.end - job_.out;
    if (kind == BlockKind::code && code_ == Mode::bytes) return false;
    if (kind == BlockKind::records && start < kRecordsStart) return false;
    if (((start | end) & (shape_of(mode).unit - 1)) != 0) return false;

    const auto slot = static_cast<unsigned>(kind);
    auto* const workspace = static_cast<uint8_t*>(job_.workspace);
    auto* const scratch = reinterpret_cast<Scratch*>(workspace + kScratchOffset);
    block_.model = {workspace + kModelOffsets[slot] + kBytesBeforeModel};
    if (has_model) {
      if (!DescriptionReader(mode, block_.model, *scratch, block_.bits, meter_).read()) {
        return false;
      }
      modelled_ |= 1U << slot;
    }
    return (modelled_ >> slot & 1) != 0 && !block_.bits.is_past_bound() && run_(mode, block_);
  }

  const Job& job_;
  Mode code_;
  const uint8_t* in_end_;
  uint8_t* out_end_;
  Meter& meter_;
  Loop run_;
  Block block_;
  unsigned modelled_ = 0;  // a bit for each kind
};

// A copy may reach all earlier output, so this is a pass of its own, and needs its own heartbeats.
inline void undo_thumb_filter(const Job& job, size_t size) {
  TrailingUnfilter unfilter(0,
                            [&](size_t end, size_t start) { unfilter_thumb(job.out, end, start); });
  for (size_t done = Pace::kBetweenBeats; done < size; done += Pace::kBetweenBeats) {
    unfilter.pass(done);
    job.beat();
  }
  unfilter.finish(size);
}

template <class Meter, class Loop>
Result decode_stream(const Job& job, Meter& meter, Loop run) {
  Header header;
  if (const Status status = check_header(job, header); status != Status::ok) return {status, 0};
  if (!BlockReader(job, header, meter, run).read_all()) return {Status::corrupt, 0};
  if (is_built_in(Mode::thumb) && header.code == Mode::thumb) undo_thumb_filter(job, header.size);
  return {Status::ok, header.size};
}

}  // namespace detail

// Counts copy_round for each word of a copy, and literal_run for each piece that is stored or zero.
template <class Meter>
Result decode_portably(const Job& job, Meter& meter) {
  return detail::decode_stream(job, meter, [&](Mode mode, Block& block) {
    switch (mode) {
      case Mode::bytes: return run_portably<Mode::bytes>(block, meter);
      case Mode::records: return run_portably<Mode::records>(block, meter);
      case Mode::arm: return run_portably<Mode::arm>(block, meter);
      case Mode::thumb: return run_portably<Mode::thumb>(block, meter);
      default: return run_portably<Mode::arm64>(block, meter);
    }
  });
}

}  // namespace piggy::decode::armz
