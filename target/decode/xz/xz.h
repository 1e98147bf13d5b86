// The .xz container: a header, blocks, an index of the blocks, and a footer. A block names its
// filters, and holds LZMA2: chunks of at most 2 MiB that are either stored or LZMA, and that say
// how much of the model carries over from the chunk before.
//
// The whole output is the dictionary, so a branch filter is undone only when its block is complete.
// The CRCs of the headers and the index are verified; the check of the data is skipped.
#pragma once

#include "decode/decode.h"
#include "decode/filter.h"
#include "decode/lzma/lzma_core.h"

namespace piggy::decode::xz {

constexpr size_t kWorkspaceSize = sizeof(lzma::Model);

constexpr uint8_t kArmFilter = 0x07;
constexpr uint8_t kThumbFilter = 0x08;
constexpr uint8_t kArm64Filter = 0x0a;
constexpr uint8_t kLzma2Filter = 0x21;

// Whether the four bytes at `crc` are the CRC-32 of the data. Headers are too short to need a
// table.
inline bool has_crc(const uint8_t* data, size_t size, const uint8_t* crc) {
  uint32_t remainder = UINT32_MAX;
  for (size_t bit = 0; bit < 8 * size; ++bit) {
    if (bit % 8 == 0) remainder ^= data[bit / 8];
    remainder = remainder >> 1 ^ ((remainder & 1) != 0 ? 0xedb88320 : 0);
  }
  return ~remainder == load<uint32_t>(crc);
}

// Undoes a filter, or returns false if this CPU's code never has it.
inline bool unfilter(uint8_t filter, uint8_t* data, size_t size) {
#if __STDC_HOSTED__ || defined(__arm__)
  if (filter == kArmFilter) {
    unfilter_arm(data, size);
    return true;
  }
  if (filter == kThumbFilter) {
    unfilter_thumb(data, size);
    return true;
  }
#endif
#if __STDC_HOSTED__ || defined(__aarch64__)
  if (filter == kArm64Filter) {
    unfilter_arm64(data, size);
    return true;
  }
#endif
  return false;
}

template <class Loop>
class StreamDecoder {
 public:
  StreamDecoder(const Job& job, Loop loop)
      : job_(job),
        pace_(job),
        loop_(loop),
        model_(*static_cast<lzma::Model*>(job.workspace)),
        in_(job.in) {}

  Result decode() {
    model_.out = job_.out;
    const Status status = stream();
    return {status, static_cast<size_t>(model_.out - job_.out)};
  }

 private:
  size_t in_left() const { return job_.in + job_.in_size - in_; }
  size_t out_left() const { return job_.out + job_.out_capacity - model_.out; }
  size_t padding() const { return (job_.in - in_) & 3; }

  // The next `size` bytes, or null if the input ends first.
  const uint8_t* take(size_t size) {
    if (size > in_left()) return nullptr;
    in_ += size;
    return in_ - size;
  }

  // Sizes are written 7 bits a byte, and a set top bit says that more follow.
  static const uint8_t* after_number(const uint8_t* at, const uint8_t* end) {
    while (at != end && *at++ >= 0x80) {
    }
    return at;
  }

  Status stream() {
    const uint8_t* header = take(12);
    if (header == nullptr) return Status::truncated;
    // "\xfd" "7zXZ\0"
    if (load<uint32_t>(header) != 0x587a37fd || load<uint16_t>(header + 4) != 0x005a ||
        !has_crc(header + 6, 2, header + 8)) {
      return Status::corrupt;
    }
    const uint32_t check = header[7];
    if (header[6] != 0 || check > 15) return Status::unsupported;
    const size_t check_size = check == 0 ? 0 : 4 << (check - 1) / 3;

    for (size_t blocks = 0;; ++blocks) {
      if (in_left() == 0) return Status::truncated;
      if (*in_ == 0) return index_and_footer(blocks);
      const Status status = block();
      if (status != Status::ok) return status;
      if (take(padding() + check_size) == nullptr) return Status::truncated;
    }
  }

