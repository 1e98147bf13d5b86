// LZ4 in the legacy container: a magic number, then chunks with their packed size in front.
//
// A chunk is a row of sequences. Each has a token with two 4-bit lengths, the literals, and the
// 16-bit distance of a match; a length of 15 goes on in further bytes, up to one that is not 255.
// The last sequence stops after its literals. lz_output.h explains the two speeds of decoding.
//
// Chunks are independent, but a match may reach any earlier output: checking would cost time, and
// only catch damage of a kind that the format cannot see in general.
#pragma once

#include "decode/lz_output.h"

namespace piggy::decode::lz4 {

constexpr size_t kWorkspaceSize = 0;

Result decode(const Job& job);

namespace detail {

constexpr uint32_t kLegacyMagic = 0x184c2102;
constexpr uint32_t kFrameMagic = 0x184d2204;
constexpr size_t kLongLength = 15;
constexpr size_t kMinMatch = 4;

// A fast loop returns this when it stops before a token. If it stops before a distance, it returns
// that sequence's token.
constexpr uint32_t kBeforeToken = 256;

template <class Meter>
uint32_t run_portably(lz::Stream& stream, const uint8_t* stop, Meter& meter) {
  const uint8_t* const start = stream.out_start();
  const uint8_t* in = stream.in;
  uint8_t* out = stream.out;
  const auto leave = [&](const uint8_t* at, uint32_t token) {
    stream.in = at;
    stream.out = out;
    return token;
  };
  do {
    const uint32_t token = *in++;
    size_t literals = token >> 4;
    if (__builtin_expect(literals == kLongLength, 0)) {
      if (*in == 255) return leave(in - 1, kBeforeToken);
      literals += *in++;
    }
    lz::copy_words(out, in, literals);
    in += literals;
    out += literals;
    if (literals > 8) meter.count(Event::literal_run);
    lz::count_copy(meter, literals);

    const size_t distance = load<uint16_t>(in);
    if (distance - 1 >= static_cast<size_t>(out - start)) return leave(in, token);
    size_t length = (token & 15) + kMinMatch;
    if (__builtin_expect(length == kLongLength + kMinMatch, 0)) {
      if (in[2] == 255) return leave(in, token);
      length += in++[2];
    }
    in += 2;
    meter.touch(out - distance, length, false);
    lz::copy_match_loosely(out, distance, length);
    out += length;
    meter.count(Event::match);
    lz::count_copy(meter, length);
    lz::count_if_early(meter, out - start);
  } while (out < stop);
  return leave(in, kBeforeToken);
}

// Adds a length's further bytes, if it has some. False if they pass `end`, or overflow.
inline bool finish_length(lz::Stream& stream, const uint8_t* end, size_t& length) {
  if (length != kLongLength) return true;
  while (stream.in != end && length < SIZE_MAX / 2) {
    length += *stream.in;
    if (*stream.in++ != 255) return true;
  }
  return false;
}

template <class Meter, class FastLoop>
Status decode_chunk(lz::Stream& stream, const uint8_t* end, Meter& meter, FastLoop run) {
  while (true) {
    const size_t budget = stream.fast_budget(end);
    const uint8_t* const stop = stream.out + budget;
    uint32_t token = budget != 0 ? run(stream, stop) : kBeforeToken;
    if (budget != 0 && token == kBeforeToken && stream.out >= stop) continue;
    meter.count(Event::slow_path);

    if (token == kBeforeToken) {
      if (stream.in == end) return Status::corrupt;
      token = *stream.in++;
      size_t literals = token >> 4;
      if (!finish_length(stream, end, literals)) return Status::corrupt;
      if (literals > static_cast<size_t>(end - stream.in)) return Status::corrupt;
      lz::count_careful_literals(meter, stream, literals);
      const Status status = stream.copy_literals(literals);
      if (status != Status::ok || stream.in == end) return status;
    }

    if (end - stream.in < 2) return Status::corrupt;
    const size_t distance = load<uint16_t>(stream.in);
    stream.in += 2;
    size_t length = token & 15;
    if (!finish_length(stream, end, length)) return Status::corrupt;
    meter.count(Event::match);
    lz::count_careful_match(meter, stream, distance, length + kMinMatch);
    const Status status = stream.copy_match(distance, length + kMinMatch);
    if (status != Status::ok) return status;
  }
}

template <class Meter, class FastLoop>
Result decode_container(const Job& job, Meter& meter, FastLoop run) {
  if (job.in_size < 4) return {Status::truncated, 0};
  if (const auto magic = load<uint32_t>(job.in); magic != kLegacyMagic) {
    return {magic == kFrameMagic ? Status::unsupported : Status::corrupt, 0};
  }
  lz::Stream stream(job);
  while (stream.in_left() != 0) {
    if (stream.in_left() < 4) return {Status::truncated, 0};
    const auto size = load<uint32_t>(stream.in);
    stream.in += 4;
    if (size == kLegacyMagic) continue;  // the start, or another stream joined on
    if (size > stream.in_left()) return {Status::truncated, 0};
    meter.count(Event::block);
    const Status status = decode_chunk(stream, stream.in + size, meter, run);
    if (status != Status::ok) return {status, 0};
  }
  return {Status::ok, stream.produced()};
}

}  // namespace detail

// Counts literal_run for more than 8 literals, slow_path for a careful step, and copy_byte for each
// byte that such a step gives to memcpy.
template <class Meter>
Result decode_portably(const Job& job, Meter& meter) {
  return detail::decode_container(job, meter, [&](lz::Stream& stream, const uint8_t* stop) {
    return detail::run_portably(stream, stop, meter);
  });
}

}  // namespace piggy::decode::lz4
