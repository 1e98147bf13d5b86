// Zstandard's frames and blocks, around the three inner loops that `Loops` supplies.
#pragma once

#include "decode/zstd/zstd_copy.h"
#include "decode/zstd/zstd_literals.h"
#include "decode/zstd/zstd_sequences.h"

namespace piggy::decode::zstd {

struct Workspace {
  SequenceTables tables;
  Literals literals;
};

template <class Loops, class Meter>
class FrameDecoder {
 public:
  FrameDecoder(const Job& job, Meter& meter)
      : job_(job),
        meter_(meter),
        tables_(static_cast<Workspace*>(job.workspace)->tables),
        literals_(static_cast<Workspace*>(job.workspace)->literals),
        in_{job.in, job.in + job.in_size},
        copier_{job.out} {}

  // The stream ends where no further frame starts.
  Result decode() {
    if (in_.size() < kMagicSize) return {Status::truncated, 0};
    if (!at_frame()) return {Status::corrupt, 0};
    tables_.prepare();
    do {
      const Status status = in_.take_number(kMagicSize) == kMagic ? decode_frame() : skip_frame();
      if (status != Status::ok) return {status, 0};
    } while (at_frame());
    return {Status::ok, static_cast<size_t>(copier_.out - job_.out)};
  }

 private:
  static constexpr size_t kMagicSize = 4;
  static constexpr uint32_t kMagic = 0xfd2fb528;
  static constexpr uint32_t kSkippableMagic = 0x184d2a50;  // and the fifteen after it

  size_t room() const { return job_.out + job_.out_capacity - copier_.out; }

  bool at_frame() const {
    if (in_.size() < kMagicSize) return false;
    const auto magic = load<uint32_t>(in_.at);
    return magic == kMagic || (magic & ~15U) == kSkippableMagic;
  }

  Status skip(size_t size) {
    if (size > in_.size()) return Status::truncated;
    in_.take(size);
    return Status::ok;
  }

  Status skip_frame() { return in_.size() < 4 ? Status::truncated : skip(in_.take_number(4)); }

  Status decode_frame() {
    constexpr uint32_t kHasChecksum = 0x04;
    constexpr uint32_t kReserved = 0x08;
    constexpr uint32_t kSingleSegment = 0x20;
    if (in_.size() == 0) return Status::truncated;
    const uint32_t flags = in_.take_number(1);
    if ((flags & kReserved) != 0) return Status::corrupt;
    const size_t window_bytes = (flags & kSingleSegment) != 0 ? 0 : 1;
    const size_t dictionary_bytes = (1U << (flags & 3)) / 2;
    const size_t size_bytes = flags >> 6 == 0 ? 1 - window_bytes : 1U << (flags >> 6);
    if (window_bytes + dictionary_bytes + size_bytes > in_.size()) return Status::truncated;
    in_.take(window_bytes);  // all of the output is the window
    if (in_.take_number(dictionary_bytes) != 0) return Status::unsupported;
    uint64_t stated_size = in_.take_number(smaller<size_t>(size_bytes, 4));
    if (size_bytes == 2) stated_size += 256;
    if (size_bytes == 8) stated_size |= uint64_t{in_.take_number(4)} << 32;

    copier_ = {copier_.out, nullptr, {1, 4, 8}, copier_.out};
    literals_.has_table = false;
    for (int8_t& log : tables_.logs) log = -1;
    for (bool last = false; !last;) {
      job_.milestone(in_.at, copier_.out);
      if (in_.size() < 3) return Status::truncated;
      const uint32_t header = in_.take_number(3);
      last = (header & 1) != 0;
      const Status status = decode_block(header >> 1 & 3, header >> 3);
      if (status != Status::ok) return status;
      job_.beat();
    }
    const size_t size = copier_.out - copier_.oldest;
    if (size_bytes != 0 && size != stated_size) return Status::corrupt;
    return skip((flags & kHasChecksum) != 0 ? 4 : 0);
  }

  Status decode_block(uint32_t kind, size_t size) {
    enum Kind : uint32_t { stored, repeated, compressed };
    if (kind > compressed || size > kLargestBlock) return Status::corrupt;
    const size_t in_size = kind == repeated ? 1 : size;
    if (in_size > in_.size()) return Status::truncated;
    const Span block = in_.take(in_size);
    if (kind == compressed) return decode_compressed_block(block);
    if (kind == stored) return put(block.at, size);
    if (size > room()) return Status::output_full;
    if (size != 0) __builtin_memset(copier_.out, *block.at, size);
    meter_.count(Event::copy_round, size / 16);
    copier_.out += size;
    return Status::ok;
  }

  Status put(const uint8_t* bytes, size_t size) {
    if (size > room()) return Status::output_full;
    if (size != 0) __builtin_memcpy(copier_.out, bytes, size);
    meter_.count(Event::copy_round, size / 16);
    copier_.out += size;
    return Status::ok;
  }

  Status decode_compressed_block(Span block) {
    meter_.count(Event::block);
    if (!read_literals<Loops>(block, job_.in, literals_, meter_)) return Status::corrupt;
    meter_.touch(literals_.bytes, literals_.size, true);
    copier_.literals = literals_.bytes;

    if (block.size() == 0) return Status::corrupt;
    size_t count = block.take_number(1);
    if (count >= 128) {
      const size_t more = count == 255 ? 2 : 1;
      if (more > block.size()) return Status::corrupt;
      count = ((count - 128) << 8) + block.take_number(more);
    }
    if (count == 0 && block.size() != 0) return Status::corrupt;
    const Status status = count == 0 ? Status::ok : decode_sequences(block, count);
    if (status != Status::ok) return status;
    return put(copier_.literals, literals_.bytes + literals_.size - copier_.literals);
  }

  [[gnu::noinline]] Status decode_sequences(Span block, size_t count) {
    SequenceReader reader;
    if (!read_sequence_tables(block, tables_) || !reader.bits.open(block)) return Status::corrupt;
    for (int field = 0; field < kFields; ++field) {
      reader.state[field] =
          tables_.states[kAlphabets[field].first_state + reader.bits.read(tables_.logs[field])];
    }
    if (reader.bits.left < 0) return Status::corrupt;
    // Totals count from the start of the block.
    const auto start = reinterpret_cast<uintptr_t>(copier_.out);
    const size_t capacity = room();
    const Span input = {job_.in, in_.end};
    reader.out = start;
    reader.literals = 0;

    while (count > 0) {
      size_t batch =
          smaller(smaller(count - 1, kBatchSize), sequences_clear_of_edges(reader.bits, input));
      if (batch > 0) {
        Loops::read_batch(reader, tables_, batch, meter_);
      } else {
        read_sequence_carefully(reader, tables_, count == 1);
        batch = 1;
      }
      count -= batch;

      const size_t size = reader.out - start;
      if (reader.bits.left < 0 || reader.literals > literals_.size ||
          size + (literals_.size - reader.literals) > kLargestBlock) {
        return Status::corrupt;
      }
      if (size > capacity) return Status::output_full;
      const bool copied = size + kCopySlack <= capacity
                              ? Loops::copy_batch(copier_, tables_, batch, meter_)
                              : copy_batch_portably<true>(copier_, tables_, batch, meter_);
      if (!copied) return Status::corrupt;
    }
    return reader.bits.left == 0 ? Status::ok : Status::corrupt;
  }

  const Job& job_;
  Meter& meter_;
  SequenceTables& tables_;
  Literals& literals_;
  Span in_;
  Copier copier_;
};

}  // namespace piggy::decode::zstd
