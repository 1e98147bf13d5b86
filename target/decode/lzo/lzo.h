// LZO1X in lzop's container: a header, then blocks with their two sizes and their checksums.
//
// A block is a row of items, told apart by their first byte. L is length, D distance, and S the
// count of literals that follow a match:
//
//   LLLDDDSS DDDDDDDD             64 and up: 3 to 8 bytes from within 2 KiB
//   001LLLLL DDDDDDSS DDDDDDDD    3 bytes or more from within 16 KiB
//   0001DLLL DDDDDDSS DDDDDDDD    3 bytes or more from 16 to 48 KiB back; no D at all ends the
//   block 0000LLLL                      after no literals: a run of 4 or more 0000DDSS DDDDDDDD
//   after 1 to 3 literals: 2 bytes from within 1 KiB;
//                                 after a run: 3 bytes from 2 to 3 KiB back
//
// An L of 0 goes on in further bytes: 255 for each zero, then one more byte. lz_output.h explains
// the two speeds of decoding. As in LZ4, a match is not stopped from reaching an earlier block.
#pragma once

#include "decode/lz_output.h"

namespace piggy::decode::lzo {

constexpr size_t kWorkspaceSize = 0;

Result decode(const Job& job);

namespace detail {

// The state between items is the count of literals just copied, or this for a run.
constexpr uint32_t kAfterRun = 4;
constexpr size_t kFarDistance = 16 << 10;

struct Item {
  size_t distance = 0;
  size_t length = 0;  // 0: no match
  size_t literals = 0;
  bool is_last = false;
};

// For the fast loop: reads without a bound, and so takes only one further byte of a length.
struct LooseInput {
  size_t byte() { return *at++; }
  size_t pair() { return load<uint16_t>((at += 2) - 2); }
  size_t further_length() {
    failed = *at == 0;
    return *at++;
  }

  const uint8_t* at;
  bool failed = false;
};

struct CheckedInput {
  size_t byte() {
    if (at != end) return *at++;
    failed = true;
    return 1;
  }
  size_t pair() {
    const size_t low = byte();
    return low | byte() << 8;
  }
  size_t further_length() {
    for (size_t length = 0; length < SIZE_MAX / 2; length += 255) {
      if (const size_t last = byte()) return length + last;
    }
    failed = true;
    return 1;
  }

