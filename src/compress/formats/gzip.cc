// gzip, through libdeflate.
//
// The kernel and U-Boot read only one member, and libdeflate packs only whole buffers. To use every
// core all the same, the input is cut into pieces, each becomes a deflate stream of its own, and
// the streams are spliced into one: a stream's last block loses the bit that marks it as the last,
// and an empty stored block after it brings the next stream to a byte boundary. Each cut costs the
// matches that would have crossed it, about 1 KB.
#include "decode/gzip/gzip.h"

#include <fmt/core.h>
#include <libdeflate.h>

#include <algorithm>
#include <memory>
#include <new>
#include <stdexcept>

#include "base/pages.h"
#include "base/parallel.h"
#include "compress/formats/formats.h"

namespace piggy::compress {
namespace {

using namespace std::string_view_literals;

// Level 10 is the first that searches for the cheapest parse. On kernels it is 2.6% smaller than
// levels 7 to 9.
constexpr int kGzipLevel = 10;
constexpr int kBestGzipLevel = 12;
constexpr size_t kLargestPiece = size_t{1} << 20;
constexpr size_t kHighestRatio = 1032;  // two bits for a match of 258 bytes

constexpr std::string_view kGzipMagic = "\x1f\x8b\x08";
// No name or time stamp; strongest compression; made on Unix.
constexpr std::string_view kGzipHeader = "\x1f\x8b\x08\0\0\0\0\0\x02\x03"sv;

Bytes deflate(ByteView input, int level) {
  const auto compressor = own(libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  Bytes stream(libdeflate_deflate_compress_bound(compressor.get(), input.size()));
  stream.resize(libdeflate_deflate_compress(compressor.get(), input.data(), input.size(),
                                            stream.data(), stream.size()));
  return stream;
}

// What libdeflate does not tell, and piggy's own decoder does. Positions are in bits.
struct Survey {
  decode::Status status;
  size_t last_block;
  size_t end;
};

Survey survey(ByteView stream, size_t capacity) {
  const auto out = std::make_unique_for_overwrite<uint8_t[]>(capacity);
  const auto workspace = std::make_unique_for_overwrite<decode::deflate::Workspace>();
  const decode::Job job = {stream.data(), stream.size(), out.get(), capacity, workspace.get()};
  decode::NoMeter meter;
  decode::deflate::Inflater<decode::NoMeter> inflater(job, 0, meter);
  const decode::Status status = inflater.run();
  const auto in_bits = [](const auto& reader) { return reader.byte() * 8 + reader.bit(); };
  return {status, in_bits(inflater.start_of_last_block()), in_bits(inflater.position())};
}

void leave_open(Bytes& stream, size_t unpacked_size) {
  const Survey found = survey(stream, unpacked_size);
  if (found.status != decode::Status::ok) throw std::logic_error("libdeflate wrote a bad stream");
  stream[found.last_block / 8] &= ~(1 << found.last_block % 8);
  // A stored block's header is three zero bits, like the padding that the stream already ends in.
  stream.resize((found.end + 3 + 7) / 8);
  append(stream, ByteView("\0\0\xff\xff"sv));
}

// libdeflate does not say where a member is bad, and takes a cut one for corrupt or too large.
[[noreturn]] void explain_failure(ByteView input, size_t start, size_t limit) {
  const ByteView member = input.from(start);
  const decode::gzip::Header header = decode::gzip::read_header(member.data(), member.size());
  if (header.status == decode::Status::truncated) fail_cut(Codec::gzip, input);
  if (header.status != decode::Status::ok) {
    fail_corrupt(Codec::gzip, input, start, "this is not a gzip header");
  }

  const size_t body = start + header.size;
  const Survey found = survey(input.from(body), std::min(limit, kHighestRatio * member.size()));
  if (found.status == decode::Status::truncated) fail_cut(Codec::gzip, input);
  if (found.status == decode::Status::output_full) fail_over_limit(Codec::gzip, limit);
  if (found.status != decode::Status::ok) {
    fail_corrupt(Codec::gzip, input, body + found.last_block / 8, "a block does not decode");
  }
  if (!input.holds(body + (found.end + 7) / 8, decode::gzip::kTrailerSize)) {
    fail_cut(Codec::gzip, input);
  }
  fail_corrupt(Codec::gzip, input, body, "the data does not match its CRC-32 and size");
}

}  // namespace

bool starts_as_gzip(ByteView input) { return input.has_at(0, kGzipMagic); }

Bytes compress_gzip(ByteView input, const Options& options) {
  const size_t count = options.best ? 1 : input.size() / kLargestPiece + 1;
  std::vector<Bytes> streams(count);
  parallel_for(count, options.threads, [&](size_t index) {
    const size_t start = input.size() * index / count;
    const ByteView piece = input.slice(start, input.size() * (index + 1) / count - start);
    streams[index] = deflate(piece, options.best ? kBestGzipLevel : kGzipLevel);
    if (index + 1 < count) leave_open(streams[index], piece.size());
    options.progress(piece.size());
  });

  Bytes member = ByteView(kGzipHeader).copy();
  for (const Bytes& stream : streams) append(member, stream);
  append(member, bytes_of(Le32(libdeflate_crc32(0, input.data(), input.size()))));
  append(member, bytes_of(Le32(input.size())));
  return member;
}

Unpacked decompress_gzip(ByteView input, size_t limit) {
  const auto decompressor = own(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  // The size word is of no use, since only decoding finds it. Pages that are never written cost
  // nothing, so the first guess is far above what code and file systems need.
  constexpr size_t kGrowth = 16;
  size_t capacity = std::min(limit, kGrowth * (input.size() + 4096));
  auto buffer = std::make_unique_for_overwrite<uint8_t[]>(capacity);
  prefer_huge_pages(buffer.get(), capacity);

  Unpacked unpacked{reserve_output(input, limit)};
  size_t members = 0;
  while (members == 0 || input.has_at(unpacked.stream_size, kGzipMagic)) {
    const ByteView rest = input.from(unpacked.stream_size);
    size_t used = 0;
    size_t size = 0;
    const libdeflate_result result = libdeflate_gzip_decompress_ex(
        decompressor.get(), rest.data(), rest.size(), buffer.get(), capacity, &used, &size);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE && capacity < limit) {
      capacity = std::min(limit, kGrowth * capacity);
      buffer = std::make_unique_for_overwrite<uint8_t[]>(capacity);
      continue;
    }
    if (result != LIBDEFLATE_SUCCESS) explain_failure(input, unpacked.stream_size, limit);
    if (size > limit - unpacked.data.size()) fail_over_limit(Codec::gzip, limit);
    append(unpacked.data, {buffer.get(), size});
    unpacked.stream_size += used;
    ++members;
  }
  unpacked.parameters = members == 1 ? "one member" : fmt::format("{} members", members);
  return unpacked;
}

}  // namespace piggy::compress
