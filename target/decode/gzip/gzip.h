// One gzip member (RFC 1952): a header, a deflate stream, then the CRC-32 and size of the data.
#pragma once

#include "decode/decode.h"
#include "decode/gzip/deflate.h"
#include "decode/memory.h"

namespace piggy::decode::gzip {

constexpr size_t kWorkspaceSize = sizeof(deflate::Workspace);
constexpr size_t kTrailerSize = 8;

struct Header {
  Status status;
  size_t size = 0;
};

inline Header read_header(const uint8_t* in, size_t in_size) {
  enum Flag : uint8_t { header_crc = 2, extra = 4, name = 8, comment = 16, reserved = 0xe0 };
  size_t size = 10;
  if (in_size < size) return {Status::truncated};
  const uint8_t flags = in[3];
  if (in[0] != 0x1f || in[1] != 0x8b || in[2] != 8 || (flags & reserved) != 0) {
    return {Status::corrupt};
  }

  const auto skip_string = [&] {
    while (size < in_size && in[size] != 0) ++size;
    ++size;
  };
  if ((flags & extra) != 0) size += 2 + (in_size - size < 2 ? 0 : load<uint16_t>(in + size));
  if ((flags & name) != 0) skip_string();
  if ((flags & comment) != 0) skip_string();
  if ((flags & header_crc) != 0) size += 2;
  return {size <= in_size ? Status::ok : Status::truncated, size};
}

template <class Inflater, class Meter>
Result decode_with(const Job& job, Meter& meter) {
  const Header header = read_header(job.in, job.in_size);
  if (header.status != Status::ok) return {header.status, 0};

  Inflater inflater(job, header.size, meter);
  if (const Status status = inflater.run(); status != Status::ok) return {status, 0};

  deflate::BitReader trailer = inflater.position();
  trailer.skip_to_byte();
  if (trailer.bytes_left() < kTrailerSize) return {Status::truncated, 0};
  const bool size_agrees =
      load<uint32_t>(trailer.next() + 4) == static_cast<uint32_t>(inflater.out_size());
  return {size_agrees ? Status::ok : Status::corrupt, inflater.out_size()};
}

template <class Meter>
Result decode_portably(const Job& job, Meter& meter) {
  return decode_with<deflate::Inflater<Meter>>(job, meter);
}

Result decode(const Job& job);

}  // namespace piggy::decode::gzip