  const uint8_t* at;
  const uint8_t* end;
  bool failed = false;
};

// Hands the item to `use` from each branch, so that each gets a copy that is fitted to its case.
template <class Input, class Use>
[[gnu::always_inline]] inline auto read_item(Input& in, uint32_t state, Use use) {
  const size_t token = in.byte();
  const auto length_in = [&](size_t mask) {
    return __builtin_expect((token & mask) != 0, 1) ? token & mask : mask + in.further_length();
  };
  if (token >= 64)
    return use({1 + (token >> 2 & 7) + (in.byte() << 3), (token >> 5) + 1, token & 3});
  if (token >= 32) {
    const size_t length = 2 + length_in(31);
    const size_t pair = in.pair();
    return use({1 + (pair >> 2), length, pair & 3});
  }
  if (token >= 16) {
    const size_t length = 2 + length_in(7);
    const size_t pair = in.pair();
    const size_t beyond = (token & 8) << 11 | pair >> 2;
    return use({kFarDistance + beyond, length, pair & 3, beyond == 0});
  }
  if (state == 0) return use({0, 0, 3 + length_in(15)});
  const size_t distance = 1 + (token >> 2) + (in.byte() << 2);
  return use({distance + (state == kAfterRun ? 2048 : 0), state == kAfterRun ? 3u : 2u, token & 3});
}

inline uint32_t state_after(const Item& item) {
  return item.length == 0 ? kAfterRun : static_cast<uint32_t>(item.literals);
}

// Stops before an item, and returns the state there.
template <class Meter>
uint32_t run_portably(lz::Stream& stream, const uint8_t* stop, uint32_t state, Meter& meter) {
  const uint8_t* const start = stream.out_start();
  const uint8_t* next = stream.in;
  uint8_t* out = stream.out;
  while (out < stop) {
    LooseInput in{next};
    const auto copy = [&](const Item& item) __attribute__((always_inline)) {
      if (in.failed || item.is_last || item.distance > static_cast<size_t>(out - start))
        return false;
      if (item.length != 0) {
        meter.touch(out - item.distance, item.length, false);
        lz::copy_match_loosely(out, item.distance, item.length);
        out += item.length;
      }
      lz::copy_words(out, in.at, item.literals);
      out += item.literals;
      next = in.at + item.literals;
      state = state_after(item);
      meter.count(item.length != 0 ? Event::match : Event::literal_run);
      lz::count_copy(meter, item.length != 0 ? item.length : item.literals);
      lz::count_if_early(meter, out - start);
      return true;
    };
    if (!read_item(in, state, copy)) break;
  }
  stream.in = next;
  stream.out = out;
  return state;
}

// The fast loop is bounded by the whole stream, not by the block, so that it need not slow down
// before each block's end. If a damaged block leads it past that end, this notices afterwards.
template <class Meter, class FastLoop>
bool decode_block(lz::Stream& stream, const uint8_t* end, Meter& meter, FastLoop run) {
  uint32_t state = 0;
  const auto copy_literals = [&](size_t count) {
    lz::count_careful_literals(meter, stream, count);
    return count <= static_cast<size_t>(end - stream.in) &&
           stream.copy_literals(count) == Status::ok;
  };
  // With nothing to match yet, a first byte above 17 counts literals.
  if (*stream.in > 17) {
    const uint32_t count = *stream.in++ - 17;
    if (!copy_literals(count)) return false;
    state = count < kAfterRun ? count : kAfterRun;
  }
  while (true) {
    const size_t budget = stream.fast_budget(stream.in_end());
    const uint8_t* const stop = stream.out + budget;
    if (budget != 0) state = run(stream, stop, state);
    if (stream.in >= end) return false;
    if (budget != 0 && stream.out >= stop) continue;
    meter.count(Event::slow_path);

    CheckedInput in{stream.in, end};
    const Item item = read_item(in, state, [](const Item& read) { return read; });
    stream.in = in.at;
    if (in.failed) return false;
    if (item.is_last) return stream.in == end;
    meter.count(item.length != 0 ? Event::match : Event::literal_run);
    lz::count_careful_match(meter, stream, item.distance, item.length);
    if (item.length != 0 && stream.copy_match(item.distance, item.length) != Status::ok) {
      return false;
    }
    if (!copy_literals(item.literals)) return false;
    state = state_after(item);
  }
}

constexpr uint32_t kAdlerOfData = 0x1;
constexpr uint32_t kAdlerOfPacked = 0x2;
constexpr uint32_t kExtraField = 0x40;
constexpr uint32_t kCrcOfData = 0x100;
constexpr uint32_t kCrcOfPacked = 0x200;
constexpr uint32_t kDeltaFilter = 0x800;

inline Status read_header(lz::Stream& stream, uint32_t& flags) {
  // The magic, three versions, method, level, flags, mode, time, and the size of the name.
  constexpr size_t kFixedSize = 34;
  const uint8_t* const header = stream.in;
  if (stream.in_left() < kFixedSize) return Status::truncated;
  if (load<uint64_t>(header) != 0x1a0a0d004f5a4c89 || header[8] != '\n') return Status::corrupt;
  const uint32_t version = header[9] << 8 | header[10];
  const uint32_t method = header[15];
  flags = load_big_endian32(header + 17);
  if (version < 0x0940 || method < 1 || method > 3 || (flags & (kExtraField | kDeltaFilter)) != 0) {
    return Status::unsupported;
  }
  const size_t size = kFixedSize + header[kFixedSize - 1] + 4;  // the name and a checksum
  if (stream.in_left() < size) return Status::truncated;
  stream.in += size;
  return Status::ok;
}

inline size_t checksums_size(uint32_t flags, bool stored) {
  const auto size_of = [&](uint32_t flag) -> size_t { return (flags & flag) != 0 ? 4 : 0; };
  return size_of(kAdlerOfData) + size_of(kCrcOfData) +
         (stored ? 0 : size_of(kAdlerOfPacked) + size_of(kCrcOfPacked));
}

template <class Meter, class FastLoop>
Result decode_container(const Job& job, Meter& meter, FastLoop run) {
  lz::Stream stream(job);
  uint32_t flags = 0;
  if (const Status status = read_header(stream, flags); status != Status::ok) return {status, 0};
  while (true) {
    if (stream.in_left() < 4) return {Status::truncated, 0};
    const size_t size = load_big_endian32(stream.in);
    if (size == 0) return {Status::ok, stream.produced()};
    if (stream.in_left() < 8) return {Status::truncated, 0};
    const size_t packed_size = load_big_endian32(stream.in + 4);
    if (packed_size == 0 || packed_size > size) return {Status::corrupt, 0};
    const bool stored = packed_size == size;
    const size_t header_size = 8 + checksums_size(flags, stored);
    if (stream.in_left() < header_size) return {Status::truncated, 0};
    stream.in += header_size;
    if (packed_size > stream.in_left()) return {Status::truncated, 0};
    if (size > stream.room()) return {Status::output_full, 0};

    meter.count(Event::block);
    const uint8_t* const out_end = stream.out + size;
    if (stored) {
      lz::count_careful_literals(meter, stream, size);
      stream.copy_literals(size);
    } else if (!decode_block(stream, stream.in + packed_size, meter, run) ||
               stream.out != out_end) {
      return {Status::corrupt, 0};
    }
  }
}

}  // namespace detail

// Counts literal_run for 4 literals or more, slow_path for a careful step, and copy_byte for each
// byte that is given to memcpy.
template <class Meter>
Result decode_portably(const Job& job, Meter& meter) {
  return detail::decode_container(job, meter,
                                  [&](lz::Stream& stream, const uint8_t* stop, uint32_t state) {
                                    return detail::run_portably(stream, stop, state, meter);
                                  });
}

}  // namespace piggy::decode::lzo