  Status block() {
    const size_t header_size = *in_ * 4;
    const uint8_t* header = take(header_size + 4);
    if (header == nullptr) return Status::truncated;
    const uint8_t* end = header + header_size;
    if (!has_crc(header, header_size, end)) return Status::corrupt;

    // The two highest flags announce sizes, which the chunks give anyway. The lowest count filters.
    const uint32_t flags = header[1];
    const uint8_t* at = header + 2;
    if ((flags & 0x40) != 0) at = after_number(at, end);
    if ((flags & 0x80) != 0) at = after_number(at, end);
    if ((flags & 0x3e) != 0) return Status::unsupported;
    const bool filtered = (flags & 1) != 0;
    if (end - at < (filtered ? 5 : 3)) return Status::corrupt;
    // A filter is its number, the size of its properties, and those.
    const uint8_t* lzma2 = filtered ? at + 2 : at;
    if ((filtered && at[1] != 0) || lzma2[0] != kLzma2Filter) return Status::unsupported;

    const uint8_t filter = at[0];  // the output may cover the header
    uint8_t* start = model_.out;
    const Status status = chunks();
    if (status != Status::ok || !filtered) return status;
    return unfilter(filter, start, model_.out - start) ? Status::ok : Status::unsupported;
  }

  // A chunk's first byte is 0 for the end, 1 or 2 if it is stored, and from 0x80 for LZMA. From
  // 0xa0 the model is reset, from 0xc0 properties follow, and 1 and from 0xe0 reset the dictionary.
  Status chunks() {
    bool has_dictionary = false;
    bool has_properties = false;
    for (;;) {
      if (in_left() == 0) return Status::truncated;
      pace_.step(in_, model_.out);
      const uint32_t kind = *in_++;
      if (kind == 0) return Status::ok;
      if (kind == 1 || kind >= 0xe0) {
        model_.origin = model_.out;
        has_dictionary = true;
        has_properties = false;
      }
      has_properties |= kind >= 0xc0;
      if (!has_dictionary || (kind > 2 && (kind < 0x80 || !has_properties))) return Status::corrupt;
      const Status status = kind < 0x80 ? stored_chunk() : coded_chunk(kind);
      if (status != Status::ok) return status;
    }
  }

  static size_t chunk_size(const uint8_t* field) { return (field[0] << 8 | field[1]) + 1; }

  Status stored_chunk() {
    const uint8_t* header = take(2);
    if (header == nullptr) return Status::truncated;
    const size_t size = chunk_size(header);
    const uint8_t* data = take(size);
    if (data == nullptr) return Status::truncated;
    if (size > out_left()) return Status::output_full;
    __builtin_memcpy(model_.out, data, size);
    model_.out += size;
    return Status::ok;
  }

  Status coded_chunk(uint32_t kind) {
    const uint8_t* header = take(kind >= 0xc0 ? 5 : 4);
    if (header == nullptr) return Status::truncated;
    const size_t size = ((kind & 0x1f) << 16) + chunk_size(header);
    const size_t packed_size = chunk_size(header + 2);
    const uint8_t* data = take(packed_size);
    if (data == nullptr) return Status::truncated;
    if (size > out_left()) return Status::output_full;

    if (kind >= 0xc0 && lzma::set_properties(model_, header[4]) != Status::ok) {
      return Status::corrupt;
    }
    if (kind >= 0xa0) lzma::forget(model_);
    model_.out_end = model_.out + size;
    const bool whole = lzma::start_range(model_, data, packed_size) == Status::ok &&
                       lzma::fill_output(model_, pace_, loop_) == lzma::Stop::paused &&
                       model_.in == model_.in_end && model_.code == 0;
    return whole ? Status::ok : Status::corrupt;
  }

  // The index is a 0, the number of blocks, two sizes for each, padding and a CRC.
  Status index_and_footer(size_t blocks) {
    const uint8_t* index = in_++;
    for (size_t i = 0; i < 1 + 2 * blocks; ++i) in_ = after_number(in_, job_.in + job_.in_size);
    if (take(padding()) == nullptr) return Status::truncated;
    const uint8_t* crc = take(4 + 12);
    if (crc == nullptr) return Status::truncated;
    const uint8_t* footer = crc + 4;
    const bool whole = has_crc(index, crc - index, crc) && has_crc(footer + 4, 6, footer) &&
                       footer[10] == 'Y' && footer[11] == 'Z';
    return whole ? Status::ok : Status::corrupt;
  }

  const Job& job_;
  Pace pace_;
  Loop loop_;
  lzma::Model& model_;
  const uint8_t* in_;
};

Result decode(const Job& job);

template <class Meter>
Result decode_portably(const Job& job, Meter& meter) {
  return StreamDecoder(job, lzma::PortableLoop<Meter>{meter}).decode();
}

}  // namespace piggy::decode::xz
